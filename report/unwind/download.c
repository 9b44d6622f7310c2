#include "report/unwind/download.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <unistd.h>

#include "base/file.h"
#include "report/unwind/gaps.h"

/* From libdebuginfod's header. The library brings in libcurl, so it is loaded only here. */
typedef void *Begin(void);
typedef void End(void *client);
typedef int Find(void *client, const char *build_id, int size, char **path);

/* Distributions list their server there, and only a login shell turns that into the variable. */
static bool choose_servers(void)
{
    if (g_getenv("DEBUGINFOD_URLS"))
        return *g_getenv("DEBUGINFOD_URLS");
    g_autoptr(GString) urls = g_string_new(NULL);
    glob_t found = {0};
    (void)glob("/etc/debuginfod/*.urls", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *text = file_read(found.gl_pathv[i], 4096, NULL, NULL);
        g_string_append_printf(urls, "%s ", text ? g_strdelimit(text, "\r\n", ' ') : "");
    }
    globfree(&found);
    return *g_strstrip(urls->str) && g_setenv("DEBUGINFOD_URLS", urls->str, true);
}

static void download_each(void *library, json_t *wanted, json_t *downloads, json_t *gaps)
{
    if (isatty(STDERR_FILENO))
        (void)g_setenv("DEBUGINFOD_PROGRESS", "1", false);
    void *client = ((Begin *)dlsym(library, "debuginfod_begin"))();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (wanted, key, value) {
        const char *id = strchr(key, '/');
        if (!client || !id || id[1 + strspn(id + 1, G_CSET_DIGITS "abcdef")])
            continue;
        Find *find =
            dlsym(library, g_str_has_prefix(key, "executable/") ? "debuginfod_find_executable"
                                                                : "debuginfod_find_debuginfo");
        g_autofree char *path = NULL;
        int result = find(client, id + 1, 0, &path);
        if (result >= 0) {
            fd_close(result);
            json_set_text(downloads, key, path);
        } else if (result != -ENOENT) {
            gaps_add(gaps, "downloads", "check the network and DEBUGINFOD_URLS",
                     "debuginfod failed: %s", g_strerror(-result));
            break;
        }
    }
    ((End *)dlsym(library, "debuginfod_end"))(client);
}

json_t *download_all(json_t *wanted)
{
    json_t *downloads = json_object();
    json_t *gaps = json_array();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (wanted, key, value)
        json_set_bool(downloads, key, false);

    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    if (!library)
        gaps_add(gaps, "downloads", "install libdebuginfod1 (elfutils-debuginfod-client on Fedora)",
                 "the debuginfod library is not installed");
    else if (!choose_servers())
        gaps_add(gaps, "downloads", "set DEBUGINFOD_URLS", "no debuginfod server is configured");
    else
        download_each(library, wanted, downloads, gaps);
    return json_pack("{so so}", "downloads", downloads, "gaps", gaps);
}
