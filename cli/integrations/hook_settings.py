"""Adds our hooks to a client's settings, finds them there, and takes them out."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from lodemap.cli.integrations.json_text import JsonText
from lodemap.ingest.windows_paths import short_path

_AGENTS = "claude|codex|cursor|gemini|qwen"
_OURS = re.compile(
    r"""(?:^|[\s/\\'"])lodemap(?:\.exe|\.cli)?['"]? hook """ + rf"(?:{_AGENTS})(?: --home .*)?$"
)
_PLAIN = re.compile(r"[\w.:~-]*")


def command_line(words: Sequence[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    return windows_command_line([_without_spaces(words[0]), *words[1:]])


def _without_spaces(program: str) -> str:
    """With short names for the folders that would need quotes, which cmd.exe passes on to the program.

    The rest of the path keeps its names, since an upgrade makes those folders anew.
    """
    names = program.split("/")
    count = max((number for number, name in enumerate(names, 1) if not _PLAIN.fullmatch(name)), default=0)
    return (
        "/".join([short_path("/".join(names[:count])).replace("\\", "/"), *names[count:]])
        if count
        else program
    )


def windows_command_line(words: Sequence[str]) -> str:
    """One line for both Git Bash and PowerShell, since a client may choose either.

    PowerShell takes a line that opens with a quote for a string, so only the names within a path are quoted.
    """

    def quoted(name: str) -> str:
        if _PLAIN.fullmatch(name):
            return name
        return f"'{name}'" if "$" in name or "`" in name else f'"{name}"'

    return " ".join("/".join(map(quoted, word.split("/"))) for word in words)


def with_hooks(entries: Mapping[str, dict[str, Any]], version: int | None, text: str) -> str:
    """With these as our hooks, by event. Each keeps its place, by which Codex trusts it."""
    document = JsonText(text)
    if version and "version" not in document.get([], dict):
        document.put(["version"], version)
    for event in dict.fromkeys([*_events(document), *entries]):
        found = [place for place, _ in _our_hooks(document, event)]
        for place in reversed(found[event in entries :]):
            document.remove(place[:3] if _is_alone(document, place) else place)
        if event not in entries:
            continue
        if not found:
            document.put(["hooks", event, len(document.get(["hooks", event], list))], entries[event])
        elif _is_alone(document, found[0]):
            document.put(found[0][:3], entries[event])
        else:
            document.put(found[0], entries[event].get("hooks", [entries[event]])[0])
    return document.text if entries or text.strip() else text


def installed_command(text: str) -> str:
    document = JsonText(text)
    return next(command for event in _events(document) for _, command in _our_hooks(document, event))


def _events(document: JsonText) -> list[str]:
    """Gemini CLI and Qwen Code have kept switches among them."""
    return [event for event, entries in document.get(["hooks"], dict).items() if isinstance(entries, list)]


def _is_alone(document: JsonText, place: list[str | int]) -> bool:
    return len(place) == 3 or len(document.get(place[:4], list)) == 1


def _our_hooks(document: JsonText, event: str) -> list[tuple[list[str | int], str]]:
    """An entry is a handler, as in Cursor, or a group of them."""
    handlers: list[tuple[list[str | int], Any]] = []
    for number, entry in enumerate(document.get(["hooks", event], list)):
        if isinstance(entry, dict) and "hooks" in entry:
            inner = document.get(["hooks", event, number, "hooks"], list)
            handlers += [(["hooks", event, number, "hooks", n], each) for n, each in enumerate(inner)]
        else:
            handlers.append((["hooks", event, number], entry))
    commands = [(place, str(each.get("command"))) for place, each in handlers if isinstance(each, dict)]
    return [(place, command) for place, command in commands if _OURS.search(command)]
