#pragma once

/* A 64-bit ELF image that libelf has open: a file, or bytes from a core or a packed section. */

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct {
    Elf *elf;
    char *build_id; /* in hex, or NULL */

    char *path; /* these three only for a file */
    int fd;
    struct stat status;

    void *bytes;
} ElfFile;

/* NULL for anything but a regular file that holds such an image. @path may be NULL. */
ElfFile *elf_file_open(const char *path);

/* The same, and NULL unless it has @build_id. */
ElfFile *elf_file_open_build(const char *path, const char *build_id);

/* Takes @bytes, which may be only the start of an image. */
ElfFile *elf_file_take(void *bytes, size_t size);

void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* The stored bytes of the section @name, or NULL. @file may be NULL. */
const Elf_Data *elf_file_section(const ElfFile *file, const char *name);

/* @size bytes at @offset of the image, or NULL. */
const void *elf_file_bytes(const ElfFile *file, uint64_t offset, uint64_t size);

/* The program headers. */
const Elf64_Phdr *elf_file_segments(const ElfFile *file, size_t *count);

/* The JSON text of the note that names its package, or NULL. */
char *elf_file_package_note(const ElfFile *file);

char *build_id_format(const void *bytes, ssize_t size);
