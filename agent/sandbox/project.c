#include "agent/sandbox/project.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"

#define GIT_FILE_PREFIX "gitdir: "

/* The path that git keeps in the file @name of @folder, after @prefix. */
static char *read_pointer(const char *folder, const char *name, const char *prefix)
{
    g_autofree char *file = g_build_filename(folder, name, NULL);
    g_autofree char *text = file_read(file, PATH_MAX, NULL, NULL);
    if (!text || !g_str_has_prefix(text, prefix))
        return NULL;
    g_autofree char *path = g_canonicalize_filename(g_strchomp(text + strlen(prefix)), folder);
    return path_resolve(path);
}

char *project_git_dir_of(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, ".git", NULL);
    struct stat status;
    if (lstat(path, &status) < 0)
        return NULL;
    char *named = read_pointer(folder, ".git", GIT_FILE_PREFIX);
    return named ? named : path_resolve(path);
}

Project *project_find(const char *folder, GError **error)
{
    g_autofree char *start = realpath(folder ? folder : ".", NULL);
    if (!start) {
        fail_errno(error, errno, "cannot find %s", folder ? folder : "the current folder");
        return NULL;
    }

    /* A repository of dotfiles does not make the whole home folder one project. */
    g_autofree char *home = path_resolve(g_get_home_dir());
    g_autofree char *top = g_strdup(start);
    Project *project = g_new0(Project, 1);
    while (*top && !path_is_within(home, top) && !g_str_equal(top, "/tmp") &&
           !(project->git_dir = project_git_dir_of(top)))
        *strrchr(top, '/') = '\0';
    project->root = g_strdup(project->git_dir ? top : start);

    g_autofree char *name = g_path_get_basename(project->root);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, project->root, -1);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    project->id = g_strdup_printf("%.40s-%.24s", name, hash);
    g_autofree char *projects = paths_state("projects");
    project->state = g_build_filename(projects, project->id, NULL);
    return project;
}

void project_free(Project *project)
{
    g_free(project->root);
    g_free(project->git_dir);
    g_free(project->id);
    g_free(project->state);
    g_free(project);
}

bool project_check(const Project *project, GError **error)
{
    g_autoptr(GError) reason = NULL;
    if (!path_check_showable(project->root, &reason))
        return fail(error, PULSAR_ERROR_DENIED, "a sandbox in %s; change to a project's folder",
                    reason->message);
    if (!project->git_dir)
        return true;

    g_autofree char *common = read_pointer(project->git_dir, "commondir", "");
    const char *folders[] = {project->git_dir, common};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (folders[i] && !path_is_within(folders[i], project->root))
            return fail(error, PULSAR_ERROR_DENIED,
                        "the git directory of %s lies outside it, in %s, so commits would write "
                        "outside the sandbox; start in the main checkout, or in a clone",
                        project->root, folders[i]);
    return true;
}
