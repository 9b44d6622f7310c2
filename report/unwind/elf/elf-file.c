#include "report/unwind/elf/elf-file.h"

#include <elfutils/libdwelf.h>

#include "base/file.h"

#define PACKAGE_NOTE 0xcafe1a7e
#define BUILD_ID_LIMIT 64

char *build_id_format(const void *bytes, ssize_t size)
{
    if (size < 2 || size > BUILD_ID_LIMIT)
        return NULL;
    GString *text = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(text, false);
}

static bool identify(ElfFile *file)
{
    const Elf64_Ehdr *header = elf64_getehdr(file->elf);
    if (!header || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return false;
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    file->build_id = build_id_format(id, size);
    return true;
}

ElfFile *elf_file_open(const char *path)
{
    int fd = path ? file_open(path, NULL) : -1;
    if (fd < 0)
        return NULL;
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->fd = fd;
    file->path = g_strdup(path);
    (void)elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    return fstat(fd, &file->status) == 0 && identify(file) ? g_steal_pointer(&file) : NULL;
}

ElfFile *elf_file_open_build(const char *path, const char *build_id)
{
    g_autoptr(ElfFile) file = build_id ? elf_file_open(path) : NULL;
    return file && g_strcmp0(file->build_id, build_id) == 0 ? g_steal_pointer(&file) : NULL;
}

ElfFile *elf_file_take(void *bytes, size_t size)
{
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->fd = -1;
    file->bytes = bytes;
    (void)elf_version(EV_CURRENT);
    file->elf = elf_memory(bytes, size);
    return identify(file) ? g_steal_pointer(&file) : NULL;
}

void elf_file_free(ElfFile *file)
{
    (void)elf_end(file->elf);
    if (file->fd >= 0)
        fd_close(file->fd);
    g_free(file->bytes);
    g_free(file->build_id);
    g_free(file->path);
    g_free(file);
}

const Elf_Data *elf_file_section(const ElfFile *file, const char *name)
{
    size_t names = 0;
    if (!file || elf_getshdrstrndx(file->elf, &names) < 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type != SHT_NOBITS && header->sh_size > 0 &&
            g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name) == 0)
            return elf_rawdata(section, NULL);
    }
    return NULL;
}

const void *elf_file_bytes(const ElfFile *file, uint64_t offset, uint64_t size)
{
    size_t total = 0;
    const char *image = elf_rawfile(file->elf, &total);
    return image && offset <= total && size <= total - offset ? image + offset : NULL;
}

const Elf64_Phdr *elf_file_segments(const ElfFile *file, size_t *count)
{
    const Elf64_Phdr *segments = elf64_getphdr(file->elf);
    if (!segments || (uintptr_t)segments % 8 != 0 || elf_getphdrnum(file->elf, count) < 0)
        *count = 0;
    return segments;
}

char *elf_file_package_note(const ElfFile *file)
{
    size_t count = 0;
    const Elf64_Phdr *segments = elf_file_segments(file, &count);
    for (size_t i = 0; i < count; i++) {
        if (segments[i].p_type != PT_NOTE)
            continue;
        Elf_Data *notes = elf_getdata_rawchunk(file->elf, (int64_t)segments[i].p_offset,
                                               segments[i].p_filesz, ELF_T_NHDR);
        GElf_Nhdr note;
        size_t name = 0;
        size_t text = 0;
        for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &text));)
            if (note.n_type == PACKAGE_NOTE)
                return g_strndup((const char *)notes->d_buf + text, note.n_descsz);
    }
    return NULL;
}
