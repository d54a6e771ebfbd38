"""Zed, which gets the MCP server alone."""

import sys

from lodemap.cli.integrations.client import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from lodemap.cli.integrations.parts import IntegrationPart, Setup


class Zed(Client):
    name, title, program = "zed", "Zed", ""  # `zed` is also a daemon of ZFS's.

    def folder(self, setup: "Setup") -> "Path":
        if sys.platform == "darwin":
            return setup.user / ".config/zed"
        return setup.application_settings() / ("Zed" if sys.platform == "win32" else "zed")

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        return [setup.json_server(self.folder(setup) / "settings.json", "context_servers", setup.server())]


CLIENT = Zed()
