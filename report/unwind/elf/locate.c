#include "report/unwind/elf/locate.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <sys/sysmacros.h>

#include "report/unwind/elf/mounts.h"

#define PAGE 4096
#define VDSO_LIMIT (64 * 1024)
#define DEBUG_ROOT "/usr/lib/debug"

/* Where the host may have what the process called @path. */
static void add_guesses(GPtrArray *paths, const Module *module, const char *path)
{
    const Process *process = module->modules->process;
    g_ptr_array_add(paths, g_strdup(path));
    if (process->live_fd >= 0)
        g_ptr_array_add(paths,
                        g_strdup_printf("/proc/%d/root%s", process_thread(process, 0)->tid, path));
    mounts_translate(json_get_text(module->modules->request, "mountinfo"), path, paths);
}

static char *build_id_path(const char *root, const char *build_id, const char *suffix)
{
    return g_strdup_printf("%s/.build-id/%.2s/%s%s", root, build_id, build_id + 2, suffix);
}

static ElfFile *read_image(const Module *module, size_t size)
{
    g_autofree void *bytes = g_malloc(size);
    if (!process_read(module->modules->process, module->head->start, bytes, size))
        return NULL;
    return elf_file_take(g_steal_pointer(&bytes), size);
}

static void read_first_page(Module *module)
{
    if (module->tried_first_page)
        return;
    module->tried_first_page = true;
    module->first_page = read_image(module, PAGE);
    if (module->first_page && module->first_page->build_id) {
        g_free(module->build_id);
        module->build_id = g_strdup(module->first_page->build_id);
    }
}

static int64_t microseconds(struct timespec time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* Inode numbers are reused at once, so the inode must also be older than the crash. btrfs and
 * overlayfs show stat() another device than they show in the maps. */
static bool is_same_inode(const Module *module, const ElfFile *file)
{
    const Mapping *head = module->head;
    const struct stat *status = &file->status;
    bool same_device = head->device == status->st_dev || major(status->st_dev) == 0;
    return !json_get_bool(module->modules->request, "foreign") && !head->deleted &&
           head->inode == status->st_ino && same_device &&
           microseconds(status->st_ctim) <= module->modules->process->ended;
}

static bool has_same_layout(const Module *module, const ElfFile *file)
{
    size_t count = 0;
    const Elf64_Phdr *segments = elf_file_segments(file, &count);
    for (const Elf64_Phdr *code = segments; code < segments + count; code++) {
        if (code->p_type != PT_LOAD || !(code->p_flags & PF_X))
            continue;
        uint64_t start = module->head->start + code->p_vaddr;
        const Mapping *mapping = mappings_find(module->modules->process->mappings, start);
        return mapping && mapping->offset + (start - mapping->start) == code->p_offset &&
               mapping->end - (start + code->p_filesz) < PAGE;
    }
    return false;
}

/* Past the end of the recorded maps there is only the core's word that the file still had its path
 * at the crash. Whatever took that path later has a later ctime, unless all of /usr was swapped,
 * which takes a reboot or a mount. */
static bool is_untouched(const Module *module, const ElfFile *file)
{
    const Process *process = module->modules->process;
    const json_t *request = module->modules->request;
    const Mapping *head = module->head;
    struct timespec uptime = {0};
    (void)clock_gettime(CLOCK_BOOTTIME, &uptime);
    return !head->inode && !head->deleted && !module->tried_first_page &&
           !json_get_bool(request, "foreign") && module_is_installed(module) &&
           g_str_equal(file->path, head->path) &&
           process->ended > g_get_real_time() - microseconds(uptime) &&
           microseconds(file->status.st_ctim) < json_get_int(request, "time") &&
           mounts_are_ours(json_get_text(request, "mountinfo"), head->path) &&
           has_same_layout(module, file);
}

/* The first page has the size of every segment, but a changed constant or name leaves those alone.
 * So it cannot outweigh an inode that the maps recorded. */
static bool is_same_start(const Module *module, const ElfFile *file)
{
    const void *start = elf_file_bytes(file, 0, PAGE);
    return module->first_page && start && !module->head->deleted &&
           (!module->head->inode || module->head->inode == file->status.st_ino) &&
           memcmp(start, module->first_page->bytes, PAGE) == 0 &&
           microseconds(file->status.st_mtim) <= module->modules->process->ended;
}

static bool is_proved(const Module *module, const ElfFile *file)
{
    if (module->build_id)
        return g_strcmp0(module->build_id, file->build_id) == 0;
    return is_same_inode(module, file) || is_same_start(module, file) || is_untouched(module, file);
}

static bool try_path(Module *module, const char *path)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    if (file && is_proved(module, file)) {
        module->file = g_steal_pointer(&file);
    } else if (file && g_str_equal(path, module->head->path)) {
        module->replaced = true;
        module->mistaken = !module->build_id &&
                           !json_get_bool(module->modules->request, "foreign") &&
                           microseconds(file->status.st_ctim) <= module->modules->process->ended;
    }
    return module->file;
}

static bool try_everywhere(Module *module)
{
    if (try_path(module, module->head->path))
        return true;

    const Process *process = module->modules->process;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_guesses(paths, module, module->head->path);
    if (process->live_fd >= 0)
        g_ptr_array_add(paths, g_strdup_printf("/proc/%d/exe", process_thread(process, 0)->tid));
    const char *core = json_get_text(module->modules->request, "core_path");
    if (core) {
        g_autofree char *folder = g_path_get_dirname(core);
        g_ptr_array_add(paths, g_build_filename(folder, module->name, NULL));
    }
    if (module->build_id)
        g_ptr_array_add(paths, build_id_path("/usr/lib", module->build_id, ""));

    for (size_t i = 1; i < paths->len; i++)
        if (try_path(module, paths->pdata[i]))
            return true;
    return false;
}

void locate_file(Module *module)
{
    const Mapping *head = module->head;
    bool near = process_is_near(module->modules->process, head->start);
    bool affordable = near || !module->modules->frugal;
    if (!mapping_is_file(head)) {
        if (affordable)
            module->file = read_image(module, MIN(head->end - head->start, VDSO_LIMIT));
        return;
    }

    /* The build ID in the core is the best proof, but may lie behind gigabytes of heap. */
    module->build_id = g_strdup(json_get_text(module->recorded, "build_id"));
    if (near)
        read_first_page(module);
    if (!try_everywhere(module) && !near && affordable) {
        read_first_page(module);
        try_everywhere(module);
    }
    if (!module->file)
        module->file = modules_download(module->modules, "executable", module->build_id);
    if (module->file && !module->build_id)
        module->build_id = g_strdup(module->file->build_id);
}

static bool is_debug_file_of(const Module *module, const ElfFile *file, GElf_Word checksum)
{
    if (module->build_id)
        return g_strcmp0(module->build_id, file->build_id) == 0;
    size_t size = 0;
    const char *bytes = elf_rawfile(file->elf, &size);
    return bytes && libdeflate_crc32(0, bytes, size) == checksum;
}

static void add_linked_guesses(GPtrArray *paths, const Module *module, const char *link)
{
    g_autofree char *here = g_path_get_dirname(module->file->path ?: "");
    g_ptr_array_add(paths, g_build_filename(here, link, NULL));
    g_ptr_array_add(paths, g_build_filename(here, ".debug", link, NULL));
    g_autofree char *folder = g_path_get_dirname(module->head->path);
    g_autofree char *mirrored = g_build_filename(DEBUG_ROOT, folder, link, NULL);
    add_guesses(paths, module, mirrored);
}

static bool try_debug_paths(Module *module, const GPtrArray *paths, GElf_Word checksum)
{
    for (size_t i = 0; !module->debug && i < paths->len; i++) {
        g_autoptr(ElfFile) file = elf_file_open(paths->pdata[i]);
        if (file && elf_file_section(file, ".symtab") && is_debug_file_of(module, file, checksum))
            module->debug = g_steal_pointer(&file);
    }
    return module->debug;
}

void locate_debug_file(Module *module)
{
    if (elf_file_section(module->file, ".debug_info"))
        return;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (module->build_id) {
        g_autofree char *path = build_id_path(DEBUG_ROOT, module->build_id, ".debug");
        module->debug = elf_file_open_build(path, module->build_id);
        if (module->debug)
            return;
        g_autofree char *flatpak = build_id_path("/app/lib/debug", module->build_id, ".debug");
        add_guesses(paths, module, g_str_has_prefix(module->head->path, "/app/") ? flatpak : path);
    }
    GElf_Word checksum = 0;
    const char *link = module->file ? dwelf_elf_gnu_debuglink(module->file->elf, &checksum) : NULL;
    if (link)
        add_linked_guesses(paths, module, link);
    if (!try_debug_paths(module, paths, checksum))
        module->debug = modules_download(module->modules, "debuginfo", module->build_id);
}

ElfFile *locate_shared_debug_file(Module *module, const ElfFile *referrer, const char *name,
                                  const char *build_id)
{
    if (!build_id)
        return NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, build_id_path(DEBUG_ROOT, build_id, ".debug"));
    if (g_path_is_absolute(name)) {
        add_guesses(paths, module, name);
    } else if (referrer->path) {
        /* A file under .build-id is often a link, and the name is relative to its target. */
        g_autofree char *real = realpath(referrer->path, NULL);
        g_autofree char *folder = g_path_get_dirname(real ?: referrer->path);
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    for (size_t i = 0; i < paths->len; i++) {
        ElfFile *file = elf_file_open_build(paths->pdata[i], build_id);
        if (file)
            return file;
    }
    return modules_download(module->modules, "debuginfo", build_id);
}
