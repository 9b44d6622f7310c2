#pragma once

/* All that Pulsar knows of each maker's agent, in one table. */

#include <glib.h>
#include <stdbool.h>

/* Where an agent keeps the user's files: @inside the folder that @variable names, else @usual
 * under the home folder. */
typedef struct {
    const char *variable;
    const char *inside;
    const char *usual;
} AgentPlace;

typedef enum {
    PACKAGE_NPM,
    PACKAGE_PYTHON,
} PackageKind;

typedef enum {
    MCP_FORM_NONE,
    MCP_FORM_CLAUDE,
    MCP_FORM_CODEX,
    MCP_FORM_GEMINI,
    MCP_FORM_OPENCODE,
} McpForm;

typedef struct {
    const char *name; /* also its executable */
    const char *label;

    /* Arguments that start a conversation; handoff.h explains the {words}. None may relax the
     * agent's approvals. */
    const char *ask[5];
    /* The option that lets it read a folder outside its own, where it needs one. */
    const char *read_option;

    AgentPlace home;
    const char *guide;           /* in its home; NULL where it reads no such file by itself */
    const char *guide_hides;     /* under the user's home: read only while there is no guide */
    const char *skills;          /* in its home, or NULL */
    const char *other_skills[3]; /* under the user's home: folders whose skills it reads too */

    AgentPlace mcp_place;     /* if not its home */
    const char *mcp_files[4]; /* it reads them all; the first there is edited, else the last made */
    McpForm mcp_form;

    PackageKind package_kind;
    const char *package;

    /* For its sandbox. Names are in its home. */
    const char *settings[4];          /* copied in, as the MCP files are */
    const char *extensions[9];        /* mounted read-only, as the guide and skills are */
    AgentPlace login_place;           /* if not its home */
    const char *logins[4];            /* copied in and back */
    const char *const *own_variables; /* globs */
} AgentKind;

/* In order of preference, ended by an entry with no name. */
extern const AgentKind agent_kinds[];

char *agent_place_path(const AgentPlace *place, const char *name);
