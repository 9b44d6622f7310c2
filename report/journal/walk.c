#include "report/journal/walk.h"

#include "report/journal/entry.h"

/* So few entries are read sooner than the index is searched. */
#define FEW_PROGRAMS 8

/* Crashes that are bound to have one identity, because the fields it comes from are equal. */
typedef struct {
    Crash *crash;
    Identity *identity;
    bool looked_up;
} Family;

struct Walk {
    Journal *journal;
    WalkScope scope;
    GHashTable *families; /* by those fields */
    GHashTable *members;  /* the family of a cursor */
    GHashTable *unusual;  /* cursors of crashes that their executable alone does not name */
    Family *unshared;     /* the last one, if it is not in `families` */
    Crash *last_kept;
    Sighting sighting;
};

static void family_free(void *data)
{
    Family *family = data;
    crash_free(family->crash);
    identity_free(family->identity);
    g_free(family);
}

/* Not the boot: to search its index of every line costs more than to step over old crashes. */
static void match_scope(Walk *walk)
{
    entry_match_visible(walk->journal);
    if (walk->scope.executable)
        entry_match_program(walk->journal, walk->scope.executable, walk->scope.comm);
}

Walk *walk_new(Journal *journal, const WalkScope *scope)
{
    Walk *walk = g_new0(Walk, 1);
    walk->journal = journal;
    walk->scope = *scope;
    walk->families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, family_free);
    walk->members = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    match_scope(walk);
    if (!scope->from || sd_journal_seek_cursor(journal->entries, scope->from) < 0)
        (void)sd_journal_seek_tail(journal->entries);
    return walk;
}

void walk_free(Walk *walk)
{
    g_hash_table_unref(walk->families);
    g_hash_table_unref(walk->members);
    g_clear_pointer(&walk->unusual, g_hash_table_unref);
    g_clear_pointer(&walk->unshared, family_free);
    g_free(walk);
}

/* Enters every entry that the matches allow, apart from those in @except, into @table. */
static void collect(Walk *walk, GHashTable *table, void *value, GHashTable *except)
{
    (void)sd_journal_seek_tail(walk->journal->entries);
    while (sd_journal_previous(walk->journal->entries) > 0) {
        g_autofree char *cursor = reader_cursor(walk->journal);
        if (cursor && !(except && g_hash_table_contains(except, cursor)))
            g_hash_table_insert(table, g_steal_pointer(&cursor), value);
    }
}

static GHashTable *find_unusual(Walk *walk)
{
    GHashTable *unusual = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *const fields[] = {"COREDUMP_CMDLINE", "COREDUMP_USER_UNIT"};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autoptr(GPtrArray) values = reader_values(walk->journal, fields[i]);
        for (size_t j = 0; j < values->len; j++) {
            if (!identity_is_hinted_by(values->pdata[j]))
                continue;
            sd_journal_flush_matches(walk->journal->entries);
            reader_match(walk->journal, "%s=%s", fields[i], (char *)values->pdata[j]);
            collect(walk, unusual, NULL, NULL);
        }
    }
    return unusual;
}

/* Unless @family is plain, the current entry must be one of its own. It is lost either way. */
static void look_up_members(Walk *walk, Family *family)
{
    Journal *journal = walk->journal;
    const Crash *crash = family->crash;
    bool plain = identity_is_plain(family->identity);
    g_autofree char *command_line = plain ? NULL : reader_text(journal, "COREDUMP_CMDLINE");
    family->looked_up = true;
    if (!plain && !command_line)
        return;
    if (plain && !walk->unusual)
        walk->unusual = find_unusual(walk);

    sd_journal_flush_matches(journal->entries);
    reader_match(journal, "COREDUMP_EXE=%s", crash->executable);
    entry_match_believable(journal, crash->uid);
    if (!plain) {
        reader_match(journal, "COREDUMP_CMDLINE=%s", command_line);
        if (crash->directory)
            reader_match(journal, "COREDUMP_CWD=%s", crash->directory);
        if (crash->cgroup)
            reader_match(journal, "COREDUMP_CGROUP=%s", crash->cgroup);
    }
    collect(walk, walk->members, family, plain ? walk->unusual : NULL);
}

static void look_up_if_plain(G_GNUC_UNUSED void *key, void *family, void *walk)
{
    if (!((Family *)family)->looked_up && identity_is_plain(((Family *)family)->identity))
        look_up_members(walk, family);
}

static void return_to(Walk *walk, const char *cursor)
{
    match_scope(walk);
    (void)sd_journal_seek_cursor(walk->journal->entries, cursor);
    (void)reader_step_back(walk->journal);
}

static char *family_key(const Family *family)
{
    const Crash *crash = family->crash;
    if (identity_is_plain(family->identity))
        return g_strdup_printf("%u %s", crash->uid, crash->executable);
    g_autofree char *arguments = crash->arguments ? g_strjoinv(" ", crash->arguments) : NULL;
    return g_strdup_printf("%u %s %s %s", crash->uid, family->identity->key,
                           crash->cgroup ? crash->cgroup : "", arguments ? arguments : "");
}

static const Family *read_family(Walk *walk)
{
    Crash *crash = entry_read(walk->journal, walk->scope.stacks ? ENTRY_STACK : ENTRY_BRIEF);
    if (!crash)
        return NULL;
    Family *family = g_new0(Family, 1);
    family->crash = crash;
    family->identity = identity_of(crash);
    g_clear_pointer(&walk->unshared, family_free);
    walk->unshared = family;
    if (walk->scope.stacks || !crash->executable || !crash->cursor)
        return family;

    g_autofree char *key = family_key(family);
    Family *known = g_hash_table_lookup(walk->families, key);
    if (!known) {
        /* Environments are large, and only a program's first sighting needs its own. */
        if (walk->last_kept)
            g_clear_pointer(&walk->last_kept->environment, g_strfreev);
        walk->last_kept = crash;
        g_hash_table_insert(walk->families, g_steal_pointer(&key),
                            g_steal_pointer(&walk->unshared));
        unsigned programs = g_hash_table_size(walk->families);
        if (programs < FEW_PROGRAMS)
            return family;
        if (programs == FEW_PROGRAMS)
            g_hash_table_foreach(walk->families, look_up_if_plain, walk);
        else
            look_up_if_plain(NULL, family, walk);
    } else if (!known->looked_up) {
        look_up_members(walk, known);
    }
    return_to(walk, crash->cursor);
    return family;
}

const Sighting *walk_next(Walk *walk)
{
    while (reader_step_back(walk->journal)) {
        /* Not the end: with several machines, or a clock set back, times are out of order. */
        int64_t logged = reader_time(walk->journal);
        if (logged < walk->scope.since || (walk->scope.before && logged >= walk->scope.before) ||
            (!walk->scope.all_boots && !reader_is_from_boot(walk->journal, walk->journal->boot_id)))
            continue;

        g_autofree char *cursor = reader_cursor(walk->journal);
        const Family *family = cursor ? g_hash_table_lookup(walk->members, cursor) : NULL;
        if (!family)
            family = read_family(walk);
        if (family) {
            walk->sighting = (Sighting){family->crash, family->identity, logged};
            return &walk->sighting;
        }
    }
    return NULL;
}
