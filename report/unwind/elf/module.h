#pragma once

/* The programs and libraries that were mapped. Each is opened when an address first leads to it,
 * and its debug information only when that is asked for. */

#include <elfutils/libdw.h>

#include "report/unwind/elf/elf-file.h"
#include "report/unwind/plumbing.h"
#include "report/unwind/process/process.h"

typedef struct {
    Process *process;
    const json_t *request;
    GPtrArray *opened; /* of Module */
    json_t *wanted;    /* what debuginfod might supply: {"KIND/BUILD-ID": true} */
    bool frugal;       /* no module is worth unpacking much more of the core */
} Modules;

typedef struct {
    Modules *modules;
    const Mapping *head; /* the mapping of its first page */
    const char *name;
    uint64_t bias; /* from its own addresses to the process's */
    char *build_id;
    const json_t *recorded; /* what systemd noted of it, or NULL */

    ElfFile *file;  /* NULL unless it is provably the one that was mapped */
    ElfFile *debug; /* its separate debug file, or NULL */
    bool replaced;  /* another file has its path now */
    bool mistaken;  /* and had at the crash, so systemd, with no build ID to check, read that */
    bool listed;    /* it is on a stack */

    /* Filled on demand, by the files beside this one. */
    ElfFile *first_page, *mini_debug;
    bool tried_first_page, tried_mini_debug, tried_dwarf, tried_cfi;
    struct DebugInfo *info;
    Dwarf_CFI *cfi;
} Module;

Modules *modules_new(Process *process, const json_t *request);
void modules_free(Modules *modules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Modules, modules_free)

/* The module mapped at @address, or NULL. */
Module *modules_find(Modules *modules, uint64_t address);

/* The first whose file name starts with @prefix, or NULL. */
Module *modules_find_named(Modules *modules, const char *prefix);
Module *modules_executable(Modules *modules);

/* Reads memory that may be in a file alone, as code and constants are. */
bool modules_read(Modules *modules, uint64_t address, void *buffer, size_t size);

/* Reads code only where that is cheap. A JIT compiler's may be anywhere in a compressed core. */
bool modules_peek_code(Modules *modules, uint64_t address, void *buffer, size_t size);
bool modules_is_code(Modules *modules, uint64_t address);
bool modules_follows_syscall(Modules *modules, uint64_t pc);

/* The file of @kind ("executable" or "debuginfo") that debuginfod supplied. If there is none, it
 * is noted as wanted. */
ElfFile *modules_download(Modules *modules, const char *kind, const char *build_id);

/* Whether it is the system's, not one that the user built or unpacked. */
bool module_is_installed(const Module *module);

/* {name, path, file, deleted, build_id, package, version} */
json_t *module_describe(Module *module);
