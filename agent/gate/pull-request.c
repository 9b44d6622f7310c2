/* A pull request for a branch that went through the gate. */

#include "agent/gate/address.h"
#include "agent/gate/channel.h"
#include "agent/gate/github.h"
#include "agent/gate/mirror.h"
#include "agent/gate/pins.h"
#include "agent/gate/pushed.h"
#include "agent/gate/request.h"
#include "agent/gate/serve.h"
#include "base/error.h"

/* As with gh, a fork's pull request goes to the remote called upstream. */
static const json_t *find_base_remote(const GateHost *host, const json_t *head_remote,
                                      const GitHubRepository *head)
{
    json_each (remote, json_object_get(host->pins, "remotes")) {
        if (!g_str_equal(json_get_text(remote, "name"), "upstream"))
            continue;
        g_autoptr(GitHubRepository) upstream =
            github_repository_parse(json_get_text(remote, "location"), NULL);
        if (upstream && g_str_equal(upstream->site, head->site))
            return remote;
    }
    return head_remote;
}

static char *credential_field(const char *answer, const char *start)
{
    const char *found = answer ? strstr(answer, start) : NULL;
    const char *value = found ? found + strlen(start) : "";
    return g_strndup(value, strcspn(value, "\r\n"));
}

static char *find_token(const Mirror *mirror, const GitHubRepository *repository, GError **error)
{
    const char *location = json_get_text(mirror->remote, "location");
    g_autoptr(GUri) uri = address_parse(location);
    bool is_web = g_str_has_prefix(g_uri_get_scheme(uri), "http");
    g_autofree char *question = is_web ? g_strdup_printf("url=%s\n", location)
                                       : g_strdup_printf("url=%s/%s/%s.git\n", repository->site,
                                                         repository->owner, repository->name);
    const char *argv[] = {"git", "credential", "fill", NULL};
    g_autofree char *answer =
        task_run(&(TaskOptions){.argv = argv, .environment = mirror->environment, .text = question},
                 mirror->client, NULL);
    g_autofree char *password = credential_field(answer, "\npassword=");
    g_autofree char *user = credential_field(answer, "\nusername=");

    /* GitHub also takes a token in the place of the name. */
    if (*password && !g_str_equal(password, "x-oauth-basic"))
        return g_steal_pointer(&password);
    if (*user)
        return g_steal_pointer(&user);
    fail(error, PULSAR_ERROR_DENIED,
         "git on the host has no token for %s; the user can store one, for example with "
         "'gh auth login' and 'gh auth setup-git'",
         repository->site);
    return NULL;
}

static char *find_base_branch(const Mirror *base, const json_t *request, GError **error)
{
    if (json_get_text(request, "base"))
        return g_strdup(json_get_text(request, "base"));
    g_autoptr(Task) question = mirror_ask_default(base, error);
    g_auto(GStrv) names = mirror_read_default(base, question, NULL, error);
    if (names && !names[0])
        fail(error, PULSAR_ERROR_NOT_FOUND, "the remote has no default branch; give --base");
    return names && names[0] ? g_utf8_make_valid(names[0], -1) : NULL;
}

static void fill_in(json_t *fields, const char *key, const char *text, long limit)
{
    g_autofree char *valid = g_strstrip(g_utf8_make_valid(text, -1));
    if (!json_object_get(fields, key))
        json_take_text(fields, key,
                       g_utf8_substring(valid, 0, MIN(limit, g_utf8_strlen(valid, -1))));
}

/* As with gh: one commit gives its message; several give the branch's name and their subjects. */
static bool fill(Mirror *base, const Mirror *head, const json_t *pushed, json_t *fields,
                 GError **error)
{
    if (!mirror_fetch(base, error))
        return false;
    g_autofree char *objects = g_strdup_printf("\"%s/objects\"", head->path);
    base->environment =
        g_environ_setenv(base->environment, "GIT_ALTERNATE_OBJECT_DIRECTORIES", objects, true);

    const char *commit = json_get_text(pushed, "commit");
    g_autofree char *range =
        g_strconcat(BRANCH_PREFIX, json_get_text(fields, "base"), "..", commit, NULL);
    g_autofree char *list = mirror_git(base, error, "rev-list", "--reverse", "--no-commit-header",
                                       "--format=- %s", range, "--", NULL);
    if (!list)
        return false;
    if (!*list)
        return fail(error, PULSAR_ERROR_INVALID, "%s has no commits that %s lacks",
                    json_get_text(pushed, "branch"), json_get_text(fields, "base"));

    if (strchr(g_strchomp(list), '\n')) {
        g_autofree char *title = g_strdelimit(g_strdup(json_get_text(pushed, "branch")), "-_", ' ');
        fill_in(fields, "title", title, REQUEST_TITLE_LIMIT);
        fill_in(fields, "body", list, REQUEST_BODY_LIMIT);
        return true;
    }
    g_autofree char *body =
        mirror_git(base, error, "rev-list", "--no-commit-header", "--format=%b", range, "--", NULL);
    if (!body)
        return false;
    fill_in(fields, "title", list + 1, REQUEST_TITLE_LIMIT);
    fill_in(fields, "body", body, REQUEST_BODY_LIMIT);
    return true;
}

static char *open_pull_request(const Mirror *head, const GitHubRepository *source,
                               const json_t *pushed, const json_t *request, GError **error)
{
    const json_t *base_remote = find_base_remote(head->host, head->remote, source);
    g_autoptr(GitHubRepository) target =
        github_repository_parse(json_get_text(base_remote, "location"), NULL);
    g_autofree char *token = find_token(head, source, error);
    g_autoptr(Mirror) base =
        token ? mirror_open(head->host, base_remote, head->client, error) : NULL;
    g_autofree char *base_branch = base ? find_base_branch(base, request, error) : NULL;
    if (!base_branch)
        return NULL;

    g_autofree char *label = g_strconcat(source->owner, ":", json_get_text(pushed, "branch"), NULL);
    g_autoptr(json_t) fields =
        json_pack("{sssssbss*ss*}", "head", label, "base", base_branch, "draft",
                  json_get_bool(request, "draft"), "title", json_get_text(request, "title"), "body",
                  json_get_text(request, "body"));
    if (g_str_equal(source->owner, target->owner) && !g_str_equal(source->name, target->name))
        json_set_text(fields, "head_repo", source->name);
    if (json_get_bool(request, "fill") && !fill(base, head, pushed, fields, error))
        return NULL;

    g_auto(GStrv) environment = gate_host_environment(head->host);
    return github_open_pull_request(target, token, fields, environment, head->client, error);
}

bool serve_pull_request(const GateHost *host, Fd client, const json_t *request, GError **error)
{
    g_autoptr(json_t) pushed = serve_may_push(host, error)
                                   ? pushed_find(host, json_get_text(request, "head"), error)
                                   : NULL;
    const json_t *remote = pushed ? pins_find(host, json_get_text(pushed, "remote"),
                                              json_get_text(pushed, "url"), true, error)
                                  : NULL;
    g_autoptr(GitHubRepository) source =
        remote ? github_repository_parse(json_get_text(remote, "location"), error) : NULL;
    g_autoptr(Mirror) head = source ? mirror_open(host, remote, client, error) : NULL;
    g_autofree char *url = head ? open_pull_request(head, source, pushed, request, error) : NULL;
    return url && channel_send(client, json_pack("{ss}", "url", url), error);
}
