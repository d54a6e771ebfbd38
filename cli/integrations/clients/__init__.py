"""One module for each agent or editor. Its `CLIENT` says how to install in it, and how to understand it."""

from lodemap.cli.integrations.client import Client

AGENTS = ("claude", "codex", "cursor", "dsh", "gemini", "qwen", "opencode", "copilot")
EDITORS = ("vscode", "windsurf", "zed", "claude-desktop")
"""These get the MCP server alone."""


def client_named(name: str) -> Client:
    """Imports that module alone, and without `importlib`, which a hook has no time for."""
    found: Client = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["CLIENT"]).CLIENT
    return found


def all_clients() -> list[Client]:
    return [client_named(name) for name in AGENTS + EDITORS]
