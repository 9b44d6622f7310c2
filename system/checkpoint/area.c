#include "system/checkpoint/area.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

char *area_base(Area area, const Account *user)
{
    if (area == AREA_ETC)
        return g_strdup("/");
    return g_build_filename(user->home, area == AREA_BIN ? ".local" : NULL, NULL);
}

const Account *area_account(Area area, const Account *user)
{
    return area == AREA_ETC ? NULL : user;
}

static bool matches_any(const char *const *globs, const char *name)
{
    for (; *globs; globs++)
        if (fnmatch(*globs, name, 0) == 0)
            return true;
    return false;
}

static bool is_covered_root(Area area, const FTSENT *file)
{
    /* Putting these back would lose history, or lock the user out of the running session. */
    static const char *const records[] = {
        ".*history",   ".*_history*",   ".histfile",         ".lesshst",    ".viminfo",
        ".Xauthority", ".ICEauthority", ".xsession-errors*", ".zcompdump*", NULL,
    };
    const char *name = file->fts_name;
    if (area != AREA_HOME)
        return g_str_equal(name, area == AREA_ETC ? "etc" : "bin");
    if (file->fts_info == FTS_D)
        return g_str_equal(name, ".config") || g_str_equal(name, ".ssh");
    return name[0] == '.' && !matches_any(records, name);
}

/* By name as browsers and Electron spell it, so that ccache and sccache keep their settings. */
static bool is_cache(Area area, const FTSENT *file)
{
    static const char *const names[] = {"cache", "caches", "*[._-]cache", "*Cache*", NULL};
    if (area != AREA_HOME || file->fts_info != FTS_D ||
        !g_str_has_prefix(file->fts_path, "./.config/"))
        return false;
    g_autofree char *tag = g_build_filename(file->fts_accpath, "CACHEDIR.TAG", NULL);
    return matches_any(names, file->fts_name) || access(tag, F_OK) == 0;
}

static bool is_left_out(Area area, const FTSENT *file)
{
    return (file->fts_level == 1 && !is_covered_root(area, file)) || is_cache(area, file) ||
           g_str_equal(file->fts_name, AREA_TEMPORARY_NAME);
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool visit(FTS *walk, FTSENT *file, Area area, const AreaVisitor *visitor, GError **error)
{
    const char *path = file->fts_level > 0 ? file->fts_path + strlen("./") : "";
    bool failed =
        file->fts_info == FTS_DNR || file->fts_info == FTS_NS || file->fts_info == FTS_ERR;
    if (file->fts_info == FTS_DP || (file->fts_level == 0 && !failed))
        return true;
    if (file->fts_info != FTS_DNR && file->fts_level > 0 && is_left_out(area, file)) {
        (void)fts_set(walk, file, FTS_SKIP);
        return true;
    }
    if (failed && file->fts_errno != ENOENT)
        visitor->unreadable(path, file->fts_errno, visitor->data);
    return failed || S_ISSOCK(file->fts_statp->st_mode) ||
           visitor->found(&(AreaFile){path, file->fts_accpath, file->fts_statp}, visitor->data,
                          error);
}

bool area_walk(Area area, const Account *user, const AreaVisitor *visitor, GError **error)
{
    g_autoptr(Guise) guise = guise_assume(area_account(area, user), error);
    if (!guise)
        return false;
    g_autofree char *base = area_base(area, user);
    if (chdir(base) < 0) {
        if (errno != ENOENT)
            visitor->unreadable("", errno, visitor->data);
        return true;
    }

    g_autoptr(FTS) walk = fts_open((char *[]){".", NULL}, FTS_PHYSICAL, by_name);
    for (FTSENT *file = NULL; walk && (errno = 0, file = fts_read(walk));)
        if (!visit(walk, file, area, visitor, error))
            return false;
    return errno == 0 || fail_errno(error, errno, "cannot walk through %s", base);
}
