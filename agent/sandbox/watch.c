#include "agent/sandbox/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/sandbox/survey.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"

/* In a project's state folder. The folder's own lock is held while the marks are used; each live
 * session holds a shared lock on the second file. */
#define MARKS_FILE "marks"
#define LIVE_FILE "sessions"

struct Watch {
    char *file;
    Fd live; /* -1 where the project is read-only */
    const Sandbox *sandbox;
};

static Fd open_live(const char *state, GError **error)
{
    g_autofree char *path = g_build_filename(state, LIVE_FILE, NULL);
    Fd fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        fail_errno(error, errno, "cannot open %s", path);
    return fd;
}

static bool is_alone(Fd live)
{
    return flock(live, LOCK_EX | LOCK_NB) == 0;
}

static bool recover(const char *state, const char *folder, SandboxSay say, GError **error)
{
    g_autofree char *file = g_build_filename(state, MARKS_FILE, NULL);
    if (access(file, F_OK) < 0)
        return true;
    g_auto(Fd) lock = file_lock(file, error);
    g_auto(Fd) live = lock < 0 ? -1 : open_live(state, error);
    if (live < 0)
        return false;

    /* Damaged marks stop their own project, in watch_begin(). */
    g_autoptr(Marks) marks = marks_load(file, NULL);
    bool is_here = marks && path_is_within(folder, marks_root(marks));
    bool killed = is_alone(live);
    if (!marks || (!killed && !is_here))
        return true;
    char *const writable[] = {(char *)marks_root(marks), NULL};
    if (!marks_sweep(marks, state, writable, say, is_here ? error : NULL))
        return !is_here;
    if (killed)
        (void)unlink(file);
    return true;
}

bool watch_recover(const char *folder, SandboxSay say, GError **error)
{
    g_autofree char *projects = paths_state("projects");
    g_autoptr(GDir) listing = g_dir_open(projects, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *state = g_build_filename(projects, name, NULL);
        if (!recover(state, folder, say, error))
            return false;
    }
    return true;
}

static bool record(const Marks *marks, const char *file, GError **error)
{
    if (access(file, F_OK) < 0)
        return marks_save(marks, file, error);
    g_autoptr(Marks) shared = marks_load(file, error);
    if (!shared)
        return false;
    marks_merge(shared, marks);
    return marks_save(shared, file, error);
}

Watch *watch_begin(Sandbox *sandbox, const char *folder, GError **error)
{
    g_autofree char *file = g_build_filename(sandbox->project->state, MARKS_FILE, NULL);
    g_auto(Fd) lock = file_lock(file, error);
    g_autoptr(Marks) marks = lock < 0 ? NULL : survey_project(sandbox, folder, error);
    if (!marks)
        return NULL;

    g_auto(Fd) live = -1;
    if (sandbox->policy->value[POLICY_MODE] != SANDBOX_READ_ONLY) {
        live = open_live(sandbox->project->state, error);
        if (live < 0 || (flock(live, LOCK_SH) < 0 && !fail_errno(error, errno, "cannot lock")) ||
            !record(marks, file, error))
            return NULL;
    }
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){g_steal_pointer(&file), g_steal_fd(&live), sandbox};
    return watch;
}

bool watch_end(Watch *watch, GError **error)
{
    g_autofree Watch *owned = watch;
    g_autofree char *file = owned->file;
    if (owned->live < 0)
        return true;

    g_auto(Fd) lock = file_lock(file, error);
    g_auto(Fd) live = owned->live;
    g_autoptr(Marks) marks = lock < 0 ? NULL : marks_load(file, error);
    const Sandbox *sandbox = owned->sandbox;
    bool swept = marks && marks_sweep(marks, sandbox->project->state, sandbox->writable,
                                      sandbox->say, error);
    if (swept && is_alone(live))
        (void)unlink(file);
    (void)flock(live, LOCK_UN); /* a child that a part has forked may still hold it */
    return swept;
}
