"""The kinds of thing that are added to a client: hooks, the MCP server, skills and approvals."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar, Protocol

from msgspec import Struct, field

from lodemap.cli.integrations.document_skills import DOCUMENT_SKILLS
from lodemap.cli.integrations.hook_settings import command_line, installed_command, with_hooks
from lodemap.cli.integrations.json_text import JsonText
from lodemap.cli.integrations.server_settings import with_json_server, with_toml_server
from lodemap.cli.integrations.skill import MARK, SKILL
from lodemap.cli.manifest import manifest
from lodemap.ingest.hooks.tools import READING, RUNNING, SEARCHING, WRITING

# Codex allows no more for the hooks that run as it leaves.
_LEAVING_SECONDS = 3
_VARIABLES = ("LODEMAP_HOME", "LODEMAP_RESIDENT", "LODEMAP_IDLE_SECONDS")
_EXPLORER_VARIABLES = ("OPENAI_EXPLORER_BASE_URL", "OPENAI_EXPLORER_MODEL")

HookEntry = Callable[[str], dict[str, Any]]
"""What is listed under an event."""
CommandReader = Callable[[str], str | list[str]]


class IntegrationPart(Struct, frozen=True):
    name: str
    file: Path
    add: Callable[[str], str]
    """Takes the file's text, or "" if there is none, and raises `ValueError` if it cannot be understood."""
    remove: Callable[[str], str]
    command: CommandReader | None = None
    """For hooks: finds in the file's text the command line, or the words, that the client will run."""


class HookedClient(Protocol):
    name: str
    events: dict[str, str]
    tools: dict[str, str]


def _program() -> list[str]:
    """By its full path, since a client that was started from a desktop has another PATH."""
    script = Path(sysconfig.get_path("scripts"), "lodemap.exe" if os.name == "nt" else "lodemap")
    return (
        [script.as_posix()]
        if script.exists()
        else [Path(sys.executable).as_posix(), "-P", "-m", "lodemap.cli"]
    )


class Setup(Struct, frozen=True):
    """One user's machine, and the parts that a client's module puts together for it."""

    SECONDS: ClassVar[int] = 10
    APPROVAL: ClassVar[str] = "approval"
    """The name of the part that is added only on request."""
    SECRET_VARIABLES: ClassVar[tuple[str, ...]] = ("LODEMAP_DATABASE_URL", "OPENAI_EXPLORER_API_KEY")

    environment: Mapping[str, str]
    home: Path
    program: list[str] = field(default_factory=_program)

    @property
    def user(self) -> Path:
        return Path(self.environment.get("USERPROFILE" if os.name == "nt" else "HOME") or Path.home())

    def place(self, variable: str, otherwise: str) -> Path:
        """The folder that a variable names, or else one within the user's."""
        return Path(self.environment.get(variable) or self.user / otherwise)

    def application_settings(self) -> Path:
        if sys.platform == "darwin":
            return self.user / "Library/Application Support"
        if sys.platform == "win32":
            return self.place("APPDATA", "AppData/Roaming")
        return self.place("XDG_CONFIG_HOME", ".config")

    def has_program(self, name: str) -> bool:
        return bool(name and shutil.which(name, path=self.environment.get("PATH", "")))

    def asset(self, name: str) -> str:
        return files(__package__).joinpath(name).read_text("utf-8")

    def read_only_tools(self) -> list[str]:
        return [tool["name"] for tool in manifest()["tools"] if "annotations" in tool]

    def always_loaded_tools(self) -> list[str]:
        return [tool["name"] for tool in manifest()["tools"] if "_meta" in tool]

    def server(self) -> dict[str, Any]:
        """In the words that most clients use."""
        server: dict[str, Any] = {"command": self.program[0], "args": [*self.program[1:], "mcp", "--text"]}
        return server | ({} if self._has_usual_home() else {"env": {"LODEMAP_HOME": str(self.home)}})

    def server_variables(self) -> list[str]:
        return [*_VARIABLES, *_EXPLORER_VARIABLES, *self.SECRET_VARIABLES]

    def hook_words(self, client: HookedClient) -> list[str]:
        home = [] if self._has_usual_home() else ["--home", self.home.as_posix()]
        return [*self.program, "hook", client.name, *home]

    def hook_command(self, client: HookedClient) -> str:
        return command_line(self.hook_words(client))

    def grouped_hook(
        self, client: HookedClient, also_before: Sequence[str] = (), **options: Any
    ) -> HookEntry:
        """In Claude Code's form. A hook on a tool runs only for the tools that it has a use for."""

        def named(*shared: str) -> list[str]:
            return [own for own, name in client.tools.items() if name in shared] or list(shared)

        matched = {
            "tool": named(*READING, *WRITING, *SEARCHING, *RUNNING),
            "write": [*named(*WRITING, *RUNNING), *also_before],
        }

        def entry(event: str) -> dict[str, Any]:
            seconds = _LEAVING_SECONDS if event in ("SessionEnd", "Interrupt") else self.SECONDS
            handler = {"type": "command", "command": self.hook_command(client), "timeout": seconds} | options
            tools = matched.get(client.events[event])
            return ({"matcher": f"^({'|'.join(tools)})$"} if tools else {}) | {"hooks": [handler]}

        return entry

    def hooks(
        self, client: HookedClient, file: Path, entry: HookEntry, version: int | None = None
    ) -> IntegrationPart:
        add = partial(with_hooks, {event: entry(event) for event in client.events}, version)
        return IntegrationPart("hooks", file, add, partial(with_hooks, {}, None), installed_command)

    def json_server(self, file: Path, key: str, server: dict[str, Any]) -> IntegrationPart:
        edit = partial(with_json_server, key)
        return IntegrationPart("mcp", file, partial(edit, server), partial(edit, None))

    def toml_server(self, file: Path, server: dict[str, Any]) -> IntegrationPart:
        return IntegrationPart(
            "mcp", file, partial(with_toml_server, server), partial(with_toml_server, None)
        )

    def skills(self, folder: Path) -> list[IntegrationPart]:
        return [
            self.own_file(
                name.replace("lodemap", "skill"), folder / "skills" / name / "SKILL.md", skill, MARK
            )
            for name, skill in ({"lodemap": SKILL} | DOCUMENT_SKILLS).items()
        ]

    def own_file(
        self, name: str, file: Path, content: str, mark: str, command: CommandReader | None = None
    ) -> IntegrationPart:
        """A whole file, which is known for ours by a mark in it."""

        def add(text: str) -> str:
            if text.strip() and mark not in text:
                raise ValueError("it is a file that Lodemap did not write")
            return content

        return IntegrationPart(name, file, add, lambda text: "" if mark in text else text, command)

    def listed(self, name: str, file: Path, place: list[str], values: list[str]) -> IntegrationPart:
        """Some values in a list of the user's."""

        def add(text: str) -> str:
            document = JsonText(text)
            for value in values:
                if value not in (present := document.get(place, list)):
                    document.put([*place, len(present)], value)
            return document.text

        def remove(text: str) -> str:
            document = JsonText(text)
            ours = [number for number, value in enumerate(document.get(place, list)) if value in values]
            for number in reversed(ours):
                document.remove([*place, number])
            return document.text if ours else text

        return IntegrationPart(name, file, add, remove)

    def approval(self, file: Path, prefix: str) -> IntegrationPart:
        allowed = [prefix + tool for tool in self.read_only_tools()]
        return self.listed(self.APPROVAL, file, ["permissions", "allow"], allowed)

    def _has_usual_home(self) -> bool:
        return self.home == self.user / ".lodemap"
