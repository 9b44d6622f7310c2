#include <unistd.h>

#include "agent/sandbox/bubblewrap.h"
#include "agent/sandbox/network.h"
#include "agent/sandbox/session.h"
#include "agent/sandbox/view.h"

/* Builds one with no project in it, and runs nothing there. */
static bool try_sandbox(const Project *project, const Policy *policy, GError **error)
{
    g_autoptr(Sandbox) sandbox = sandbox_new(project, policy, NULL, NULL);
    view_add_system(sandbox);
    Bubblewrap *bubblewrap = bubblewrap_start(sandbox, (char *[]){"true", NULL}, "/", error);
    if (!bubblewrap)
        return false;
    bool connected = policy->value[POLICY_NETWORK] == NETWORK_OFF ||
                     network_connect(sandbox, bubblewrap->command, error);
    bubblewrap_finish(bubblewrap);
    return connected;
}

static json_t *check_sandbox(G_GNUC_UNUSED const Settings *settings)
{
    if (g_getenv(SANDBOX_VARIABLE))
        return check_result(CHECK_SKIP, NULL, "this is the inside of a sandbox");

    g_autoptr(GError) error = NULL;
    g_autoptr(Project) project = project_find(NULL, &error);
    g_autoptr(Policy) policy = project ? policy_load(project, &error) : NULL;
    if (!policy)
        return check_result(CHECK_FAIL, error->message, "the sandbox's settings cannot be read");
    if (!policy_confines(policy))
        return check_result(CHECK_SKIP, NULL,
                            "the sandbox is off; 'pulsar agent sandbox on' confines agents");
    if (!try_sandbox(project, policy, &error))
        return check_result(CHECK_FAIL, error->message,
                            "the sandbox cannot start, so no agent will");
    return check_result(CHECK_OK, NULL, "the sandbox starts: %s, network %s",
                        policy_word(policy, POLICY_MODE), policy_word(policy, POLICY_NETWORK));
}

const Check sandbox_checks[] = {
    {"sandbox", check_sandbox},
    {0},
};
