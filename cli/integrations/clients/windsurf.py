"""Windsurf, which gets the MCP server alone."""

from lodemap.cli.integrations.client import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from lodemap.cli.integrations.parts import IntegrationPart, Setup


class Windsurf(Client):
    name, title, program = "windsurf", "Windsurf", "windsurf"

    def folder(self, setup: "Setup") -> "Path":
        return setup.user / ".codeium/windsurf"

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        return [setup.json_server(self.folder(setup) / "mcp_config.json", "mcpServers", setup.server())]


CLIENT = Windsurf()
