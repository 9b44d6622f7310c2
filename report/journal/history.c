#include "report/journal/history.h"

#include "base/format.h"
#include "report/journal/entry.h"
#include "report/journal/signature.h"
#include "report/journal/walk.h"

/* Each stack must be unpacked to be compared, so past this many the index alone does the count. */
#define MOST_STACKS 200

typedef struct {
    int64_t count;
    int64_t count_this_boot;
    int64_t first_seen;
} Tally;

static void tally_add(Tally *tally, Journal *journal, const Crash *crash, int64_t time)
{
    tally->count++;
    tally->count_this_boot += reader_is_from_boot(journal, crash->boot_id);
    tally->first_seen = MIN(tally->first_seen, time);
}

/* @crash and the earlier crashes of its executable or of @comm, from the index alone. */
static Tally tally_index(Journal *journal, const Crash *crash, const char *comm, int64_t most)
{
    Tally tally = {1, 1, crash->time};
    entry_match_all(journal);
    entry_match_believable(journal, crash->uid);
    entry_match_program(journal, crash->executable, comm);
    (void)sd_journal_seek_cursor(journal->entries, crash->cursor);
    while (tally.count <= most && reader_step_back(journal))
        if (reader_time(journal) < crash->logged)
            tally_add(&tally, journal, crash, reader_time(journal));
    return tally;
}

/* @crash and the earlier crashes with @signature, or without one those of its program. @namesakes
 * counts those that may share a signature, which covers the program's name and not its folder. */
static Tally tally_walk(Journal *journal, const Crash *crash, const Identity *identity,
                        const WalkScope *scope, const char *signature, int64_t *namesakes)
{
    Tally tally = {1, 1, crash->time};
    *namesakes = 1;
    g_autoptr(Walk) walk = walk_new(journal, scope);
    for (const Sighting *sighting; (sighting = walk_next(walk));) {
        if (!g_str_equal(sighting->identity->label, identity->label) ||
            (!journal->directory && sighting->crash->uid != crash->uid))
            continue;
        ++*namesakes;
        g_autoptr(Crash) entry =
            signature && !scope->stacks ? entry_read(journal, ENTRY_STACK) : NULL;
        const Crash *earlier = scope->stacks ? sighting->crash : entry;
        g_autofree char *its_signature = signature && earlier ? signature_of(earlier, NULL) : NULL;
        if (signature ? g_strcmp0(its_signature, signature) == 0
                      : g_str_equal(sighting->identity->key, identity->key))
            tally_add(&tally, journal, crash, earlier ? earlier->time : sighting->logged);
    }
    return tally;
}

json_t *history_of(Journal *journal, const Crash *crash, int64_t *first_seen)
{
    g_autoptr(Identity) identity = identity_of(crash);
    g_autofree char *place = signature_place(crash);
    /* A script outlasts its interpreter's version, and an AppImage is mounted anew each time. */
    WalkScope scope = {.all_boots = true,
                       .before = crash->logged,
                       .from = journal->directory ? NULL : crash->cursor,
                       .executable = identity_is_plain(identity) ? crash->executable : NULL,
                       .comm = place ? crash->comm : NULL};
    bool indexed = scope.executable && !journal->directory;
    int64_t namesakes = 0;
    Tally tally = indexed ? tally_index(journal, crash, scope.comm, MOST_STACKS)
                          : tally_walk(journal, crash, identity, &scope, NULL, &namesakes);
    namesakes = MAX(namesakes, tally.count);

    bool by_signature = place && namesakes <= MOST_STACKS;
    if (namesakes > 1 && namesakes <= MOST_STACKS) {
        g_autofree char *signature = place ? signature_of(crash, NULL) : NULL;
        scope.stacks = scope.executable;
        tally = tally_walk(journal, crash, identity, &scope, signature, &namesakes);
    } else if (indexed && namesakes > MOST_STACKS) {
        tally = tally_index(journal, crash, NULL, G_MAXINT64);
    }

    g_autofree char *first = format_time(tally.first_seen);
    json_t *history = json_object();
    json_set_int(history, "count", tally.count);
    json_set_int(history, "count_this_boot", tally.count_this_boot);
    json_set_text(history, "first_seen", first);
    json_set_text(history, "by", by_signature ? "signature" : "program");
    *first_seen = tally.first_seen;
    return history;
}
