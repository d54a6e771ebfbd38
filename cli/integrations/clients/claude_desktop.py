"""Claude Desktop, which gets the MCP server alone."""

from lodemap.cli.integrations.client import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from lodemap.cli.integrations.parts import IntegrationPart, Setup


class ClaudeDesktop(Client):
    name, title, program = "claude-desktop", "Claude Desktop", ""

    def folder(self, setup: "Setup") -> "Path":
        # Windows gives the packaged application a roaming folder of its own.
        packages = setup.place("LOCALAPPDATA", "AppData/Local") / "Packages"
        return next(
            packages.glob("Claude_*/LocalCache/Roaming/Claude"), setup.application_settings() / "Claude"
        )

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        return [
            setup.json_server(self.folder(setup) / "claude_desktop_config.json", "mcpServers", setup.server())
        ]


CLIENT = ClaudeDesktop()
