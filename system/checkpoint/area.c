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

static bool is_covered_root(Area area, const char *name, bool is_folder)
{
    /* Putting these back would lose history, or lock the user out of the running session. */
    static const char *const records[] = {
        ".*history",   ".*_history*",   ".histfile",         ".lesshst",    ".viminfo",
        ".Xauthority", ".ICEauthority", ".xsession-errors*", ".zcompdump*", NULL,
    };
    if (area != AREA_HOME)
        return g_str_equal(name, area == AREA_ETC ? "etc" : "bin");
    if (is_folder)
        return g_str_equal(name, ".config") || g_str_equal(name, ".ssh");
    return name[0] == '.' && !matches_any(records, name);
}

static bool may_be_cache(Area area, const char *path, bool is_folder)
{
    return is_folder &&
           (area == AREA_LINKED || (area == AREA_HOME && g_str_has_prefix(path, ".config/")));
}

bool area_covers(Area area, const char *path, bool is_folder)
{
    /* As browsers and Electron spell it, so that ccache and sccache keep their settings. */
    static const char *const caches[] = {"cache", "caches", "*[._-]cache", "*Cache*", NULL};
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!slash && area != AREA_LINKED)
        return is_covered_root(area, name, is_folder) && !g_str_equal(name, AREA_TEMPORARY_NAME);
    /* A dotfiles repository keeps its history. */
    if (g_str_equal(name, AREA_TEMPORARY_NAME) ||
        (area == AREA_LINKED && g_str_equal(name, ".git")))
        return false;
    return !may_be_cache(area, path, is_folder) || !matches_any(caches, name);
}

static bool is_left_out(Area area, const char *path, const FTSENT *file)
{
    bool is_folder = file->fts_info == FTS_D;
    g_autofree char *tag = may_be_cache(area, path, is_folder)
                               ? g_build_filename(file->fts_accpath, "CACHEDIR.TAG", NULL)
                               : NULL;
    return !area_covers(area, path, is_folder) || (tag && lstat(tag, &(struct stat){0}) == 0);
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static bool visit(FTS *walk, FTSENT *file, Area area, const AreaVisitor *visitor, GError **error)
{
    const char *path = file->fts_path + MIN(file->fts_pathlen, strlen("./"));
    /* A folder comes a second time, with an error if it could not be listed or entered. */
    bool is_again =
        file->fts_info == FTS_DP || file->fts_info == FTS_DNR || file->fts_info == FTS_ERR;
    if (*path && !is_again && is_left_out(area, path, file)) {
        (void)fts_set(walk, file, FTS_SKIP);
        return true;
    }
    if (file->fts_errno && file->fts_errno != ENOENT && file->fts_errno != ENOTDIR)
        visitor->unreadable(path, file->fts_errno, visitor->data);
    return !*path || is_again || file->fts_errno || S_ISSOCK(file->fts_statp->st_mode) ||
           visitor->found(&(AreaFile){path, file->fts_accpath, file->fts_statp}, visitor->data,
                          error);
}

static char **list_roots(Area area, char **linked)
{
    g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
    if (area != AREA_LINKED)
        g_strv_builder_add(roots, ".");
    for (char **path = linked; area == AREA_LINKED && *path; path++) {
        g_autofree char *root = g_strconcat("./", *path, NULL);
        g_strv_builder_add(roots, root);
    }
    return g_strv_builder_end(roots);
}

bool area_walk(Area area, const Account *user, char **linked, const AreaVisitor *visitor,
               GError **error)
{
    g_auto(GStrv) roots = list_roots(area, linked);
    if (!*roots)
        return true;
    g_autoptr(Guise) guise = guise_assume(area_account(area, user), error);
    if (!guise)
        return false;
    g_autofree char *base = area_base(area, user);
    if (chdir(base) < 0) {
        if (errno != ENOENT)
            visitor->unreadable("", errno, visitor->data);
        return true;
    }

    g_autoptr(FTS) walk = fts_open(roots, FTS_PHYSICAL, by_name);
    for (FTSENT *file = NULL; walk && (errno = 0, file = fts_read(walk));)
        if (!visit(walk, file, area, visitor, error))
            return false;
    return errno == 0 || fail_errno(error, errno, "cannot walk through %s", base);
}
