#include "agent/model/hub.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/model/gguf.h"
#include "base/error.h"
#include "base/file.h"

#define USUAL_VARIANT "Q4_K_M"
#define LISTING_LIMIT ((size_t)32 * 1024 * 1024)
#define CURL_HTTP_ERROR 22
#define CURL_CANNOT_RESUME 33

#define WORD "\\w[\\w.-]*"
#define REPOSITORY "(?<repository>" WORD "/" WORD ")"
#define NAME_PATTERN                                                                               \
    "(?i)^(?<site>(https?://)?(huggingface|hf)\\.co/)?" REPOSITORY "(:(?<variant>" WORD            \
    ")|(?(site)(/(tree/main/?)?|/(blob|resolve)/main/(" WORD "/)*"                                 \
    "(?<file>" WORD "\\.gguf)(\\?.*)?)?))\\z"

void hub_name_clear(HubName *name)
{
    g_free(name->repository);
    g_free(name->variant);
}

bool hub_name_parse(const char *text, HubName *name)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_autoptr(GRegex) pattern = g_regex_new(NAME_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_str_is_ascii(trimmed) || !g_regex_match(pattern, trimmed, 0, &match))
        return false;

    /* "models/tiny.gguf" is a mistyped path, and nobody else's business. */
    g_autofree char *repository = g_match_info_fetch_named(match, "repository");
    g_autofree char *site = g_match_info_fetch_named(match, "site");
    if (!*site && gguf_is_named(repository))
        return false;

    g_autofree char *file = g_match_info_fetch_named(match, "file");
    g_autofree char *variant =
        file && *file ? g_steal_pointer(&file) : g_match_info_fetch_named(match, "variant");
    name->repository = g_steal_pointer(&repository);
    name->variant = variant && *variant ? gguf_stem(variant) : NULL;
    return true;
}

static bool is_variant(const char *stem, const char *variant)
{
    g_autofree char *escaped = g_regex_escape_string(variant, -1);
    g_autofree char *pattern = g_strconcat("(?i)(^|[-._])", escaped, "\\z", NULL);
    return g_regex_match_simple(pattern, stem, G_REGEX_RAW, 0);
}

/* Projectors and importance matrices are GGUF too. */
static bool starts_model(const char *path)
{
    return gguf_is_named(path) &&
           !g_regex_match_simple("(?i)mmproj[^/]*$|(^|[/._-])imatrix\\.gguf$|"
                                 "-(?!00001)[0-9]{5}-of-[0-9]{5}\\.gguf$",
                                 path, G_REGEX_RAW, 0);
}

static const char *choose_path(const HubName *name, const json_t *files, GError **error)
{
    const char *variant = name->variant ? name->variant : USUAL_VARIANT;
    const char *best = NULL;
    const char *last = NULL;
    size_t count = 0;
    g_autoptr(GString) choices = g_string_new(NULL);
    json_each (file, files) {
        const char *path = json_get_text(file, "rfilename");
        if (!path || !starts_model(path))
            continue;
        g_autofree char *stem = gguf_stem(path);
        g_string_append_printf(choices, "%s%s", count++ ? ", " : "", stem);
        last = path;
        /* The shortest, so that Q4_K_M is not taken to mean UD-Q4_K_M. */
        if (is_variant(stem, variant) && (!best || strlen(path) < strlen(best)))
            best = path;
    }
    if (best || (count == 1 && !name->variant))
        return best ? best : last;
    if (count)
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "%s has no %s; after a colon, give one of these or its ending: %s", name->repository,
             variant, choices->str);
    else
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "%s has no GGUF model; look for a repository whose name ends in -GGUF",
             name->repository);
    return NULL;
}

json_t *hub_choose(const HubName *name, const json_t *listing, GError **error)
{
    const json_t *files = json_object_get(listing, "siblings");
    const char *first = choose_path(name, files, error);
    if (!first)
        return NULL;

    g_autoptr(json_t) stored = json_object();
    json_each (file, files)
        if (json_get_text(file, "rfilename"))
            json_object_set(stored, json_get_text(file, "rfilename"), file);

    g_autoptr(json_t) chosen = json_array();
    g_auto(GStrv) parts = gguf_parts(first);
    for (char **part = parts; *part; part++) {
        const json_t *lfs = json_object_get(json_object_get(stored, *part), "lfs");
        const char *sha256 = json_get_text(lfs, "sha256");
        json_int_t size = json_get_int(lfs, "size");
        if (!sha256 || !g_regex_match_simple("^[0-9a-f]{64}\\z", sha256, 0, 0) || size <= 0) {
            fail(error, PULSAR_ERROR_INVALID, "%s lists no size and checksum for %s",
                 name->repository, *part);
            return NULL;
        }
        json_array_append_new(
            chosen, json_pack("{ss sI ss}", "path", *part, "size", size, "sha256", sha256));
    }
    return g_steal_pointer(&chosen);
}

static bool collect(const char *bytes, size_t size, void *data, GError **error)
{
    return g_string_append_len(data, bytes, (gssize)size)->len <= LISTING_LIMIT ||
           fail(error, PULSAR_ERROR_INVALID, "its list of files is over 32 MiB");
}

json_t *hub_resolve(const HubName *name, GError **error)
{
    const char *mirror = g_getenv("HF_ENDPOINT");
    const char *endpoint = mirror && *mirror ? mirror : "https://huggingface.co";
    g_autofree char *api = g_build_path("/", endpoint, "api/models", name->repository, NULL);
    g_autofree char *query = g_strconcat(api, "?blobs=true", NULL);
    g_autoptr(GString) answer = g_string_new(NULL);
    if (!hub_get(query, 0, collect, answer, error)) {
        g_prefix_error(error,
                       "%s is not on this machine, and asking %s for it failed: ", name->repository,
                       endpoint);
        return NULL;
    }

    /* By commit, so that the files are those whose checksums were listed. */
    g_autoptr(json_t) listing = json_loadb(answer->str, answer->len, 0, NULL);
    const char *commit = json_get_text(listing, "sha");
    if (!commit) {
        fail(error, PULSAR_ERROR_INVALID, "%s did not answer as Hugging Face does", endpoint);
        return NULL;
    }
    json_t *files = hub_choose(name, listing, error);
    json_each (file, files) {
        g_autofree char *path = g_build_path("/", commit, json_get_text(file, "path"), NULL);
        g_autofree char *escaped = g_uri_escape_string(path, "/", false);
        json_take_text(file, "url",
                       g_build_path("/", endpoint, name->repository, "resolve", escaped, NULL));
    }
    return files;
}

/* On standard input, since anyone can read a command line. curl keeps it from other hosts. */
static int open_headers(void)
{
    g_autofree char *token = g_strdup(g_getenv("HF_TOKEN"));
    g_autofree char *headers = token && *g_strstrip(token)
                                   ? g_strconcat("Authorization: Bearer ", token, "\n", NULL)
                                   : g_strdup("Accept: */*\n");
    g_auto(Fd) fd = memfd_create("headers", MFD_CLOEXEC);
    return pwrite(fd, headers, strlen(headers), 0) < 0 ? -1 : g_steal_fd(&fd);
}

static bool pour(int fd, HubSink take, void *data, GError **error)
{
    char block[65536];
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) != 0;) {
        if (count < 0)
            return fail_errno(error, errno, "cannot read from curl");
        if (!take(block, (size_t)count, data, error))
            return false;
    }
    return true;
}

static bool explain(int status, int complaints, GError **error)
{
    char said[512] = "";
    if (read(complaints, said, sizeof said - 1) <= 0)
        g_strlcpy(said, "curl was stopped", sizeof said);
    said[strcspn(said, "\n")] = '\0';

    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    bool refused = code == CURL_HTTP_ERROR && strstr(said, ": 40");
    return fail(error, code == CURL_CANNOT_RESUME ? PULSAR_ERROR_INVALID : PULSAR_ERROR_FAILED,
                "%s%s", said,
                refused ? " (check the name; a gated or private model needs HF_TOKEN)" : "");
}

bool hub_get(const char *url, int64_t offset, HubSink take, void *data, GError **error)
{
    g_autofree char *curl = g_find_program_in_path("curl");
    if (!curl)
        return fail(error, PULSAR_ERROR_NOT_FOUND, "downloading needs curl; install it");

    g_autofree char *start = g_strdup_printf("%" G_GINT64_FORMAT, offset);
    const char *protocols = g_str_has_prefix(url, "http://") ? "=http,https" : "=https";
    const char *argv[] = {
        curl,        "--disable",    "--silent", "--show-error",  "--fail", "--location",
        "--globoff", "--proto",      protocols,  "--header",      "@-",     "--url",
        url,         "--speed-time", "60",       "--continue-at", start,    "--connect-timeout",
        "30",        NULL,
    };
    g_auto(Fd) headers = open_headers();
    if (headers < 0)
        return fail_errno(error, errno, "cannot run curl");
    g_auto(Fd) output = -1;
    g_auto(Fd) complaints = -1;
    GPid pid = 0;
    if (!g_spawn_async_with_pipes_and_fds(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                          headers, -1, -1, NULL, NULL, 0, &pid, NULL, &output,
                                          &complaints, error))
        return false;

    bool taken = pour(output, take, data, error);
    if (!taken)
        (void)kill(pid, SIGKILL);
    int status = 0;
    (void)TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return taken && (status == 0 || explain(status, complaints, error));
}
