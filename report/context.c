#include "report/context.h"

#include <string.h>

#include "base/file.h"
#include "system/packages.h"

#define SHORTLY_BEFORE (3 * G_TIME_SPAN_DAY)

/* Each lookup reads the package database, so only the modules nearest the fault get one. */
#define MOST_LOOKUPS 4

/* A path alone proves nothing: the crash may have been in a container, or before an upgrade.
 * The answer stays with @module, since finding that there is none reads every package's list. */
static json_t *package_of(json_t *module)
{
    const char *file = json_get_text(module, "file");
    if (file && !json_object_get(module, "owner"))
        json_object_set_new(module, "owner", package_owning(file) ?: json_null());
    json_t *owner = json_object_get(module, "owner");
    return json_is_object(owner) ? json_incref(owner) : NULL;
}

/* An upgrade under a running program is the likeliest change of all to have caused its crash. */
static json_t *package_that_replaced(const Crash *crash, const json_t *module)
{
    const char *path = json_get_text(module, "path");
    return !crash->foreign && path && json_get_bool(module, "deleted") ? package_owning(path)
                                                                       : NULL;
}

static bool is_executable(const Findings *findings, const json_t *module)
{
    const char *path = json_get_text(module, "path");
    return path && g_strcmp0(path, findings->crash->executable) == 0;
}

/* The names of the modules from the culprit outwards. */
static GPtrArray *suspect_modules(const json_t *stack)
{
    GPtrArray *names = g_ptr_array_new();
    json_each (frame, stack) {
        const char *name = json_get_text(frame, "module");
        if (name && !json_get_text(frame, "folded") && names->len < MOST_LOOKUPS &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    return names;
}

static void add_change(json_t *changes, const json_t *package, int64_t first_seen)
{
    json_each (change, changes)
        if (json_equal(json_object_get(change, "name"), json_object_get(package, "name")))
            return;
    json_t *change = package_change(package, first_seen - SHORTLY_BEFORE, first_seen);
    if (change)
        json_array_append_new(changes, change);
}

static json_t *module_new(const json_t *found, const json_t *package)
{
    json_t *module = json_object();
    json_set_text(module, "name", json_get_text(found, "name"));
    json_set_text(module, "path", json_get_text(found, "path"));
    json_set_text(module, "build_id", json_get_text(found, "build_id"));
    json_set_text(module, "package",
                  package ? json_get_text(package, "name") : json_get_text(found, "package"));
    json_set_text(module, "version", json_get_text(package ? package : found, "version"));
    return module;
}

void context_add_packages(json_t *draft, const Findings *findings, int64_t first_seen)
{
    g_autoptr(GPtrArray) suspects = suspect_modules(json_object_get(draft, "stack"));
    json_t *modules = json_array();
    json_t *changes = json_array();
    json_object_set_new(draft, "package", json_null());

    json_each (found, json_object_get(findings->evidence, "modules")) {
        const char *name = json_get_text(found, "name");
        bool executable = is_executable(findings, found);
        bool suspect = executable || (name && g_ptr_array_find_with_equal_func(suspects, name,
                                                                               g_str_equal, NULL));
        g_autoptr(json_t) package = suspect ? package_of(found) : NULL;
        json_t *module = module_new(found, package);
        json_array_append_new(modules, module);
        if (executable && json_get_text(module, "package"))
            json_object_set_new(draft, "package",
                                json_pack("{s:O, s:O}", "name", json_object_get(module, "package"),
                                          "version", json_object_get(module, "version")));

        if (suspect && !package)
            package = package_that_replaced(findings->crash, found);
        if (package && first_seen)
            add_change(changes, package, first_seen);
    }
    json_object_set_new(draft, "modules", modules);
    json_object_set_new(draft, "changes", changes);
}

char *context_debug_remedy(const Findings *findings, const char *path)
{
    json_each (module, json_object_get(findings->evidence, "modules")) {
        if (!path || g_strcmp0(json_get_text(module, "path"), path) != 0)
            continue;
        g_autoptr(json_t) package = package_of(module);
        return package ? package_debug_remedy(package) : NULL;
    }
    return NULL;
}

json_t *context_environment(const Crash *crash)
{
    static const char *const allowed[] = {
        "LD_PRELOAD",    "LD_LIBRARY_PATH",       "LD_AUDIT",         "GLIBC_TUNABLES",
        "MALLOC_CHECK_", "MALLOC_PERTURB_",       "G_DEBUG",          "G_SLICE",
        "GDK_BACKEND",   "GSK_RENDERER",          "QT_QPA_PLATFORM",  "SDL_VIDEODRIVER",
        "DRI_PRIME",     "LIBGL_ALWAYS_SOFTWARE", "XDG_SESSION_TYPE", "MESA_LOADER_DRIVER_OVERRIDE",
    };
    json_t *environment = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(allowed); i++) {
        const char *value = crash_getenv(crash, allowed[i]);
        if (value && *value)
            json_set_text(environment, allowed[i], value);
    }
    return environment;
}

char *context_process_name(const Findings *findings, pid_t pid)
{
    /* In a container the sender's PID is not the one that the journal or /proc knows. */
    int64_t inner = crash_status_number(findings->crash, "NStgid");
    if (!pid || (inner && inner != findings->crash->pid))
        return NULL;
    if (findings->journal)
        return journal_process_name(findings->journal, findings->crash, pid);
    if (findings->crash->core_path)
        return NULL;

    /* The crash is happening now, so the PID is still the sender's. */
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid);
    char *name = file_read(path, 64, NULL, NULL);
    return name ? g_strchomp(name) : NULL;
}
