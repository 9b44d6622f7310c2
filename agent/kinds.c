#include "agent/kinds.h"

/* For agents that work with any maker's models. */
#define PROVIDER_VARIABLES                                                                         \
    "ANTHROPIC_API_KEY", "OPENAI_API_*", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",         \
        "OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY", "XAI_API_KEY"

const AgentKind agent_kinds[] = {
    {
        /* "@" attaches the file. Its --add-dir would ask, at every crash, for leave to edit and
         * run things in the report's folder. */
        .name = "claude",
        .label = "Claude Code",
        .ask = {"@{report} {prompt}"},
        .package = "@anthropic-ai/claude-code",
        .home = {"CLAUDE_CONFIG_DIR", "", ".claude"},
        .guide = "rules/pulsar.md",
        .skills = "skills",
        .mcp_form = MCP_FORM_CLAUDE,
        .mcp_place = {"CLAUDE_CONFIG_DIR", "", ""},
        .mcp_files = {".claude.json"},
        .settings = {"settings.json", "keybindings.json"},
        .extensions = {"CLAUDE.md", "rules", "plugins", "hooks", "commands", "agents",
                       "output-styles"},
        .logins = {".credentials.json"},
        .own_variables = (const char *const[]){"ANTHROPIC_*", "CLAUDE_CODE_*", NULL},
    },
    {
        /* It reads anywhere, and its --add-dir would grant writing. */
        .name = "codex",
        .label = "Codex",
        .ask = {"{prompt}"},
        .package = "@openai/codex",
        .home = {"CODEX_HOME", "", ".codex"},
        .guide = "AGENTS.md",
        .skills = "skills",
        .other_skills = {".agents/skills"},
        .mcp_form = MCP_FORM_CODEX,
        .mcp_files = {"config.toml"},
        .settings = {"hooks.json"},
        .extensions = {"AGENTS.override.md", "plugins", "hooks", "prompts", "rules"},
        .logins = {"auth.json"},
        .own_variables = (const char *const[]){"OPENAI_*", "CODEX_API_KEY", NULL},
    },
    {
        .name = "gemini",
        .label = "Gemini CLI",
        .ask = {"-i", "{prompt}"},
        .read_option = "--include-directories",
        .package = "@google/gemini-cli",
        .home = {"GEMINI_CLI_HOME", ".gemini", ".gemini"},
        .guide = "GEMINI.md",
        .skills = "skills",
        .other_skills = {".agents/skills"},
        .mcp_form = MCP_FORM_GEMINI,
        .mcp_files = {"settings.json"},
        .settings = {"trustedFolders.json"},
        .extensions = {"extensions", "hooks", "commands", "policies"},
        .logins = {"oauth_creds.json", "gemini-credentials.json", "google_accounts.json"},
        .own_variables = (const char *const[]){"GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_API_KEY",
                                               "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION",
                                               "GOOGLE_GENAI_*", NULL},
    },
    {
        .name = "opencode",
        .label = "opencode",
        .ask = {"--prompt", "{prompt}"},
        .package = "opencode-ai",
        .home = {"XDG_CONFIG_HOME", "opencode", ".config/opencode"},
        .guide = "AGENTS.md",
        .guide_hides = ".claude/CLAUDE.md",
        .skills = "skills",
        .other_skills = {".agents/skills", ".claude/skills"},
        .mcp_form = MCP_FORM_OPENCODE,
        .mcp_files = {"config.json", "opencode.jsonc", "opencode.json"},
        .settings = {"tui.json"},
        .extensions = {"plugin", "plugins", "command", "commands", "agent", "agents", "tools",
                       "themes"},
        .logins = {"auth.json"},
        .login_place = {"XDG_DATA_HOME", "opencode", ".local/share/opencode"},
        .own_variables = (const char *const[]){"OPENCODE_API_KEY", PROVIDER_VARIABLES, NULL},
    },
    {
        /* Its -m answers once and exits; a loaded command leaves the conversation open. */
        .name = "aider",
        .label = "aider",
        .ask = {"--read", "{report}", "--load", "{aider-script}"},
        .package_kind = PACKAGE_PYTHON,
        .package = "aider-chat",
        .settings = {".aider.conf.yml", ".aider.model.settings.yml", ".aider/oauth-keys.env"},
        .home = {"HOME", "", ""},
        .own_variables = (const char *const[]){"AIDER_*", PROVIDER_VARIABLES, NULL},
    },
    {0},
};

char *agent_place_path(const AgentPlace *place, const char *name)
{
    const char *chosen = g_getenv(place->variable);
    if (chosen && g_path_is_absolute(chosen))
        return g_build_filename(chosen, place->inside, name, NULL);
    return g_build_filename(g_get_home_dir(), place->usual, name, NULL);
}
