"""What is added to each client, and where: hooks, the MCP server and a skill."""

import os
import re
import shlex
import sys
import sysconfig
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit
from msgspec import Struct
from tomlkit.exceptions import TOMLKitError

from lodemap.cli.integrations import harness
from lodemap.cli.integrations.document_skills import DOCUMENT_SKILLS
from lodemap.cli.integrations.json_text import JsonText
from lodemap.cli.integrations.skill import MARK, SKILL
from lodemap.ingest.hooks.clients import EVENTS
from lodemap.ingest.hooks.tools import READING, RUNNING, SEARCHING, WRITING

CLIENTS = {"claude": "Claude Code", "codex": "Codex", "cursor": "Cursor", "dsh": "DeepSeek Harness"}

_FOLDER_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "dsh": "DSH_HOME"}
_OURS = re.compile(
    r"""(?:^|[\s/\\'"])lodemap(?:\.exe|\.cli)?['"]? hook (?:claude|codex|cursor)(?: --home .*)?$"""
)
_TOOLS = f"^({'|'.join(READING + WRITING + SEARCHING + RUNNING)})$"
_WRITERS = f"^({'|'.join(WRITING + RUNNING)})$"
_SECONDS = 10
# Codex allows no more for the hooks that run as it leaves.
_LEAVING_SECONDS = 3


class IntegrationPart(Struct, frozen=True):
    name: str
    file: Path
    add: Callable[[str], str]
    """Takes the file's text, or "" if there is none, and raises `ValueError` if it cannot be understood."""
    remove: Callable[[str], str]


def user_folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("USERPROFILE" if os.name == "nt" else "HOME") or Path.home())


def client_folder(client: str, environment: Mapping[str, str]) -> Path:
    return Path(environment.get(_FOLDER_VARIABLES.get(client, "")) or user_folder(environment) / f".{client}")


def parts_of(client: str, environment: Mapping[str, str], home: Path) -> list[IntegrationPart]:
    folder, user = client_folder(client, environment), user_folder(environment)
    program = _program()
    if client == "dsh":
        plugin = folder.absolute() / "lodemap/plugin.mjs"
        add_entry = partial(harness.add_entry, plugin, program, home)
        return [
            IntegrationPart("plugin", plugin, harness.add_plugin, harness.remove_plugin),
            IntegrationPart("patch", folder / "cordis.patch.yml", add_entry, harness.remove_entry),
        ]
    is_usual = home == user / ".lodemap"
    words = [*program, "hook", client, *([] if is_usual else ["--home", home.as_posix()])]
    server: dict[str, Any] = {"command": program[0], "args": [*program[1:], "mcp"]}
    if not is_usual:
        server["env"] = {"LODEMAP_HOME": str(home)}
    if client == "codex":
        mcp = IntegrationPart(
            "mcp", folder / "config.toml", partial(_toml_server, server), partial(_toml_server, None)
        )
    else:
        file = folder / "mcp.json"
        if client == "claude":
            file = (folder if environment.get("CLAUDE_CONFIG_DIR") else user) / ".claude.json"
        mcp = IntegrationPart(
            "mcp", file, partial(_json_server, {"type": "stdio"} | server), partial(_json_server, None)
        )
    hooks = folder / ("settings.json" if client == "claude" else "hooks.json")
    return [
        IntegrationPart(
            "hooks", hooks, partial(_hooks, client, _command_line(words)), partial(_hooks, client, "")
        ),
        mcp,
        *(
            IntegrationPart(
                name.replace("lodemap", "skill"),
                folder / "skills" / name / "SKILL.md",
                partial(_add_skill, skill),
                _remove_skill,
            )
            for name, skill in ({"lodemap": SKILL} | DOCUMENT_SKILLS).items()
        ),
    ]


def installed_commands(client: str, text: str) -> list[str]:
    """The command lines of our hooks in a client's settings."""
    document = JsonText(text)
    events = document.get(["hooks"], dict)
    return [command for event in events for _, command in _our_hooks(document, client, event)]


def _program() -> list[str]:
    """By its full path, since a client that was started from a desktop has another PATH."""
    script = Path(sysconfig.get_path("scripts"), "lodemap.exe" if os.name == "nt" else "lodemap")
    return (
        [script.as_posix()]
        if script.exists()
        else [Path(sys.executable).as_posix(), "-P", "-m", "lodemap.cli"]
    )


def _command_line(words: list[str]) -> str:
    return (
        " ".join(f'"{word}"' if " " in word else word for word in words)
        if os.name == "nt"
        else shlex.join(words)
    )


def _hooks(client: str, command: str, text: str) -> str:
    """With our hooks running `command`, or without them. Each keeps its place, by which Codex trusts it."""
    document = JsonText(text)
    wanted = EVENTS[client] if command else {}
    if client == "cursor" and command and "version" not in document.get([], dict):
        document.put(["version"], 1)
    for event in dict.fromkeys([*document.get(["hooks"], dict), *wanted]):
        found = [place for place, _ in _our_hooks(document, client, event)]
        for place in reversed(found[event in wanted :]):
            alone = client == "cursor" or len(document.get(place[:4], list)) == 1
            document.remove(place[:3] if alone else place)
        if event not in wanted:
            continue
        seconds = _LEAVING_SECONDS if event in ("SessionEnd", "Interrupt") else _SECONDS
        handler = {"command": command, "timeout": seconds}
        matcher = {"matcher": _TOOLS} if wanted[event] == "tool" and client != "cursor" else {}
        matcher = {"matcher": _WRITERS} if wanted[event] == "write" and client != "cursor" else matcher
        entry = handler if client == "cursor" else matcher | {"hooks": [{"type": "command"} | handler]}
        if not found:
            document.put(["hooks", event, len(document.get(["hooks", event], list))], entry)
        elif client == "cursor" or len(document.get(found[0][:4], list)) == 1:
            document.put(found[0][:3], entry)
        else:
            document.put(found[0], {"type": "command"} | handler)
    return document.text if command or text.strip() else text


def _our_hooks(document: JsonText, client: str, event: str) -> list[tuple[list[str | int], str]]:
    handlers: list[tuple[list[str | int], Any]] = []
    for number, entry in enumerate(document.get(["hooks", event], list)):
        if client == "cursor":
            handlers.append((["hooks", event, number], entry))
        else:
            inner = document.get(["hooks", event, number, "hooks"], list)
            handlers += [(["hooks", event, number, "hooks", n], each) for n, each in enumerate(inner)]
    commands = [(place, str(each.get("command"))) for place, each in handlers if isinstance(each, dict)]
    return [(place, command) for place, command in commands if _OURS.search(command)]


def _json_server(server: dict[str, Any] | None, text: str) -> str:
    document = JsonText(text)
    present = document.get(["mcpServers", "lodemap"], dict)
    if server:
        document.put(["mcpServers", "lodemap"], _merged(present, server))
    elif present:
        document.remove(["mcpServers", "lodemap"])
    return document.text if server or present else text


def _toml_server(server: dict[str, Any] | None, text: str) -> str:
    settings = tomllib.loads(text)
    servers = settings.pop("mcp_servers", {})
    if not isinstance(servers, dict) or not isinstance(present := servers.pop("lodemap", {}), dict):
        raise ValueError("mcp_servers is not a table of tables")
    entry = _merged(present, server) if server else {}
    if entry == present:
        return text
    servers |= {"lodemap": entry} if entry else {}
    # TOML has several ways to write a table, and neither edit suits all; the result must read back right.
    for edit in (_toml_in_place, _toml_at_end)[:: 1 if present else -1]:
        with suppress(ValueError, TOMLKitError):
            edited = edit(text, entry)
            found = tomllib.loads(edited)
            if found.pop("mcp_servers", {}) == servers and found == settings:
                return edited
    raise ValueError("mcp_servers is written in a way that cannot be edited safely")


def _toml_at_end(text: str, entry: dict[str, Any]) -> str:
    return "\n\n".join(filter(None, [text.rstrip("\n"), tomlkit.dumps({"mcp_servers": {"lodemap": entry}})]))


def _toml_in_place(text: str, entry: dict[str, Any]) -> str:
    document: Any = tomlkit.parse(text)
    servers = document["mcp_servers"]
    if not entry:
        del servers["lodemap"]
    elif "lodemap" in servers:
        servers["lodemap"].update({k: v for k, v in entry.items() if servers["lodemap"].get(k) != v})
    else:
        servers["lodemap"] = entry
    edited = tomlkit.dumps(document).rstrip("\n")
    return edited and edited + "\n"


def _merged(present: dict[str, Any], server: dict[str, Any]) -> dict[str, Any]:
    """What the user added to our entry stays."""
    variables = present.get("env")
    if not isinstance(variables, dict):
        return present | server
    own = {name: value for name, value in variables.items() if name != "LODEMAP_HOME"}
    return present | server | {"env": own | server.get("env", {})}


def _remove_skill(text: str) -> str:
    return "" if MARK in text else text


def _add_skill(skill: str, text: str) -> str:
    if text.strip() and MARK not in text:
        raise ValueError("it is a skill that Lodemap did not write")
    return skill
