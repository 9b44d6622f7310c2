#include "system/checkpoint/home.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/paths.h"
#include "system/checkpoint/area.h"

#define MEGABYTE 1000000

/* More than this behind one link is a program or data. */
#define LINKED_MOST_MB 16

typedef struct {
    char *home; /* this and the next are free of links */
    char *bin;
    Area area;
    int64_t room;
    GPtrArray *targets; /* from the home */
    GHashTable *places; /* those that a link puts in the place of ~/.config or the like */
    GPtrArray *skipped;
} Survey;

static void survey_clear(Survey *survey)
{
    g_free(survey->home);
    g_free(survey->bin);
    g_hash_table_unref(survey->places);
    g_ptr_array_unref(survey->targets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

static char *resolve(const Account *user, Area area)
{
    g_autoptr(Guise) guise = guise_assume(user, NULL);
    g_autofree char *base = area_base(area, user);
    char *real = guise ? realpath(base, NULL) : NULL;
    return real ? real : g_steal_pointer(&base);
}

/* A folder right in the home is Documents or the like, as Wine links to. */
static bool is_worth_saving(const char *path, bool is_folder, bool is_top)
{
    if (path_is_within(path, ".config") || path_is_within(path, ".ssh") ||
        path_is_within(path, ".cache"))
        return false;
    return strchr(path, '/') || (is_folder ? is_top : path[0] != '.');
}

static void note_link(Survey *survey, const AreaFile *link)
{
    g_autofree char *target = realpath(link->access, NULL);
    struct stat status;
    if (!target || stat(target, &status) < 0)
        return;
    bool is_folder = S_ISDIR(status.st_mode);
    bool is_top = !strchr(link->path, '/');
    if ((!is_folder && !S_ISREG(status.st_mode)) ||
        !area_covers(survey->area, link->path, is_folder))
        return;

    if (!path_is_within(target, survey->home) || target[strlen(survey->home)] != '/') {
        /* Links further down lead out all the time: to units, themes and runtime folders. */
        if (is_top && faccessat(AT_FDCWD, target, W_OK, AT_EACCESS) == 0)
            g_ptr_array_add(
                survey->skipped,
                g_strdup_printf("%s: not inside the home, so only the link to it is saved",
                                target));
        return;
    }
    const char *path = target + strlen(survey->home) + 1;
    if (path_is_within(target, survey->bin) || path_is_within(survey->bin, target) ||
        !is_worth_saving(path, is_folder, is_top))
        return;
    g_ptr_array_add(survey->targets, g_strdup(path));
    if (is_top && is_folder)
        g_hash_table_add(survey->places, g_strdup(path));
}

static bool count(const AreaFile *file, void *data, G_GNUC_UNUSED GError **error)
{
    Survey *survey = data;
    if (S_ISLNK(file->status->st_mode) && survey->area != AREA_LINKED)
        note_link(survey, file);
    survey->room -= S_ISREG(file->status->st_mode) ? file->status->st_size : 0;
    return survey->room >= 0;
}

static void pass_over(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED int number,
                      G_GNUC_UNUSED void *data)
{
}

/* Any other failure comes again, with its message, when the files are saved. */
static bool fits(Survey *survey, Area area, const Account *user, char **linked)
{
    survey->area = area;
    (void)area_walk(area, user, linked, &(AreaVisitor){count, pass_over, survey}, NULL);
    return survey->room >= 0;
}

/* What is in a folder comes right after it. */
static int by_folder(const void *left, const void *right)
{
    g_autofree char *one = g_strconcat(*(char *const *)left, "/", NULL);
    g_autofree char *other = g_strconcat(*(char *const *)right, "/", NULL);
    return strcmp(one, other);
}

char **home_survey(const Account *user, GPtrArray *skipped)
{
    g_autofree char *local = resolve(user, AREA_BIN);
    g_auto(Survey) survey = {
        .home = resolve(user, AREA_HOME),
        .bin = g_build_filename(local, "bin", NULL),
        .room = (int64_t)HOME_MOST_MB * MEGABYTE,
        .targets = g_ptr_array_new_with_free_func(g_free),
        .places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .skipped = skipped,
    };
    if (!fits(&survey, AREA_HOME, user, NULL) || !fits(&survey, AREA_BIN, user, NULL))
        return NULL;

    g_ptr_array_sort(survey.targets, by_folder);
    g_autoptr(GStrvBuilder) linked = g_strv_builder_new();
    const char *last = NULL;
    for (size_t i = 0; i < survey.targets->len; i++) {
        char *path = survey.targets->pdata[i];
        if (last && path_is_within(path, last))
            continue;
        int64_t room = survey.room;
        int64_t most = g_hash_table_contains(survey.places, path)
                           ? room
                           : MIN(room, (int64_t)LINKED_MOST_MB * MEGABYTE);
        survey.room = most;
        if (fits(&survey, AREA_LINKED, user, (char *[]){path, NULL})) {
            room -= most - survey.room;
            g_strv_builder_add(linked, path);
            last = path;
        } else {
            g_ptr_array_add(skipped,
                            g_strdup_printf("%s/%s: over %d MB, so only the link to it is saved",
                                            user->home, path, (int)(most / MEGABYTE)));
        }
        survey.room = room;
    }
    return g_strv_builder_end(linked);
}
