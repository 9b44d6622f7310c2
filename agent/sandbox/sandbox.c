#include "agent/sandbox/sandbox.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"

typedef struct {
    SandboxEnd end;
    void *data;
} Ending;

static void mount_free(void *data)
{
    Mount *mount = data;
    g_free(mount->source);
    g_free(mount);
}

static char **list_writable(const Project *project, const Policy *policy)
{
    g_autoptr(GStrvBuilder) folders = g_strv_builder_new();
    if (path_check_showable(project->root, NULL)) /* `doctor` runs anywhere */
        g_strv_builder_add(folders, project->root);
    for (size_t i = 0; i < policy->paths->len; i++) {
        const PolicyGrant *grant = policy->paths->pdata[i];
        g_autofree char *real = grant->writable ? path_resolve(grant->name) : NULL;
        if (real)
            g_strv_builder_add(folders, real);
    }
    return g_strv_builder_end(folders);
}

Sandbox *sandbox_new(const Project *project, const Policy *policy, const Agent *agent,
                     SandboxSay say)
{
    Sandbox *sandbox = g_new(Sandbox, 1);
    *sandbox = (Sandbox){
        .project = project,
        .policy = policy,
        .agent = agent,
        .say = say,
        .home = path_resolve(g_get_home_dir()),
        .writable = list_writable(project, policy),
        .mounts = path_tree_new(mount_free),
        .git_config = g_string_new(NULL),
        .git_files = g_ptr_array_new_with_free_func(g_free),
        .environment = g_new0(char *, 1),
        .endings = g_array_new(false, false, sizeof(Ending)),
    };
    return sandbox;
}

static void remove_scratch(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        (void)unlink(path);
    }
    (void)rmdir(folder);
}

void sandbox_free(Sandbox *sandbox)
{
    for (size_t i = sandbox->endings->len; i-- > 0;) {
        const Ending *ending = &g_array_index(sandbox->endings, Ending, i);
        ending->end(sandbox, ending->data);
    }
    if (sandbox->scratch)
        remove_scratch(sandbox->scratch);
    g_free(sandbox->scratch);
    g_array_unref(sandbox->endings);
    g_strfreev(sandbox->environment);
    g_tree_unref(sandbox->mounts);
    g_string_free(sandbox->git_config, true);
    g_ptr_array_unref(sandbox->git_files);
    g_strfreev(sandbox->writable);
    g_free(sandbox->home);
    g_free(sandbox);
}

void sandbox_mount(Sandbox *sandbox, MountKind kind, const char *source, const char *inside)
{
    /* Inside, as on ostree systems, $HOME may be a link to the real folder. */
    g_autofree char *path = g_canonicalize_filename(inside, "/");
    g_autofree char *home = g_canonicalize_filename(g_get_home_dir(), "/");
    bool through_link = path_is_within(path, home) && !g_str_equal(path, home);

    Mount *mount = g_new(Mount, 1);
    *mount = (Mount){kind, g_strdup(source)};
    g_tree_replace(sandbox->mounts,
                   through_link ? g_build_filename(sandbox->home, path + strlen(home), NULL)
                                : g_steal_pointer(&path),
                   mount);
}

void sandbox_setenv(Sandbox *sandbox, const char *name, const char *value)
{
    sandbox->environment = g_environ_setenv(sandbox->environment, name, value, true);
}

void sandbox_forward_port(Sandbox *sandbox, uint16_t port)
{
    sandbox->port = port;
}

const char *sandbox_scratch(Sandbox *sandbox, GError **error)
{
    if (sandbox->scratch)
        return sandbox->scratch;

    /* A container or a cron job has no runtime folder. */
    g_autofree char *runtime = paths_runtime(NULL);
    g_autofree char *folder =
        g_build_filename(runtime ? runtime : "/tmp", "pulsar-sandbox-XXXXXX", NULL);
    if (!g_mkdtemp(folder)) {
        fail_errno(error, errno, "cannot create %s", folder);
        return NULL;
    }
    sandbox->scratch = g_steal_pointer(&folder);
    return sandbox->scratch;
}

void sandbox_at_end(Sandbox *sandbox, SandboxEnd end, void *data)
{
    g_array_append_vals(sandbox->endings, &(Ending){end, data}, 1);
}
