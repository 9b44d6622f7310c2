#include "agent/kinds.h"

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
    },
    {
        /* Its -m answers once and exits; a loaded command leaves the conversation open. */
        .name = "aider",
        .label = "aider",
        .ask = {"--read", "{report}", "--load", "{aider-script}"},
        .package_kind = PACKAGE_PYTHON,
        .package = "aider-chat",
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
