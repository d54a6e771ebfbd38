"""VS Code, which gets the MCP server alone."""

from lodemap.cli.integrations.client import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from lodemap.cli.integrations.parts import IntegrationPart, Setup


class VsCode(Client):
    name, title, program = "vscode", "VS Code", "code"

    def folder(self, setup: "Setup") -> "Path":
        return setup.application_settings() / "Code/User"

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        return [
            setup.json_server(self.folder(setup) / "mcp.json", "servers", {"type": "stdio"} | setup.server())
        ]


CLIENT = VsCode()
