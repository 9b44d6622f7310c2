#include "agent/add/connect.h"

#include <sys/stat.h>

#include "agent/add/registration.h"
#include "agent/add/toolbox.h"
#include "agent/guide.h"
#include "base/error.h"
#include "base/paths.h"

typedef struct {
    const AgentKind *kind;
    bool in_toolbox;
    Receipt *receipt;
    Say say;
} Connection;

static bool is_taken(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool links_to(const char *path, const char *target)
{
    g_autofree char *found = g_file_read_link(path, NULL);
    return g_strcmp0(found, target) == 0;
}

/* The first of @rivals, named from the home folder, that is the user's own. */
static char *find_rival(const char *const *rivals, const char *name, const char *target)
{
    for (; *rivals; rivals++) {
        g_autofree char *path = g_build_filename(g_get_home_dir(), *rivals, name, NULL);
        if (is_taken(path) && !links_to(path, target))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* @rival is a file of the user's that the agent would no longer read, or NULL. */
static bool link_shipped(const Connection *connection, const char *what, const char *path,
                         const char *target, const char *rival, GError **error)
{
    if (links_to(path, target)) {
        connection->say("Skipped %s: %s is linked already", what, path);
        return true;
    }
    /* An earlier link of ours is out of date if Pulsar has moved. */
    if (!receipt_undo(connection->receipt, path, error))
        return false;

    g_autoptr(json_t) item = receipt_item("link", path, "target", target);
    if (is_taken(path))
        connection->say("Skipped %s: %s is yours", what, path);
    else if (rival)
        connection->say("Skipped %s: it would hide your %s", what, rival);
    else if (receipt_make(connection->receipt, item, error))
        connection->say("Linked %s as %s", what, path);
    else
        return false;
    return true;
}

static char *seen_by_agent(const Connection *connection, const char *path)
{
    return connection->in_toolbox ? toolbox_view_of(path) : g_strdup(path);
}

static bool link_guide(const Connection *connection, GError **error)
{
    const AgentKind *kind = connection->kind;
    g_autofree char *shipped = paths_data(GUIDE_FILE);
    g_autofree char *target = seen_by_agent(connection, shipped);
    g_autofree char *path = agent_place_path(&kind->home, kind->guide);
    g_autofree char *rival = find_rival((const char *[]){kind->guide_hides, NULL}, NULL, target);
    return link_shipped(connection, "the guide", path, target, rival, error);
}

static bool link_skills(const Connection *connection, GError **error)
{
    const AgentKind *kind = connection->kind;
    g_autofree char *shipped = paths_data(GUIDE_SKILLS);
    g_autofree char *targets = seen_by_agent(connection, shipped);
    g_autofree char *folder = agent_place_path(&kind->home, kind->skills);
    g_autoptr(GDir) skills = g_dir_open(shipped, 0, error);
    if (!skills)
        return false;
    for (const char *name; (name = g_dir_read_name(skills));) {
        g_autofree char *what = g_strconcat("the skill ", name, NULL);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *target = g_build_filename(targets, name, NULL);
        g_autofree char *rival = find_rival(kind->other_skills, name, target);
        if (!link_shipped(connection, what, path, target, rival, error))
            return false;
    }
    return true;
}

static bool drop_outdated_server(const Connection *connection, const char *file, GError **error)
{
    const json_t *made = receipt_find(connection->receipt, file);
    g_autoptr(json_t) wanted =
        made ? registration_plan(connection->kind, file, connection->in_toolbox) : NULL;
    return !made || json_equal(json_object_get(made, "entry"), json_object_get(wanted, "entry")) ||
           receipt_undo(connection->receipt, file, error);
}

static bool register_server(const Connection *connection, GError **error)
{
    const AgentKind *kind = connection->kind;
    const AgentPlace *place = kind->mcp_place.variable ? &kind->mcp_place : &kind->home;
    g_autofree char *chosen = NULL;
    for (const char *const *name = kind->mcp_files; *name; name++) {
        g_autofree char *file = agent_place_path(place, *name);
        g_autoptr(GError) unreadable = NULL;
        if (!drop_outdated_server(connection, file, error))
            return false;
        if (registration_exists(kind, file, &unreadable)) {
            connection->say("Skipped the MCP server: %s has one called pulsar already", file);
            return true;
        }
        if (unreadable)
            return fail(error, PULSAR_ERROR_INVALID, "%s", unreadable->message);
        if (!chosen && (is_taken(file) || !name[1]))
            chosen = g_steal_pointer(&file);
    }

    g_autoptr(json_t) item = registration_plan(kind, chosen, connection->in_toolbox);
    if (!receipt_make(connection->receipt, item, error))
        return false;
    connection->say("Registered the MCP server in %s", chosen);
    return true;
}

bool connect_agent(const Agent *agent, Receipt *receipt, Say say, GError **error)
{
    if (!agent->kind || !agent->kind->guide) {
        g_autofree char *guide = paths_data(GUIDE_FILE);
        say("Skipped the guide, skills and MCP server: Pulsar knows no place for them in %s. The "
            "guide is %s",
            agent->label, guide);
        return true;
    }
    bool in_toolbox = g_strcmp0(receipt_installation(agent->name, agent->path), "toolbox") == 0;
    const Connection connection = {agent->kind, in_toolbox, receipt, say};
    if (!link_guide(&connection, error) || !link_skills(&connection, error))
        return false;

    /* Settings that another tool generates can only be changed there, so the way is given. */
    g_autoptr(GError) cause = NULL;
    g_autofree char *pulsar = paths_program(PROGRAM_PULSAR);
    return register_server(&connection, &cause) ||
           fail(error, PULSAR_ERROR_FAILED,
                "the MCP server was not registered: %s. Mend that and try again, or add a server "
                "called pulsar that runs '%s mcp'",
                cause->message, pulsar);
}
