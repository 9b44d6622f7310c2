#include "agent/gate/approval.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/gate/store.h"
#include "base/error.h"
#include "base/paths.h"

#define FOLDER "approvals"

static const char *const suffixes[] = {
    [VERDICT_NONE] = ".waiting",
    [VERDICT_REFUSE] = ".refused",
    [VERDICT_ONCE] = ".once",
    [VERDICT_ALWAYS] = ".always",
};

static char *path_of(const json_t *shown, Verdict verdict)
{
    g_autofree char *folder = paths_state(FOLDER);
    return g_strconcat(folder, "/", json_get_text(shown, "id"), suffixes[verdict], NULL);
}

static bool is_visible(gunichar character)
{
    return character == ' ' || (g_unichar_isgraph(character) && !g_unichar_isspace(character) &&
                                !g_unichar_iszerowidth(character));
}

/* Whatever cannot be seen, or would move other text, becomes an escape; so does each of @also. */
static char *spell(const char *raw, const char *also)
{
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    GString *out = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (strchr(also, *at))
            g_string_append_printf(out, "\\%c", *at);
        else if (character == '\n')
            g_string_append(out, "\\n");
        else if (is_visible(character))
            g_string_append_unichar(out, character);
        else
            g_string_append_printf(out, character > G_MAXUINT16 ? "\\U%08x" : "\\u%04x", character);
    }
    return g_string_free(out, false);
}

char *approval_spell_command(const char *const *command)
{
    GString *line = g_string_new(NULL);
    for (const char *const *word = command; *word; word++) {
        g_autofree char *plain = spell(*word, "'");
        g_autofree char *escaped = spell(*word, "'\\");
        const char *bare = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "@%+=:,./_-";
        if (word > command)
            g_string_append_c(line, ' ');
        if (**word && !(*word)[strspn(*word, bare)])
            g_string_append(line, *word);
        else if (g_str_equal(plain, *word))
            g_string_append_printf(line, "'%s'", *word);
        else
            g_string_append_printf(line, "$'%s'", escaped);
    }
    return g_string_free(line, false);
}

Approval *approval_new(const char *const *command, const char *folder, const char *reason,
                       const char *rule, GError **error)
{
    g_autoptr(Approval) approval = g_new(Approval, 1);
    *approval = (Approval){.shown = json_object(), .file = -1};
    json_t *shown = approval->shown;
    json_take_text(shown, "id",
                   g_strdup_printf("%" G_GINT64_FORMAT "-%08x", g_get_real_time(), g_random_int()));
    json_take_text(shown, "command", approval_spell_command(command));
    json_take_text(shown, "folder", spell(folder, ""));
    json_take_text(shown, "reason", spell(reason, ""));
    if (rule)
        json_set_text(shown, "rule", rule);

    /* Held so that no reader takes the new file, not yet locked, for a killed gate's. */
    g_autofree char *parent = paths_state(FOLDER);
    g_auto(Fd) lock = gate_store_lock(parent, error);
    if (lock < 0)
        return NULL;
    g_autofree char *path = path_of(shown, VERDICT_NONE);
    g_autofree char *text = json_dumps(shown, 0);
    approval->file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (approval->file < 0 || flock(approval->file, LOCK_EX) < 0 ||
        !fd_write_all(approval->file, text, strlen(text))) {
        fail_errno(error, errno, "cannot write %s", path);
        return NULL;
    }
    return g_steal_pointer(&approval);
}

void approval_free(Approval *approval)
{
    for (size_t verdict = 0; verdict < G_N_ELEMENTS(suffixes); verdict++) {
        g_autofree char *path = path_of(approval->shown, verdict);
        (void)unlink(path);
    }
    fd_close(approval->file);
    json_decref(approval->shown);
    g_free(approval);
}

Verdict approval_verdict(const Approval *approval)
{
    for (Verdict verdict = VERDICT_REFUSE; verdict <= VERDICT_ALWAYS; verdict++) {
        g_autofree char *path = path_of(approval->shown, verdict);
        if (access(path, F_OK) == 0)
            return verdict;
    }
    return VERDICT_NONE;
}

bool approval_answer(const json_t *shown, Verdict verdict)
{
    g_autofree char *waiting = path_of(shown, VERDICT_NONE);
    g_autofree char *answered = path_of(shown, verdict);
    return rename(waiting, answered) == 0;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

json_t *approvals_waiting(void)
{
    g_autofree char *folder = paths_state(FOLDER);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    g_auto(Fd) lock = entries ? gate_store_lock(folder, NULL) : -1;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; lock >= 0 && (name = g_dir_read_name(entries));) {
        g_auto(Fd) file = openat(lock, name, O_RDONLY | O_CLOEXEC);
        if (file >= 0 && flock(file, LOCK_SH | LOCK_NB) == 0)
            (void)unlinkat(lock, name, 0); /* its gate was killed */
        else if (g_str_has_suffix(name, suffixes[VERDICT_NONE]))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_sort(names, compare_names);

    json_t *waiting = json_array();
    for (size_t i = 0; i < names->len; i++) {
        g_autoptr(json_t) shown = gate_store_read(folder, names->pdata[i], NULL);
        if (json_get_text(shown, "id"))
            json_array_append(waiting, shown);
    }
    return waiting;
}
