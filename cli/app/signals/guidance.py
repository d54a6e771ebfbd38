"""A project's rules and generated files for the gate: read from the log, and from the files as they are."""

import os
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import get_args

from lodemap.cli.app.signals.dangers import ProjectDangers
from lodemap.domain.events import Event
from lodemap.domain.generated import GeneratedFiles, Origin
from lodemap.domain.paths import ExcludedPaths, native
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.projects import Checkout
from lodemap.domain.rules import Rule, RuleEvent
from lodemap.ingest.log import EventLog
from lodemap.ingest.reading import Content
from lodemap.ingest.scan.work_tree import read_file
from lodemap.ingest.signals.reminders import Reminder, reminders
from lodemap.ingest.text import decode
from lodemap.projections.rules import fold_rules

_NAMES = [kind.NAME for kind in (*get_args(RuleEvent), PayloadsErased)]


class ProjectGuidance:
    def __init__(self, log: EventLog, project: str, dangers: ProjectDangers) -> None:
        self._log = log
        self._project = project
        self.dangers = dangers
        self._lock = threading.Lock()
        self._position = 0
        self._events: list[Event] = []
        self._rules: list[Rule] = []
        self._generated: tuple[object, GeneratedFiles] | None = None

    def reminders(
        self,
        checkout: Checkout,
        paths: Collection[str],
        commands: Sequence[Sequence[str]],
        excluded: ExcludedPaths,
    ) -> list[Reminder]:
        with self._lock:
            if new := list(self._log.read(after=self._position, project=self._project, names=_NAMES)):
                self._events += [each.event for each in new if isinstance(each.event, RuleEvent)]
                self._position, self._rules = new[-1].position, fold_rules(self._events, self._log)
            return reminders(self._rules, partial(self._origin, checkout), paths, commands, excluded)

    def _origin(self, checkout: Checkout, path: str) -> Origin | None:
        revision, files = self.dangers.scanned(checkout)
        if not self._generated or self._generated[0] != (checkout.root, revision):
            self._generated = (checkout.root, revision), _on_disk(checkout.root, files)
        if path in files:
            return self._generated[1].origin(path)
        return self._generated[1].origin(path) or _on_disk(checkout.root, {path: None}).origin(path)


def _on_disk(root: Path, files: Mapping[str, object]) -> GeneratedFiles:
    def text(path: str) -> str:
        with suppress(OSError):
            if isinstance(found := read_file(path, os.path.join(root, native(path))), Content):
                return decode(found.data)
        return ""

    return GeneratedFiles(frozenset(files), text)
