#include "report/unwind/elf/module.h"

#include "report/unwind/elf/debug-info.h"
#include "report/unwind/elf/locate.h"

#define MODULE_LIMIT 400 /* each may hold two descriptors */
#define LARGEST_PAGE 65536

static void module_free(void *data)
{
    Module *module = data;
    if (module->cfi)
        (void)dwarf_cfi_end(module->cfi);
    g_clear_pointer(&module->info, debug_info_free);
    g_clear_pointer(&module->file, elf_file_free);
    g_clear_pointer(&module->debug, elf_file_free);
    g_clear_pointer(&module->first_page, elf_file_free);
    g_clear_pointer(&module->mini_debug, elf_file_free);
    g_free(module->build_id);
    g_free(module);
}

Modules *modules_new(Process *process, const json_t *request)
{
    Modules *modules = g_new0(Modules, 1);
    *modules =
        (Modules){process, request, g_ptr_array_new_with_free_func(module_free), json_object()};
    return modules;
}

void modules_free(Modules *modules)
{
    g_ptr_array_unref(modules->opened);
    json_decref(modules->wanted);
    g_free(modules);
}

/* In a small file made by lld several segments start on the first page. */
static const Mapping *find_head(const GArray *mappings, const Mapping *mapping)
{
    const Mapping *head = NULL;
    const Mapping *first = &g_array_index(mappings, Mapping, 0);
    for (ptrdiff_t i = mapping - first; i >= 0 && mapping - first - i < 64; i--) {
        const Mapping *at = first + i;
        if (head && head->start - at->start > LARGEST_PAGE)
            break;
        if (at->offset == 0 && g_strcmp0(at->path, mapping->path) == 0)
            head = at;
    }
    return head;
}

/* The loaded segment that holds @address of @mapping. */
static const Elf64_Phdr *find_segment(const ElfFile *file, const Mapping *mapping, uint64_t address)
{
    uint64_t offset = address - mapping->start + mapping->offset;
    size_t count = 0;
    const Elf64_Phdr *segments = file ? elf_file_segments(file, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && offset - segments[i].p_offset < segments[i].p_filesz)
            return &segments[i];
    return NULL;
}

static uint64_t find_bias(const Module *module, const Mapping *mapping, uint64_t address)
{
    /* Code is the surer guide: a program may map its own file a second time, to read it. */
    const Elf64_Phdr *code = find_segment(module->file, mapping, address);
    if (code && code->p_flags & PF_X)
        return mapping->start - mapping->offset - (code->p_vaddr - code->p_offset);

    size_t count = 0;
    const ElfFile *file = module->file ?: module->debug;
    const Elf64_Phdr *segments = file ? elf_file_segments(file, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD)
            return module->head->start - (segments[i].p_vaddr - segments[i].p_offset);
    return module->head->start;
}

/* systemd names a library by its soname, which starts its file name. */
static const json_t *find_recorded(const Module *module)
{
    const json_t *recorded = json_object_get(module->modules->request, "recorded");
    const json_t *found = NULL;
    json_each (item, json_object_get(recorded, "modules")) {
        const char *name = json_get_text(item, "module") ?: "";
        if (g_str_equal(name, module->head->path))
            return item;
        if (g_str_equal(name, module->name) ||
            (g_str_has_prefix(module->name, name) && strstr(name, ".so") &&
             module->name[strlen(name)] == '.'))
            found = item;
    }
    return found;
}

Module *modules_find(Modules *modules, uint64_t address)
{
    const GArray *mappings = modules->process->mappings;
    const Mapping *mapping = mappings_find(mappings, address);
    if (!mapping_is_file(mapping) && !(mapping && g_strcmp0(mapping->path, "[vdso]") == 0))
        return NULL;
    const Mapping *head = find_head(mappings, mapping);
    for (size_t i = 0; i < modules->opened->len; i++)
        if (((Module *)modules->opened->pdata[i])->head == head)
            return modules->opened->pdata[i];
    if (!head || modules->opened->len == MODULE_LIMIT)
        return NULL;

    Module *module = g_new0(Module, 1);
    module->modules = modules;
    module->head = head;
    module->name = path_file_name(head->path);
    module->recorded = find_recorded(module);
    locate_file(module);
    locate_debug_file(module);
    module->bias = find_bias(module, mapping, address);
    g_ptr_array_add(modules->opened, module);
    return module;
}

Module *modules_find_named(Modules *modules, const char *prefix)
{
    const GArray *mappings = modules->process->mappings;
    for (size_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (mapping_is_file(mapping) && mapping_allows(mapping, 'x') &&
            g_str_has_prefix(path_file_name(mapping->path), prefix))
            return modules_find(modules, mapping->start);
    }
    return NULL;
}

Module *modules_executable(Modules *modules)
{
    const Process *process = modules->process;
    uint64_t entry = process_auxv(process, AT_ENTRY);
    const char *path = json_get_text(modules->request, "executable");
    for (size_t i = 0; !entry && path && i < process->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(process->mappings, Mapping, i);
        if (g_strcmp0(mapping->path, path) == 0)
            entry = mapping->start;
    }
    return modules_find(modules, entry);
}

static bool read_file(Modules *modules, uint64_t address, void *buffer, size_t size)
{
    const Mapping *mapping = mappings_find(modules->process->mappings, address);
    const Module *module = modules_find(modules, address);
    if (!module || !module->file)
        return false;
    const void *bytes =
        elf_file_bytes(module->file, address - mapping->start + mapping->offset, size);
    if (bytes)
        memcpy(buffer, bytes, size);
    return bytes;
}

bool modules_read(Modules *modules, uint64_t address, void *buffer, size_t size)
{
    return process_read(modules->process, address, buffer, size) ||
           read_file(modules, address, buffer, size);
}

bool modules_peek_code(Modules *modules, uint64_t address, void *buffer, size_t size)
{
    Process *process = modules->process;
    return read_file(modules, address, buffer, size) ||
           (process_is_near(process, address) && process_peek(process, address, buffer, size));
}

bool modules_is_code(Modules *modules, uint64_t address)
{
    const Mapping *mapping = mappings_find(modules->process->mappings, address);
    if (!mapping || mapping->permissions[0])
        return mapping_allows(mapping, 'x');
    const Module *module = modules_find(modules, address);
    const Elf64_Phdr *segment = module ? find_segment(module->file, mapping, address) : NULL;
    return !segment || segment->p_flags & PF_X;
}

bool modules_follows_syscall(Modules *modules, uint64_t pc)
{
    const Arch *arch = modules->process->arch;
    uint8_t code[4];
    return modules_peek_code(modules, pc - arch->syscall_size, code, arch->syscall_size) &&
           memcmp(code, arch->syscall, arch->syscall_size) == 0;
}

ElfFile *modules_download(Modules *modules, const char *kind, const char *build_id)
{
    if (!build_id || !json_get_bool(modules->request, "debuginfod"))
        return NULL;
    g_autofree char *key = g_strconcat(kind, "/", build_id, NULL);
    const json_t *path = json_object_get(json_object_get(modules->request, "downloads"), key);
    if (!path)
        json_set_bool(modules->wanted, key, true);
    return elf_file_open_build(json_string_value(path), build_id);
}

bool module_is_installed(const Module *module)
{
    static const char *const places[] = {"/usr/*", "/lib*/*", "/bin/*",       "/sbin/*",
                                         "/app/*", "/snap/*", "/nix/store/*", NULL};
    const char *path = module->head->path;
    return path[0] == '[' || (name_is_any(path, places) && !g_str_has_prefix(path, "/usr/local/"));
}

json_t *module_describe(Module *module)
{
    json_t *description = json_object();
    json_set_text(description, "name", module->name);
    json_set_text(description, "path", module->head->path);
    if (module->file && module->file->path && !g_str_has_prefix(module->file->path, "/proc/"))
        json_set_text(description, "file", module->file->path);
    if (module->head->deleted)
        json_set_bool(description, "deleted", true);
    if (module->build_id)
        json_set_text(description, "build_id", module->build_id);

    const ElfFile *file = module->file ?: module->first_page;
    g_autofree char *text = file ? elf_file_package_note(file) : NULL;
    g_autoptr(json_t) note = text ? json_loads(text, 0, NULL) : NULL;
    const char *package = json_get_text(note, "name") ?: json_get_text(module->recorded, "package");
    if (package) {
        json_set_text(description, "package", package);
        json_set_text(description, "version", json_get_text(note ?: module->recorded, "version"));
    }
    return description;
}
