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

/* @crash and the earlier crashes of its executable, from the index alone. */
static Tally tally_executable(Journal *journal, const Crash *crash)
{
    Tally tally = {1, 1, crash->time};
    entry_match_all(journal);
    reader_match(journal, "COREDUMP_EXE=%s", crash->executable);
    entry_match_believable(journal, crash->uid);
    (void)sd_journal_seek_tail(journal->entries);
    while (reader_step_back(journal))
        if (reader_time(journal) < crash->logged)
            tally_add(&tally, journal, crash, reader_time(journal));
    return tally;
}

/* @crash and the earlier crashes of its program; only those with @signature, if one is given. */
static Tally tally_program(Journal *journal, const Crash *crash, const Identity *identity,
                           const WalkScope *scope, const char *signature)
{
    Tally tally = {1, 1, crash->time};
    g_autoptr(Walk) walk = walk_new(journal, scope);
    for (const Sighting *sighting; (sighting = walk_next(walk));) {
        if (!g_str_equal(sighting->identity->key, identity->key) ||
            (!journal->directory && sighting->crash->uid != crash->uid))
            continue;
        g_autoptr(Crash) entry =
            signature && !scope->stacks ? entry_read(journal, ENTRY_STACK) : NULL;
        const Crash *earlier = scope->stacks ? sighting->crash : entry;
        g_autofree char *its_signature = signature && earlier ? signature_of(earlier, NULL) : NULL;
        if (g_strcmp0(its_signature, signature) == 0)
            tally_add(&tally, journal, crash, earlier ? earlier->time : sighting->logged);
    }
    return tally;
}

json_t *history_of(Journal *journal, const Crash *crash, int64_t *first_seen)
{
    g_autoptr(Identity) identity = identity_of(crash);
    /* A script outlasts its interpreter's version, and an AppImage is mounted anew each time. */
    WalkScope scope = {.all_boots = true,
                       .before = crash->logged,
                       .executable = identity_is_plain(identity) ? crash->executable : NULL};
    Tally tally = scope.executable && !journal->directory
                      ? tally_executable(journal, crash)
                      : tally_program(journal, crash, identity, &scope, NULL);

    g_autofree char *place = signature_place(crash);
    bool by_signature = place && tally.count <= MOST_STACKS;
    if (tally.count > 1 && tally.count <= MOST_STACKS) {
        g_autofree char *signature = place ? signature_of(crash, NULL) : NULL;
        scope.stacks = scope.executable;
        tally = tally_program(journal, crash, identity, &scope, signature);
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
