#include "agent/gate/github.h"

#include "agent/gate/address.h"
#include "agent/gate/task.h"
#include "base/error.h"
#include "base/format.h"
#include "config.h"

enum {
    HTTP_CREATED = 201,
    HTTP_REDIRECTS = 300,
    HTTP_CLIENT_ERRORS = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERRORS = 500,
};

GitHubRepository *github_repository_parse(const char *url, GError **error)
{
    g_autoptr(GUri) uri = address_parse(url);
    g_autoptr(GRegex) shape = g_regex_new(
        "^/*(\\w[\\w.-]*)/(?!\\.\\.?/*$)([\\w.-]+?)(?:\\.git)?/*$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!uri || !g_regex_match(shape, g_uri_get_path(uri), 0, &match)) {
        fail(error, PULSAR_ERROR_INVALID, "%s is not a repository on GitHub", url);
        return NULL;
    }

    g_autofree char *lower = g_ascii_strdown(g_uri_get_host(uri), -1);
    bool is_public = g_str_equal(lower, "github.com") || g_str_has_suffix(lower, ".github.com");
    bool is_web = !is_public && g_str_has_prefix(g_uri_get_scheme(uri), "http");
    const char *host = is_public ? "github.com" : lower;

    GitHubRepository *repository = g_new(GitHubRepository, 1);
    repository->site = g_uri_join(G_URI_FLAGS_NONE, is_web ? g_uri_get_scheme(uri) : "https", NULL,
                                  host, is_web ? g_uri_get_port(uri) : -1, "", NULL, NULL);
    repository->api = is_public || g_str_has_suffix(host, ".ghe.com")
                          ? g_strconcat("https://api.", host, NULL)
                          : g_strconcat(repository->site, "/api/v3", NULL);
    repository->owner = g_match_info_fetch(match, 1);
    repository->name = g_match_info_fetch(match, 2);
    return repository;
}

void github_repository_free(GitHubRepository *repository)
{
    g_free(repository->site);
    g_free(repository->api);
    g_free(repository->owner);
    g_free(repository->name);
    g_free(repository);
}

static int64_t header_number(const char *headers, const char *name)
{
    g_autofree char *start = g_strconcat("\n", name, ":", NULL);
    const char *found = strcasestr(headers, start);
    return found ? g_ascii_strtoll(found + strlen(start), NULL, 10) : -1;
}

static char *advise(int status, const char *headers)
{
    int64_t retry_after = header_number(headers, "retry-after");
    g_autofree char *reset = format_time(
        CLAMP(header_number(headers, "x-ratelimit-reset"), 0, G_MAXUINT32) * G_USEC_PER_SEC);
    if (retry_after >= 0)
        return g_strdup_printf("do not try again for %" G_GINT64_FORMAT " seconds", retry_after);
    if (header_number(headers, "x-ratelimit-remaining") == 0)
        return g_strdup_printf("do not try again before %s", reset);
    if (status == HTTP_TOO_MANY_REQUESTS)
        return g_strdup("do not try again for a minute");
    if (status == HTTP_UNAUTHORIZED)
        return g_strdup("the user must renew the token in git's credentials on the host");
    if (status == HTTP_FORBIDDEN || status == HTTP_NOT_FOUND)
        return g_strdup("the user's token may lack the right to open pull requests there");
    if (status >= HTTP_REDIRECTS && status < HTTP_CLIENT_ERRORS)
        return g_strdup("the repository has moved; the user must change the remote and run "
                        "'pulsar agent sandbox repin'");
    return status >= HTTP_SERVER_ERRORS ? g_strdup("try again later") : NULL;
}

static void fail_refused(int status, const char *headers, const json_t *body, const char *token,
                         GError **error)
{
    g_autoptr(GString) text = g_string_new(json_get_text(body, "message") ?: "no reason given");
    json_each (item, json_object_get(body, "errors")) {
        const char *message = json_string_value(item) ?: json_get_text(item, "message");
        if (message)
            g_string_append_printf(text, ": %s", message);
        else
            g_string_append_printf(text, ": %s is %s", json_get_text(item, "field") ?: "a field",
                                   json_get_text(item, "code") ?: "invalid");
    }
    g_string_replace(text, token, "<secret>", 0);
    g_autofree char *advice = advise(status, headers);
    fail(error, PULSAR_ERROR_DENIED, "GitHub refused (HTTP %d): %s%s%s", status, text->str,
         advice ? "; " : "", advice ?: "");
}

char *github_open_pull_request(const GitHubRepository *repository, const char *token,
                               const json_t *fields, char **environment, Fd client, GError **error)
{
    g_autofree char *url = g_strdup_printf("%s/repos/%s/%s/pulls", repository->api,
                                           repository->owner, repository->name);
    g_autofree char *payload = json_dumps(fields, JSON_COMPACT);
    g_autofree char *sent_headers = g_strdup_printf("Authorization: Bearer %s\n"
                                                    "Accept: application/vnd.github+json\n"
                                                    "Content-Type: application/json\n"
                                                    "X-GitHub-Api-Version: 2022-11-28\n"
                                                    "User-Agent: pulsar/" PULSAR_VERSION "\n"
                                                    "Expect:\n",
                                                    token);
    /* The token goes by a descriptor, since any user can read a command line. */
    g_auto(Fd) header_file = task_memory_file(sent_headers);
    const char *argv[] = {
        "curl",
        "--disable",
        "--silent",
        "--show-error",
        "--include",
        "--suppress-connect-headers",
        "--globoff",
        "--max-time",
        "60",
        "--data-binary",
        "@-",
        "--header",
        ("@/proc/self/fd/" G_STRINGIFY(TASK_EXTRA_FD)),
        url,
        NULL,
    };
    g_autofree char *reply = task_run(
        &(TaskOptions){
            .argv = argv, .environment = environment, .text = payload, .extra = header_file},
        client, error);
    if (!reply)
        return NULL;

    int status = (int)g_ascii_strtoll(reply + strcspn(reply, " "), NULL, 10);
    char *gap = strstr(reply, "\r\n\r\n");
    g_autoptr(json_t) body = gap ? json_loads(gap, 0, NULL) : NULL;
    if (gap)
        *gap = '\0';
    if (status == HTTP_CREATED && json_get_text(body, "html_url"))
        return g_strdup(json_get_text(body, "html_url"));
    fail_refused(status, reply, body, token, error);
    return NULL;
}
