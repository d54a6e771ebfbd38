"""Codex. `ingest/tasks/transcripts.py` reads its transcripts."""

from lodemap.cli.integrations.client import USUAL_EVENTS, Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from lodemap.cli.integrations.client import Event
    from lodemap.cli.integrations.parts import IntegrationPart, Setup


class Codex(Client):
    name, title, program = "codex", "Codex", "codex"
    events = USUAL_EVENTS | {"Interrupt": "stop"}
    uses_powershell = True
    notice = "Codex runs no hook until you trust it: start `codex`, and review them under /hooks."

    def folder(self, setup: "Setup") -> "Path":
        return setup.place("CODEX_HOME", ".codex")

    def parts(self, setup: "Setup") -> "list[IntegrationPart]":
        folder = self.folder(setup)
        # It starts a server with no variable but those that are listed.
        server = setup.server() | {"env_vars": setup.server_variables()}
        return [
            setup.hooks(self, folder / "hooks.json", setup.grouped_hook(self)),
            setup.toml_server(folder / "config.toml", server),
            *setup.skills(folder),
        ]

    def translate(self, kind: str, given: "Event") -> "Event | None":
        # It reports a command whether or not that succeeded, and leaves out the exit status.
        return None if given.get("tool_target_is_remote") else given | {"succeeded": None}

    def histories(self, setup: "Setup") -> "list[Path]":
        return [self.folder(setup) / "sessions", self.folder(setup) / "archived_sessions"]


CLIENT = Codex()
