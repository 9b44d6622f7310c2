#include "agent/gate/request.h"

#include "base/error.h"

#define NAME_LIMIT 255
#define PATH_LIMIT 4096
#define REASON_LIMIT 500
#define COMMAND_LIMIT 8192
#define UPDATE_LIMIT 1000
#define LONGEST_WAIT_S 3600

bool branch_name_is_valid(const char *name)
{
    static const char *const never[] = {"..", "//", "/.", "@{", ".lock/"};
    for (size_t i = 0; i < G_N_ELEMENTS(never); i++)
        if (strstr(name, never[i]))
            return false;
    for (const char *at = name; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr(" ~^:?*[\\", *at))
            return false;

    size_t length = strlen(name);
    return length > 0 && length <= NAME_LIMIT && !strchr("-./", name[0]) &&
           !strchr("./", name[length - 1]) && !g_str_has_suffix(name, ".lock") &&
           !g_str_has_prefix(name, "refs/") && g_ascii_strcasecmp(name, "HEAD") != 0 &&
           !g_str_equal(name, "@");
}

static bool check_text(const json_t *value, const char *what, long limit, GError **error)
{
    const char *text = json_string_value(value);
    if (!text)
        return fail(error, PULSAR_ERROR_INVALID, "the %s is missing", what);
    if (!g_utf8_validate(text, -1, NULL))
        return fail(error, PULSAR_ERROR_INVALID, "the %s is not UTF-8 text", what);
    if (g_utf8_strlen(text, -1) > limit)
        return fail(error, PULSAR_ERROR_INVALID,
                    "the %s is longer than the limit of %ld characters", what, limit);
    return true;
}

static bool check_member(const json_t *object, const char *key, long limit, GError **error)
{
    return check_text(json_object_get(object, key), key, limit, error);
}

static bool check_optional(const json_t *object, const char *key, long limit, GError **error)
{
    return !json_object_get(object, key) || check_member(object, key, limit, error);
}

static bool check_remote(const json_t *request, GError **error)
{
    return check_member(request, "remote", PATH_LIMIT, error) &&
           check_member(request, "url", PATH_LIMIT, error);
}

static bool is_object_id(const char *text)
{
    size_t length = strspn(text, "0123456789abcdef");
    return !text[length] && (length == 40 || length == 64) && strspn(text, "0") < length;
}

static bool check_push(const json_t *request, GError **error)
{
    const json_t *updates = json_object_get(request, "updates");
    if (json_array_size(updates) == 0 || json_array_size(updates) > UPDATE_LIMIT)
        return fail(error, PULSAR_ERROR_INVALID, "a push takes from 1 to %d branches",
                    UPDATE_LIMIT);
    json_each (update, updates) {
        if (!check_member(update, "ref", PATH_LIMIT, error) ||
            !check_optional(update, "source", PATH_LIMIT, error) ||
            !check_optional(update, "commit", NAME_LIMIT, error))
            return false;
        const char *commit = json_get_text(update, "commit");
        if (commit && !is_object_id(commit))
            return fail(error, PULSAR_ERROR_INVALID, "the commit is not a full object name");
    }
    const json_t *offers = json_object_get(request, "offers");
    if (json_array_size(offers) > REQUEST_OFFER_LIMIT)
        return fail(error, PULSAR_ERROR_INVALID, "a push offers too many commits");
    json_each (offer, offers)
        if (!is_object_id(json_string_value(offer) ?: ""))
            return fail(error, PULSAR_ERROR_INVALID, "the offer is not a full object name");
    return true;
}

static bool check_branch(const json_t *request, const char *key, GError **error)
{
    return check_member(request, key, NAME_LIMIT, error) &&
           (branch_name_is_valid(json_get_text(request, key)) ||
            fail(error, PULSAR_ERROR_INVALID, "the %s is not the name of a branch", key));
}

static bool check_pull_request(const json_t *request, GError **error)
{
    if (!json_object_get(request, "title") && !json_get_bool(request, "fill"))
        return fail(error, PULSAR_ERROR_INVALID, "give --title or --fill");
    return check_branch(request, "head", error) &&
           (!json_object_get(request, "base") || check_branch(request, "base", error)) &&
           check_optional(request, "title", REQUEST_TITLE_LIMIT, error) &&
           check_optional(request, "body", REQUEST_BODY_LIMIT, error);
}

static bool check_escape(const json_t *request, GError **error)
{
    const json_t *command = json_object_get(request, "command");
    size_t size = 0;
    json_each (word, command) {
        if (!check_text(word, "command", COMMAND_LIMIT, error))
            return false;
        size += json_string_length(word) + 1;
    }
    if (json_string_length(json_array_get(command, 0)) == 0)
        return fail(error, PULSAR_ERROR_INVALID, "the command is missing");
    if (size > COMMAND_LIMIT)
        return fail(error, PULSAR_ERROR_INVALID, "the command is longer than the limit of %d bytes",
                    COMMAND_LIMIT);

    int64_t wait = json_get_int(request, "wait");
    if (wait < 1 || wait > LONGEST_WAIT_S)
        return fail(error, PULSAR_ERROR_INVALID, "the wait must be from 1 to %d seconds",
                    LONGEST_WAIT_S);
    if (!check_member(request, "folder", PATH_LIMIT, error) ||
        !check_member(request, "reason", REASON_LIMIT, error))
        return false;
    const char *reason = json_get_text(request, "reason");
    return reason[strspn(reason, " \t\r\n")] ||
           fail(error, PULSAR_ERROR_INVALID, "the reason is empty");
}

bool request_check(const json_t *request, GError **error)
{
    static const struct {
        const char *name;
        bool (*check)(const json_t *request, GError **error);
    } kinds[] = {
        {"fetch", check_remote},  {"list", check_remote},
        {"push", check_push},     {"pull-request", check_pull_request},
        {"escape", check_escape},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_strcmp0(json_get_text(request, "do"), kinds[i].name) == 0)
            return kinds[i].check(request, error);
    return fail(error, PULSAR_ERROR_INVALID, "the gate knows no such request");
}
