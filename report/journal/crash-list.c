#include "report/journal/crash-list.h"

#include "base/error.h"
#include "base/format.h"
#include "report/announce/ledger.h"
#include "report/journal/access.h"
#include "report/journal/signature.h"
#include "report/journal/since.h"
#include "report/journal/walk.h"

/* The crashes of one program, or of one signature. */
typedef struct {
    json_t *row;   /* describes the latest */
    json_t *hosts; /* their names as keys */
    int64_t count;
    int64_t first;
    int64_t latest;
} Group;

typedef struct {
    Journal *journal;
    Redactor *redactor;
    bool by_signature;
    GHashTable *groups;
    GHashTable *ledgers; /* by boot ID */
    GHashTable *learnt;  /* variables that the redactor has seen */
} List;

static void group_free(void *data)
{
    Group *group = data;
    json_decref(group->row);
    json_decref(group->hosts);
    g_free(group);
}

static void drop_ledger(void *ledger)
{
    ledger_free(ledger);
}

static bool was_announced(List *list, const Sighting *sighting, const char **reason)
{
    const Crash *crash = sighting->crash;
    if (crash->foreign || crash->uid != list->journal->uid) {
        *reason = crash->foreign ? "on another machine" : "another user's";
        return false;
    }
    Ledger *ledger = g_hash_table_lookup(list->ledgers, crash->boot_id);
    if (!ledger) {
        ledger = ledger_load(crash->boot_id);
        g_hash_table_insert(list->ledgers, g_strdup(crash->boot_id), ledger);
    }
    return ledger_announced(ledger, sighting->identity, reason);
}

/* A user's programs have most of their environment in common. */
static void learn_process(List *list, const Crash *crash)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new_null_terminated(1, NULL, true);
    for (char **variable = crash->environment; variable && *variable; variable++)
        if (g_hash_table_add(list->learnt, g_strdup(*variable)))
            g_ptr_array_add(fresh, *variable);
    redactor_learn_process(list->redactor, (const char *const *)fresh->pdata,
                           (const char *const *)crash->arguments);
}

static json_t *describe(List *list, const Sighting *sighting, const char *signature)
{
    const Crash *crash = sighting->crash;
    const char *reason = NULL;

    json_t *row = json_object();
    json_set_text(row, "program", sighting->identity->label);
    json_set_text(row, "executable", crash->executable);
    json_set_int(row, "count", 0);
    json_take_text(row, "time", format_time(crash->time));
    json_take_text(row, "signal", format_signal(crash->signal));
    json_set_int(row, "pid", crash->pid);
    json_set_int(row, "uid", crash->uid);
    json_set_bool(row, "announced", was_announced(list, sighting, &reason));
    json_set_text(row, "reason", reason);
    if (signature) {
        json_set_text(row, "signature", signature);
        json_take_text(row, "function", signature_place(crash));
    }
    /* Unless a package chose it, a path may hold what only its own process shows to be private. */
    bool packaged = crash->executable && g_str_has_prefix(crash->executable, "/usr/") &&
                    !sighting->identity->runtime;
    if (!packaged || crash->uid != list->journal->uid || crash->foreign)
        learn_process(list, crash);
    return row;
}

static void add_sighting(List *list, const Sighting *sighting)
{
    const Crash *crash = sighting->crash;
    g_autofree char *signature = list->by_signature ? signature_of(crash, NULL) : NULL;
    /* One person has different user IDs on different machines. */
    g_autofree char *key = g_strdup_printf("%u %s", list->journal->directory ? 0 : crash->uid,
                                           signature ? signature : sighting->identity->key);
    Group *group = g_hash_table_lookup(list->groups, key);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){.hosts = json_object(), .first = G_MAXINT64};
        g_hash_table_insert(list->groups, g_steal_pointer(&key), group);
    }
    /* Within one machine the journal's order holds even where its clock was set back. */
    if (!group->row || (list->journal->directory && crash->logged > group->latest)) {
        json_decref(group->row);
        group->row = describe(list, sighting, signature);
        group->latest = crash->logged;
    }
    group->count++;
    group->first = MIN(group->first, MIN(sighting->logged, crash->time));
    if (list->journal->directory)
        json_object_set_new_nocheck(group->hosts, crash->hostname ? crash->hostname : "unknown",
                                    json_null());
}

static int latest_first(const void *a, const void *b)
{
    const Group *left = a;
    const Group *right = b;
    return (left->latest < right->latest) - (left->latest > right->latest);
}

static int alphabetically(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static json_t *sorted_keys(json_t *object)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_null_terminated(1, NULL, true);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        g_ptr_array_add(keys, (char *)json_object_iter_key(at));
    g_ptr_array_sort(keys, alphabetically);
    return json_from_strv((const char *const *)keys->pdata);
}

static json_t *rows_of(const List *list)
{
    json_t *rows = json_array();
    g_autoptr(GList) groups = g_list_sort(g_hash_table_get_values(list->groups), latest_first);
    for (const GList *link = groups; link; link = link->next) {
        const Group *group = link->data;
        json_set_int(group->row, "count", group->count);
        json_take_text(group->row, "first_seen", format_time(group->first));
        if (list->journal->directory)
            json_object_set_new(group->row, "hosts", sorted_keys(group->hosts));
        json_array_append(rows, group->row);
    }
    return rows;
}

SafeDoc *crash_list_build(const CrashListRequest *request, const Settings *settings, GError **error)
{
    WalkScope scope = {.all_boots = request->all_boots || request->since || request->directory,
                       .stacks = request->by_signature || request->directory};
    if (request->since && !since_parse(request->since, g_get_real_time(), &scope.since, error))
        return NULL;
    g_autoptr(Redactor) redactor = redactor_new(settings, error);
    g_autoptr(Journal) journal = redactor ? journal_open(request->directory, error) : NULL;
    if (!journal)
        return NULL;

    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, group_free);
    g_autoptr(GHashTable) ledgers =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, drop_ledger);
    g_autoptr(GHashTable) learnt = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    List list = {journal, redactor, scope.stacks, groups, ledgers, learnt};
    g_autoptr(Walk) walk = walk_new(journal, &scope);
    for (const Sighting *sighting; (sighting = walk_next(walk));)
        add_sighting(&list, sighting);

    g_autoptr(GPtrArray) doubts = access_doubts(journal);
    if (doubts->len > 0 && g_hash_table_size(groups) == 0) {
        fail(error, PULSAR_ERROR_FAILED, "cannot see crashes: %s", (char *)doubts->pdata[0]);
        return NULL;
    }
    g_ptr_array_add(doubts, NULL);

    g_autoptr(json_t) raw = json_object();
    json_object_set_new(raw, "crashes", rows_of(&list));
    json_set_text(raw, "by", scope.stacks ? "signature" : "program");
    json_set_bool(raw, "all_boots", scope.all_boots);
    json_take_text(raw, "since", format_time(request->since ? MAX(scope.since, 0) : -1));
    json_set_text(raw, "covers", "core-dumping signals only");
    json_object_set_new(raw, "gaps", json_from_strv((const char *const *)doubts->pdata));
    return redact_document(redactor, raw);
}
