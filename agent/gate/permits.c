#include "agent/gate/permits.h"

#include "agent/gate/pins.h"
#include "agent/gate/store.h"
#include "base/file.h"

#define RULES_FILE "rules.json"

typedef struct {
    const char *prefix;
    const char *options; /* each between spaces; with a final "=" if it may be joined to a value */
    bool names_remote;   /* its first operand */
} Permit;

/* Nothing here runs a program that an argument names, or reads or writes a file that one names. */
static const Permit permits[] = {
    {"git fetch", " -q --quiet -v --verbose --dry-run -t --tags --no-tags -p --prune ", true},
    {"git push", " -q --quiet -v --verbose -n --dry-run --porcelain ", true},
    {"git ls-remote", " -q --quiet --heads --tags --refs --symref ", true},
    {"gh pr list", " --state --state= --limit --limit= --base --base= --head --head= --json "},
    {"gh pr view", " -c --comments --json "},
    {"gh pr checks", " --required --watch --json "},
    {"gh pr diff", " --name-only --patch "},
    {"gh issue list", " --state --state= --limit --limit= --label --label= --json "},
    {"gh issue view", " -c --comments --json "},
    {"gh run list", " --branch --branch= --limit --limit= --json "},
    {"gh run view", " --log --log-failed --job --job= --json "},
    {"pulsar report", " --text --crash --crash= --lines --lines= "},
    {"pulsar doctor", " --json --all --since --since= "},
};

/* No path, URL, refspec, pattern or shell syntax. */
static bool is_plain(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!g_ascii_isalnum(*at) && (at == word || !strchr("._-/,", *at)))
            return false;
    return *word && !strstr(word, "..") && !g_str_has_prefix(word, "refs/");
}

static bool is_listed_option(const Permit *permit, const char *word)
{
    const char *equals = strchr(word, '=');
    int length = equals ? (int)(equals - word) + 1 : (int)strlen(word);
    g_autofree char *entry = g_strdup_printf(" %.*s ", length, word);
    return !strchr(word, ' ') && strstr(permit->options, entry) &&
           (!equals || is_plain(equals + 1));
}

/* git takes any other word for a path, and runs the hooks of the repository there. */
static bool is_network_remote(const GateHost *host, const char *name)
{
    bool found = false;
    json_each (remote, json_object_get(host->pins, "remotes")) {
        if (!g_str_equal(json_get_text(remote, "name"), name))
            continue;
        if (g_path_is_absolute(json_get_text(remote, "location")))
            return false;
        found = true;
    }
    return found && !pins_outdated(host);
}

static bool covers(const GateHost *host, const Permit *permit, const char *const *command)
{
    g_auto(GStrv) prefix = g_strsplit(permit->prefix, " ", -1);
    for (char **word = prefix; *word; word++)
        if (g_strcmp0(*word, *command++) != 0)
            return false;

    const char *first_operand = NULL;
    for (; *command; command++) {
        if (**command == '-' ? !is_listed_option(permit, *command) : !is_plain(*command))
            return false;
        if (**command != '-' && !first_operand)
            first_operand = *command;
    }
    return !permit->names_remote || (first_operand && is_network_remote(host, first_operand));
}

const char *permit_for(const GateHost *host, const char *const *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(permits); i++)
        if (covers(host, &permits[i], command))
            return permits[i].prefix;
    return NULL;
}

bool permit_runs_inside(const char *rule)
{
    return g_str_has_prefix(rule, "git ");
}

char *permit_warning(const char *rule)
{
    return g_strdup_printf("Every sandbox on this project could then run '%s' without asking, %s.",
                           rule, permit_runs_inside(rule) ? "as far as the gate allows" : "as you");
}

char **permits_list(const char *store, GError **error)
{
    g_autoptr(json_t) stored = gate_store_read(store, RULES_FILE, error);
    return stored ? json_to_strv(json_object_get(stored, "rules")) : NULL;
}

bool permits_set(const char *store, const char *rule, bool allowed, GError **error)
{
    g_auto(Fd) lock = gate_store_lock(store, error);
    g_auto(GStrv) before = lock >= 0 ? permits_list(store, error) : NULL;
    if (!before)
        return false;

    json_t *rules = json_array();
    for (char **other = before; *other; other++)
        if (!g_str_equal(*other, rule))
            json_array_append_new(rules, json_text(*other));
    if (allowed)
        json_array_append_new(rules, json_text(rule));
    g_autoptr(json_t) stored = json_pack("{siso}", "format", 1, "rules", rules);
    return gate_store_write(store, RULES_FILE, stored, error);
}
