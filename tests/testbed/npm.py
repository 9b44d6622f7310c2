"""Real agents and the official MCP client, from their makers' packages."""

from pathlib import Path

from .places import cached
from .process import run


def _modules(name: str, *packages: str) -> Path:
    """The node_modules that holds `packages`. None of their code is run to install them."""
    def install(folder: Path) -> None:
        run("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund",
            *packages, timeout=900)
    return cached(name, install) / "node_modules"


def agents() -> Path:
    return _modules("npm-agents", "@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.4",
                    "@google/gemini-cli@0.72.0", "opencode-ai@1.19.5")


def mcp_client() -> Path:
    return _modules("npm-mcp-client", "@modelcontextprotocol/client@2.6.0")
