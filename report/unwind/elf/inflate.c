#include "report/unwind/elf/inflate.h"

#include <libdeflate.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zstd.h>

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which glibc 2.36 lacks */
#define SECTION_LIMIT ((uint64_t)4 << 30)
#define MINI_DEBUG_LIMIT ((size_t)256 << 20)
#define MOST_SECTIONS 24
#define NAMES_SIZE 1024

/* The start of the image; the sections' contents follow. */
typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[MOST_SECTIONS];
    char names[NAMES_SIZE];
} Front;

typedef struct {
    const uint8_t *bytes;
    size_t size;
    uint32_t compression; /* ELFCOMPRESS_, or 0 */
} Stored;

static bool is_needed(const char *name, bool with_variables)
{
    static const char *const needed[] = {
        ".debug_info",
        ".debug_abbrev",
        ".debug_aranges",
        ".debug_line",
        ".debug_line_str",
        ".debug_str",
        ".debug_str_offsets",
        ".debug_addr",
        ".debug_rnglists",
        ".debug_ranges",
        ".debug_frame",
        ".gnu_debugaltlink",
        NULL,
    };
    static const char *const variables[] = {".debug_loc", ".debug_loclists", ".debug_types", NULL};
    return name &&
           (g_strv_contains(needed, name) || (with_variables && g_strv_contains(variables, name)));
}

/* Returns its size when unpacked, or 0. */
static uint64_t find_stored(const ElfFile *file, const Elf64_Shdr *section, Stored *stored)
{
    *stored =
        (Stored){elf_file_bytes(file, section->sh_offset, section->sh_size), section->sh_size};
    if (!stored->bytes || section->sh_type == SHT_NOBITS)
        return 0;
    if (!(section->sh_flags & SHF_COMPRESSED))
        return stored->size;

    Elf64_Chdr header;
    if (stored->size < sizeof header)
        return 0;
    memcpy(&header, stored->bytes, sizeof header);
    *stored = (Stored){stored->bytes + sizeof header, stored->size - sizeof header, header.ch_type};
    return header.ch_size <= SECTION_LIMIT ? header.ch_size : 0;
}

static bool unpack(const Stored *stored, void *out, size_t size)
{
    if (stored->compression == 0)
        return stored->size == size && memcpy(out, stored->bytes, size);
    if (stored->compression == COMPRESS_ZSTD)
        return ZSTD_decompress(out, size, stored->bytes, stored->size) == size;

    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && libdeflate_zlib_decompress(inflater, stored->bytes, stored->size, out,
                                                       size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

/* Fills in @front, whose first two sections are none and the names. Returns the image's size. */
static uint64_t lay_out(const ElfFile *file, bool with_variables, Front *front, Stored *stored)
{
    size_t names = 0;
    (void)elf_getshdrstrndx(file->elf, &names);
    uint64_t total = sizeof *front;
    size_t count = 2;
    char *next_name = front->names + 1;
    for (Elf_Scn *at = NULL; count < MOST_SECTIONS && (at = elf_nextscn(file->elf, at));) {
        const Elf64_Shdr *section = elf64_getshdr(at);
        const char *name = section ? elf_strptr(file->elf, names, section->sh_name) : NULL;
        if (!is_needed(name, with_variables))
            continue;
        uint64_t size = find_stored(file, section, &stored[count]);
        if (size == 0)
            continue;
        front->sections[count++] = (Elf64_Shdr){.sh_name = next_name - front->names,
                                                .sh_type = SHT_PROGBITS,
                                                .sh_offset = total,
                                                .sh_size = size};
        next_name = g_stpcpy(next_name, name) + 1;
        total += (size + 7) / 8 * 8;
    }

    front->sections[1] = (Elf64_Shdr){
        .sh_type = SHT_STRTAB, .sh_offset = offsetof(Front, names), .sh_size = NAMES_SIZE};
    front->header = *elf64_getehdr(file->elf);
    front->header.e_phoff = front->header.e_phnum = 0;
    front->header.e_shoff = offsetof(Front, sections);
    front->header.e_shnum = count;
    front->header.e_shstrndx = 1;
    return total;
}

ElfFile *inflate_dwarf(const ElfFile *file, bool with_variables)
{
    Front front = {0};
    Stored stored[MOST_SECTIONS] = {0};
    uint64_t total = lay_out(file, with_variables, &front, stored);
    bool compressed = false;
    for (size_t i = 2; i < front.header.e_shnum; i++)
        compressed |= stored[i].compression != 0;
    g_autofree uint8_t *image = compressed ? g_try_malloc(total) : NULL;
    if (!image)
        return NULL;

    /* Taking its pages one fault at a time would cost as much as the unpacking. */
    (void)madvise(image - (uintptr_t)image % 4096, total, MADV_HUGEPAGE);
    memcpy(image, &front, sizeof front);
    for (size_t i = 2; i < front.header.e_shnum; i++)
        if (!unpack(&stored[i], image + front.sections[i].sh_offset, front.sections[i].sh_size))
            return NULL;
    return elf_file_take(g_steal_pointer(&image), total);
}

ElfFile *inflate_mini_debug(const ElfFile *file)
{
    const Elf_Data *packed = elf_file_section(file, ".gnu_debugdata");
    for (size_t room = packed ? packed->d_size * 16 : 0; room > 0 && room <= MINI_DEBUG_LIMIT;
         room *= 4) {
        g_autofree uint8_t *image = g_malloc(room);
        uint64_t memory = MINI_DEBUG_LIMIT;
        size_t used = 0;
        size_t size = 0;
        lzma_ret result = lzma_stream_buffer_decode(&memory, 0, NULL, packed->d_buf, &used,
                                                    packed->d_size, image, &size, room);
        if (result != LZMA_BUF_ERROR)
            return result == LZMA_OK ? elf_file_take(g_steal_pointer(&image), size) : NULL;
    }
    return NULL;
}
