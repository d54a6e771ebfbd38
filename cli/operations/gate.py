"""Whether a write that an agent is about to make meets a DANGER signal, and what is then to be done.

The gate reads the log and the files that would be written. It takes no lock of the home, the scanner or the
projections, so that no other work can delay it.
"""

import os
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from typing import Any, Literal

import msgspec
from msgspec import Struct

from lodemap.cli.settings import SettingsInvalid, read_settings
from lodemap.cli.signals.dangers import ProjectDangers, written_files
from lodemap.cli.signals.ignoring import ignored_by
from lodemap.cli.signals.marks import marked_dangers
from lodemap.domain.errors import LodemapError
from lodemap.domain.fence import fenced
from lodemap.domain.paths import storable
from lodemap.domain.projects import Checkout
from lodemap.domain.signals import DANGER
from lodemap.ingest.hooks.exclusion import Exclusion
from lodemap.ingest.log import EventLog
from lodemap.ingest.log.backups import refuse_if_gone
from lodemap.ingest.log.opening import database_url, open_log
from lodemap.ingest.projects import Projects
from lodemap.ingest.scan.workers import Workers
from lodemap.ingest.signals.writes import Write, planned_writes
from lodemap.ingest.tasks.records import Record
from lodemap.projections.signals.formatting import key_of, signal_line
from lodemap.projections.signals.located import ROOT, LocatedSignals, Signal

_MOST_TOLD = 8
_LONGEST_TOLD = 800
_PARSE_SECONDS = 1.5
_OPENINGS = {
    "hold": "Lodemap held this write, so nothing has changed: the code is marked DANGER. Read why below. "
    "If the change is still right, make the same call again and it will go through; "
    "if in doubt, ask the user.",
    "ask": "Lodemap: this changes code that is marked DANGER.",
    "warn": "Lodemap: this write changes code that is marked DANGER. Check it against the reason below.",
    "block": "Lodemap blocked this write: the code is marked DANGER, and the user allows no write there. "
    "Tell the user; do not work around it or remove the signal.",
}


class Attempt(Struct):
    """A tool call that has yet to run."""

    session: str
    folder: str
    tool: str
    input: dict[str, Any]
    agent: str = ""


class Ruling(Struct):
    decision: Literal["deny", "ask", "warn"]
    given: Record
    once: bool = False
    """A refusal that ends when the agent has read it."""


class Gate:
    """Safe to share between threads."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._opened: tuple[EventLog, Projects] | None = None
        self._parser = Workers(1, _PARSE_SECONDS)
        self._dangers: dict[str, ProjectDangers] = {}

    def answer(self, record: dict[str, Any]) -> tuple[dict[str, Any] | None, str]:
        """For a hook: the ruling in plain values, and why there can be none if that is so."""
        try:
            return msgspec.to_builtins(self.check(msgspec.convert(record, Attempt))), ""
        except LodemapError as error:
            return None, error.message
        except Exception as error:
            return None, repr(error)

    def check(self, attempt: Attempt) -> Ruling | None:
        """None leaves the call to the client's own permissions."""
        if (mode := gate_mode(self._home, attempt)) == "off":
            return None
        writes = planned_writes(attempt.tool, attempt.input, attempt.folder)
        if not writes or not self._has_log():
            return None
        exclusion = Exclusion()
        with suppress(SettingsInvalid):
            exclusion = Exclusion(read_settings(self._home).hooks.exclude)
        by_checkout: dict[Checkout, list[tuple[str, Write]]] = {}
        for write in writes:
            if not exclusion.covers(write.path):
                for checkout, path in self._places(write.path):
                    by_checkout.setdefault(checkout, []).append((path, write))
        dangers = [
            signal
            for checkout, planned in by_checkout.items()
            for signal in self._in_the_way(checkout, planned)
            if not exclusion.covers(str(checkout.root / signal.path))
        ]
        return ruling_on(attempt, mode, dangers)

    def unload_unused(self, seconds: float) -> None:
        with self._lock:
            since = monotonic() - seconds
            self._dangers = {project: each for project, each in self._dangers.items() if each.used > since}
            remaining = list(self._dangers.values())
        for each in remaining:
            each.unload_unused(since)

    def close(self) -> None:
        self._parser.close()
        if self._opened:
            self._opened[0].close()

    def _has_log(self) -> bool:
        if database_url():
            return True
        refuse_if_gone(self._home)
        return (self._home / "log.db").exists()

    def _open(self) -> tuple[EventLog, Projects]:
        with self._lock:
            if self._opened is None:
                log = open_log(self._home)
                self._opened = log, Projects(log)
            return self._opened

    def _places(self, path: str) -> Iterator[tuple[Checkout, str]]:
        """Every checkout around the path, as a submodule has two, and every one within it."""
        projects = self._open()[1]
        folder, name = os.path.split(path)
        for place in {Path(os.path.realpath(path)), Path(os.path.realpath(folder), name)}:
            for root in (place, *place.parents):
                if checkout := projects.known_at(root):
                    yield checkout, storable(place.relative_to(root).as_posix())
            for project in projects.list() if os.path.isdir(place) and not os.path.islink(place) else ():
                yield from ((each, ".") for each in project.checkouts if place in each.root.parents)

    def _in_the_way(self, checkout: Checkout, planned: Sequence[tuple[str, Write]]) -> list[Signal]:
        log, now = self._open()[0], datetime.now(UTC)
        with self._lock:
            if checkout.project not in self._dangers:
                cache = self._home / "projections" / "scans"
                self._dangers[checkout.project] = ProjectDangers(log, checkout.project, cache, self._parser)
            dangers = self._dangers[checkout.project]
        paths = [path for path, _ in planned]
        with dangers.located(checkout, paths) as located:
            found = [signal for path, write in planned for signal in in_the_way(located, now, path, write)]
            marks = marked_dangers(checkout.root, paths, dangers.signals, located, now)
            return found + [signal for signal in marks if signal.counts]


def gate_mode(home: Path, attempt: Attempt) -> str:
    try:
        mode = read_settings(home).signals.gate
    except SettingsInvalid:
        return "hold"  # A typo must not open the gate.
    # No other client puts a hook's question to the user.
    return "hold" if mode == "ask" and not attempt.session.startswith("claude:") else mode


def ruling_on(
    attempt: Attempt, mode: str, dangers: Sequence[Signal], known: Collection[str] = ()
) -> Ruling | None:
    """`known` has the keys of the signals that the agent has read."""
    # A subagent has not read what its parent has.
    met = {f"held:{key_of(signal)}:{attempt.agent}": signal for signal in dangers}
    met = {key: signal for key, signal in met.items() if mode == "block" or key not in known}
    if not met:
        return None
    lines = [signal_line(signal, _LONGEST_TOLD) for signal in list(met.values())[:_MOST_TOLD]]
    if len(met) > _MOST_TOLD:
        lines.append(f"and {len(met) - _MOST_TOLD} more, which `sniff` shows")
    text = f"{_OPENINGS[mode]}\n" + fenced("\n".join(lines), "signals left on this code")
    given = Record(kind="given", session=attempt.session, folder=attempt.folder, text=text, keys=list(met))
    return Ruling("ask" if mode == "ask" else "warn" if mode == "warn" else "deny", given, mode == "hold")


def in_the_way(located: LocatedSignals, now: datetime, path: str, write: Write) -> Iterator[Signal]:
    """The DANGER signals that a write to a file, a folder or a pattern meets."""
    checkout_files, is_ignored = located.checkout_files, ignored_by(located)
    spans = (
        write.spans(checkout_files.lines(path))
        if path in checkout_files.files and path in located.by_path
        else None
    )
    paths = written_files(checkout_files, path) or [ROOT if path == "." else path]
    for item in located.over(each for each in paths if not is_ignored(each)):
        signal = item.at(now)
        is_met = spans is None or any(signal.touches(*span) for span in spans)
        if signal.type == DANGER and signal.counts and is_met:
            yield signal
