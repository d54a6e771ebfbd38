"""Whether a write that an agent is about to make meets a DANGER signal or a rule, and what is then done.

The gate reads the log and the files that would be written. It takes no lock of the home, the scanner or the
projections, so that no other work can delay it.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

import msgspec

from lodemap.cli.app.signals.dangers import ProjectDangers
from lodemap.cli.app.signals.guidance import ProjectGuidance
from lodemap.domain.errors import LodemapError
from lodemap.domain.located_signals import Signal
from lodemap.domain.paths import storable
from lodemap.domain.projects import Checkout
from lodemap.domain.settings import HookSettings
from lodemap.ingest.hooks.exclusion import Exclusion
from lodemap.ingest.log import EventLog
from lodemap.ingest.log.backups import refuse_if_gone
from lodemap.ingest.log.opening import database_url, open_log
from lodemap.ingest.projects import Projects
from lodemap.ingest.scan.workers import Workers
from lodemap.ingest.settings import SettingsInvalid, read_settings
from lodemap.ingest.signals.marks import marked_dangers
from lodemap.ingest.signals.ruling import GateDecision, PendingToolCall, gate_mode, ruling_on
from lodemap.ingest.signals.writes import Write, planned_commands, planned_writes

_PARSE_SECONDS = 1.5


class Gate:
    """Safe to share between threads."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._opened: tuple[EventLog, Projects] | None = None
        self._parser = Workers(1, _PARSE_SECONDS)
        self._projects: dict[str, ProjectGuidance] = {}

    def answer(self, record: dict[str, Any]) -> tuple[dict[str, Any] | None, str]:
        """For a hook: the ruling in plain values, and why there can be none if that is so."""
        try:
            return msgspec.to_builtins(self.check(msgspec.convert(record, PendingToolCall))), ""
        except LodemapError as error:
            return None, error.message
        except Exception as error:
            return None, repr(error)

    def check(self, attempt: PendingToolCall) -> GateDecision | None:
        """None leaves the call to the client's own permissions."""
        if (mode := gate_mode(self._home, attempt)) == "off":
            return None
        writes = planned_writes(attempt.tool, attempt.input, attempt.folder)
        commands = planned_commands(attempt.tool, attempt.input, attempt.folder)
        if not (writes or commands) or not self._has_log():
            return None
        settings = HookSettings()
        with suppress(SettingsInvalid):
            settings = read_settings(self._home).hooks
        exclusion = Exclusion(settings.exclude)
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
        runs = commands and not exclusion.covers(attempt.folder)
        around = [checkout for checkout, _ in self._around(Path(os.path.realpath(attempt.folder))) if runs]
        reminders = [
            reminder
            for checkout in dict.fromkeys([*by_checkout, *around] if settings.inject else ())
            for reminder in self._project(checkout).reminders(
                checkout,
                dict.fromkeys(path for path, _ in by_checkout.get(checkout, ())),
                commands if checkout in around else (),
                exclusion.within(checkout.root),
            )
        ]
        return ruling_on(attempt, mode, dangers, reminders)

    def unload_unused(self, seconds: float) -> None:
        with self._lock:
            since = monotonic() - seconds
            self._projects = {key: each for key, each in self._projects.items() if each.dangers.used > since}
            remaining = [each.dangers for each in self._projects.values()]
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
            yield from self._around(place)
            for project in projects.list() if os.path.isdir(place) and not os.path.islink(place) else ():
                yield from ((each, ".") for each in project.checkouts if place in each.root.parents)

    def _around(self, place: Path) -> Iterator[tuple[Checkout, str]]:
        for root in (place, *place.parents):
            if checkout := self._open()[1].known_at(root):
                yield checkout, storable(place.relative_to(root).as_posix())

    def _project(self, checkout: Checkout) -> ProjectGuidance:
        log, project = self._open()[0], checkout.project
        with self._lock:
            if project not in self._projects:
                dangers = ProjectDangers(log, project, self._home / "projections" / "scans", self._parser)
                self._projects[project] = ProjectGuidance(log, project, dangers)
            return self._projects[project]

    def _in_the_way(self, checkout: Checkout, planned: Sequence[tuple[str, Write]]) -> list[Signal]:
        paths = [path for path, _ in planned]
        with self._project(checkout).dangers.view(checkout, paths) as view:
            found = [signal for path, write in planned for signal in view.dangers(path, write.spans)]
            return found + [signal for signal in marked_dangers(view, paths) if signal.counts]
