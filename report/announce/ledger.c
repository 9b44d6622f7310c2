#include "report/announce/ledger.h"

#include <glib/gstdio.h>

#include "base/file.h"
#include "base/paths.h"
#include "report/announce/folders.h"

#define FOLDER "announced"
#define FILE_LIMIT ((size_t)64 * 1024 * 1024)
#define DIGEST_LENGTH 16
#define BOOTS_KEPT 200

struct Ledger {
    char *path;
    char *spare_path;
    bool moved; /* by XDG_STATE_HOME, which the user's shell may lack */
    GKeyFile *file;
    bool changed;
};

static const struct {
    const char *word; /* as stored */
    const char *reason;
} verdicts[] = {
    [VERDICT_NONE] = {"none", "not seen by the watcher"},
    [VERDICT_NOTIFIED] = {"notified", "notified"},
    [VERDICT_SUMMARISED] = {"summarised", "notified in a summary"},
    [VERDICT_IGNORED] = {"ignored", "on the ignore list"},
    [VERDICT_NO_AGENT] = {"no-agent", "no agent installed"},
    [VERDICT_PULSAR] = {"pulsar", "part of Pulsar"},
    [VERDICT_AGENT_RUN] = {"agent-run", "run by an agent"},
    [VERDICT_SELF_SIGNALLED] = {"self-signalled", "signalled itself"},
    [VERDICT_KILLED] = {"killed", "killed on purpose"},
};

static GKeyFile *read_key_file(const char *path)
{
    size_t size = 0;
    g_autofree char *text = file_read(path, FILE_LIMIT, &size, NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!text || !g_key_file_load_from_data(file, text, size, G_KEY_FILE_NONE, NULL))
        return NULL;
    return g_steal_pointer(&file);
}

Ledger *ledger_load(const char *boot_id)
{
    /* The ID may come from a gathered journal, and must not become a path. */
    g_autofree char *name = g_strcanon(g_strdup(boot_id ? boot_id : "_"), "0123456789abcdef", '_');
    g_autofree char *folder = paths_state(FOLDER);
    g_autofree char *usual_folder = folders_usual_state(FOLDER);
    g_autofree char *usual_path = g_build_filename(usual_folder, name, NULL);
    g_autofree char *runtime = paths_user_runtime();

    Ledger *ledger = g_new0(Ledger, 1);
    ledger->path = g_build_filename(folder, name, NULL);
    ledger->spare_path = g_strconcat(runtime, "/pulsar/" FOLDER "-", name, NULL);
    ledger->moved = !g_str_equal(ledger->path, usual_path);
    /* The spare is never the older of the two. */
    ledger->file = read_key_file(ledger->spare_path);
    ledger->changed = ledger->file != NULL;
    if (!ledger->file)
        ledger->file = read_key_file(ledger->path);
    if (!ledger->file && ledger->moved)
        ledger->file = read_key_file(usual_path);
    if (!ledger->file)
        ledger->file = g_key_file_new();
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_key_file_unref(ledger->file);
    g_free(ledger->path);
    g_free(ledger->spare_path);
    g_free(ledger);
}

static char *digest_of(const char *key)
{
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    digest[DIGEST_LENGTH] = '\0';
    return digest;
}

static Verdict look_up(const Ledger *ledger, const char *digest)
{
    g_autofree char *word = g_key_file_get_value(ledger->file, "programs", digest, NULL);
    for (size_t i = 0; word && i < G_N_ELEMENTS(verdicts); i++)
        if (g_str_equal(word, verdicts[i].word))
            return (Verdict)i;
    return VERDICT_NONE;
}

static bool is_announcement(Verdict verdict)
{
    return verdict == VERDICT_NOTIFIED || verdict == VERDICT_SUMMARISED;
}

static bool is_waiting(const Ledger *ledger)
{
    return g_key_file_get_boolean(ledger->file, "watcher", "waiting", NULL);
}

bool ledger_announced(const Ledger *ledger, const Identity *identity, const char **reason)
{
    g_autofree char *digest = digest_of(identity->key);
    Verdict verdict = look_up(ledger, digest);
    if (reason)
        *reason = verdict == VERDICT_NONE && is_waiting(ledger) ? "no notification server"
                                                                : verdicts[verdict].reason;
    return is_announcement(verdict);
}

static void set_value(Ledger *ledger, const char *group, const char *key, const char *value)
{
    g_autofree char *old = g_key_file_get_value(ledger->file, group, key, NULL);
    if (g_str_equal(old ? old : "", value))
        return;
    g_key_file_set_value(ledger->file, group, key, value);
    ledger->changed = true;
}

void ledger_record(Ledger *ledger, const char *key, Verdict verdict)
{
    g_autofree char *digest = digest_of(key);
    if (is_announcement(look_up(ledger, digest)))
        return;
    g_key_file_set_value(ledger->file, "programs", digest, verdicts[verdict].word);
    /* Even the same verdict: the cursor must pass this crash, or it could be judged anew. */
    ledger->changed = true;
}

void ledger_set_waiting(Ledger *ledger, bool waiting)
{
    if (waiting != is_waiting(ledger))
        set_value(ledger, "watcher", "waiting", waiting ? "true" : "false");
}

char *ledger_cursor(const Ledger *ledger)
{
    return g_key_file_get_string(ledger->file, "watcher", "cursor", NULL);
}

void ledger_set_cursor(Ledger *ledger, const char *cursor)
{
    g_key_file_set_string(ledger->file, "watcher", "cursor", cursor);
}

GArray *ledger_open_notices(const Ledger *ledger, const char *server)
{
    GArray *ids = g_array_new(false, false, sizeof(int));
    g_autofree char *stored = g_key_file_get_value(ledger->file, "open", "server", NULL);
    if (g_strcmp0(stored, server) != 0)
        return ids;
    gsize count = 0;
    g_autofree int *list = g_key_file_get_integer_list(ledger->file, "open", "ids", &count, NULL);
    return g_array_append_vals(ids, list, count);
}

void ledger_set_open_notices(Ledger *ledger, const char *server, const GArray *ids)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < ids->len; i++)
        g_string_append_printf(list, "%d;", g_array_index(ids, int, i));
    set_value(ledger, "open", "server", ids->len ? server : "");
    set_value(ledger, "open", "ids", list->str);
}

bool ledger_save(Ledger *ledger, GError **error)
{
    if (!ledger->changed)
        return true;

    g_autofree char *text = g_key_file_to_data(ledger->file, NULL, NULL);
    bool lasting = file_write(ledger->path, text, 0600, error);
    bool spared = (!lasting || ledger->moved) && file_write(ledger->spare_path, text, 0600, NULL);
    if (lasting && !spared)
        (void)g_unlink(ledger->spare_path);
    ledger->changed = !lasting && !spared;
    return lasting;
}

static time_t modified(const char *path)
{
    GStatBuf status;
    return g_lstat(path, &status) == 0 ? status.st_mtime : 0;
}

static int newest_first(const void *a, const void *b)
{
    time_t left = modified(*(char *const *)a);
    time_t right = modified(*(char *const *)b);
    return (left < right) - (left > right);
}

void ledger_prune(void)
{
    g_autofree char *folder = paths_state(FOLDER);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    if (paths->len <= BOOTS_KEPT)
        return;

    g_ptr_array_sort(paths, newest_first);
    for (unsigned i = BOOTS_KEPT; i < paths->len; i++)
        (void)g_unlink(paths->pdata[i]);
}
