"""Reads a tool call that has yet to run for the files, and the lines, that it would change."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

from msgspec import Struct

from lodemap.domain.errors import InvalidInput
from lodemap.domain.located_signals import LineSpan
from lodemap.ingest.hooks.tools import RUNNING, edits_of, tool_fields
from lodemap.ingest.shell.command import UNKNOWN
from lodemap.ingest.shell.effects import Effects, effects_of, files_in_diff
from lodemap.ingest.windows_paths import usual_path

_LONGEST_COMPARED = 2000
_LONGEST_COMMAND = 1_000_000
_LARGEST_DIFF = 10_000_000


class Write(Struct):
    path: str
    """Absolute. A command's may be a folder or a pattern."""
    edits: list[tuple[str, str]] = []
    """Old and new text. Without these or `content`, any of the file may change."""
    content: str | None = None

    def spans(self, lines: Sequence[str]) -> list[LineSpan] | None:
        """The lines that would change, or None if that cannot be told.

        New lines are the span (after, before), which only code that holds both neighbours meets.
        """
        if self.content is not None:
            return list(_differences(lines, _lines(self.content), 0))
        text, found = "\n".join(lines), list[LineSpan]()
        for old, new in self.edits:
            old = old.replace("\r\n", "\n")
            if not old.strip() or (at := text.find(old)) < 0:
                return None
            while at >= 0:
                found += _differences(_lines(old), _lines(new), text.count("\n", 0, at))
                at = text.find(old, at + len(old))
        return found if self.edits else None


def planned_writes(tool: str, given: Mapping[str, Any], folder: str) -> list[Write]:
    command = str(given.get("command") or "")
    writes = _patched(command) if "*** Begin Patch" in command else []
    if tool in RUNNING:
        if len(command) > _LONGEST_COMMAND:
            raise InvalidInput(f"The command is longer than {_LONGEST_COMMAND:,} characters.", "Split it.")
        folder = os.path.join(folder, str(given.get("workdir") or given.get("working_directory") or ""))
        effects = effects_of(command, folder, powershell=tool == "PowerShell")
        for diff in map(Path, effects.patches):
            with suppress(OSError):
                if diff.is_file() and diff.stat().st_size < _LARGEST_DIFF:
                    effects.suspected += files_in_diff(os.fsdecode(diff.read_bytes()), folder)
        writes += map(Write, changed_by(effects))
    elif not writes and (fields := tool_fields(tool, dict(given), "", None)):
        content, paths = given.get("content"), fields["paths"]
        for path in paths if isinstance(paths, list) else ():
            writes.append(Write(path, edits_of(given), content if isinstance(content, str) else None))
    for write in writes:
        write.path = os.path.normpath(os.path.join(folder, usual_path(write.path.replace("\0", ""))))
    return writes


def planned_commands(tool: str, given: Mapping[str, Any], folder: str) -> list[list[str]]:
    command = str(given.get("command") or "")[:_LONGEST_COMMAND] if tool in RUNNING else ""
    return effects_of(command, folder, powershell=tool == "PowerShell").commands if command else []


def changed_by(effects: Effects) -> list[str]:
    """Every file, folder and pattern that a command may change."""
    paths = dict.fromkeys([*effects.modified, *effects.removed, *effects.suspected])
    return [path for path in paths if UNKNOWN not in path]


def _patched(patch: str) -> list[Write]:
    """Codex's format: a head for each file, then hunks of lines that start with a space, `-` or `+`."""
    files: list[tuple[str, list[list[str]]]] = []
    for line in _lines(patch):
        if line.startswith(("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")):
            if line.startswith("*** Move") and files:
                files.append((files[-1][0], []))
            files.append((line.partition(": ")[2].strip(), [[]] if line.startswith("*** Update") else []))
        elif line.startswith("*** End Patch"):
            files.append(("", []))
        elif files and files[-1][1] and line.startswith("@@"):
            files[-1][1].append([])
        elif files and files[-1][1] and not line.startswith("***"):
            files[-1][1][-1].append(line)

    def side(hunk: list[str], other: str) -> str:
        return "\n".join(line[1:] for line in hunk if not line.startswith(other))

    return [
        Write(path, [(side(hunk, "+"), side(hunk, "-")) for hunk in hunks if hunk])
        for path, hunks in files
        if path
    ]


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _differences(old: Sequence[str], new: Sequence[str], above: int) -> Iterator[LineSpan]:
    same = _shared(old, new)
    old, new, above = old[same:], new[same:], above + same
    same = _shared(old[::-1], new[::-1])
    old, new = old[: len(old) - same], new[: len(new) - same]
    if len(old) > _LONGEST_COMPARED:
        yield above + 1, above + len(old)
        return
    for change, start, stop, first, _ in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            yield above + start + 1, above + stop
        if change == "insert" and new[first][:1] in (" ", "\t"):
            yield above + start, above + start  # An indented line may carry on the code above it.
