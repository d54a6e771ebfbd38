"""A project's DANGER signals for the gate: read from the log, and located in the files as they are now."""

import os
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import get_args

from lodemap.domain.commits import Commit, CommitsRecorded
from lodemap.domain.files import FileEntry
from lodemap.domain.located_signals import StoredSignal
from lodemap.domain.paths import native, storable
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.projects import Checkout
from lodemap.domain.signals import DANGER, Change, SignalState, fold
from lodemap.ingest.log import EventLog
from lodemap.ingest.reading import Content, Reading
from lodemap.ingest.scan.state import ScanState
from lodemap.ingest.scan.work_tree import read_file
from lodemap.ingest.scan.workers import Workers
from lodemap.projections.signals.located import LocatedSignals, load_signal
from lodemap.projections.signals.view import SignalView

_NAMES = [kind.NAME for kind in (*get_args(Change), PayloadsErased)]
_MOST_UNSCANNED = 200
"""Of a folder that no scan has seen, this many files are looked at."""


class _CheckoutDangers:
    """The last scan's files, with those that have changed since read from disk."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self.located = LocatedSignals(self)
        self.readings: dict[str, Reading] = {}
        self.used = monotonic()

    def payload(self, digest: str) -> bytes | None:
        fresh = (each for reading in self.readings.values() for each in reading.payloads)
        found = next((each for each in fresh if each.digest == digest), None)
        return found.content() if found else self._log.payload(digest)


class ProjectDangers:
    def __init__(self, log: EventLog, project: str, scan_cache: Path, parser: Workers) -> None:
        self._log = log
        self._project = project
        self._snapshot = scan_cache / f"{project}.ledger"
        self._parser = parser
        self._lock = threading.Lock()
        self._position = 0
        self._changes: dict[str, list[tuple[str, Change]]] = defaultdict(list)
        self._states: dict[str, SignalState] = {}
        self._dangers: dict[str, StoredSignal] = {}
        self._scans: ScanState | None = None
        self._renames: list[Commit] = []
        self._renames_position = 0
        self._checkouts: dict[Path, _CheckoutDangers] = {}
        self.used = monotonic()

    @contextmanager
    def view(self, checkout: Checkout, written: Collection[str]) -> Iterator[SignalView]:
        """The signals in their places, which are right for the paths that are about to be written."""
        with self._lock:
            self.used = monotonic()
            self._catch_up()
            if not self._dangers:
                self._checkouts = {}
                yield SignalView(checkout, datetime.now(UTC), self._states, LocatedSignals(self._log))
                return
            state = self._checkouts.setdefault(checkout.root, _CheckoutDangers(self._log))
            state.used = self.used
            scanned = self._scanned(checkout)
            changed = self._changed(checkout.root, _files_at(checkout.root, written, scanned), scanned, state)
            if changed:
                # Marked code may have moved here from any file that had it.
                homes = {
                    stored.anchor.path for stored in self._dangers.values()
                } | state.located.by_path.keys()
                homes = {path for path in homes if not path.endswith("/")} - changed.keys()
                changed |= self._changed(checkout.root, homes, scanned, state)
            state.readings = {path: each for path, each in changed.items() if each}
            revisions = self._position, (self._scans and self._scans.head, list(changed.items()))
            files = scanned
            if changed:
                files = {path: entry for path, entry in scanned.items() if path not in changed}
                files |= {path: each.entry for path, each in state.readings.items()}
            state.located.update(self._dangers, files, self._commits(files), revisions)
            yield SignalView(checkout, datetime.now(UTC), self._states, state.located)

    def scanned(self, checkout: Checkout) -> tuple[object, Mapping[str, FileEntry]]:
        """A value that changes with each scan, and the files."""
        with self._lock:
            self.used, files = monotonic(), self._scanned(checkout)
            return self._scans and self._scans.head, files

    def unload_unused(self, since: float) -> None:
        with self._lock:
            stored = self._checkouts.items()
            self._checkouts = {
                root: each for root, each in stored if each.used > since and os.path.isdir(root)
            }

    def _catch_up(self) -> None:
        touched, position = set[str](), self._position
        for recorded in self._log.read(after=position, project=self._project, names=_NAMES):
            if isinstance(event := recorded.event, Change):
                self._changes[event.signal].append((recorded.envelope.id, event))
                touched.add(event.signal)
            else:
                touched.update(self._dangers)
                self._checkouts = {}
            position = recorded.position
        for signal in touched:
            self._dangers.pop(signal, None)
            if state := fold(self._changes[signal]):
                self._states[signal] = state
                is_danger = (state.type, state.status) == (DANGER, "accepted")
                if is_danger and (stored := load_signal(state, self._log)):
                    self._dangers[signal] = stored
        self._position = position

    def _scanned(self, checkout: Checkout) -> dict[str, FileEntry]:
        """One that was never scanned is taken to be like the project's largest."""
        self._scans = self._scans or ScanState(self._log, self._project, self._snapshot)
        self._scans.catch_up()
        known = {name: state.files for name, state in self._scans.checkouts.items()}
        return known.get(checkout.id) or max(known.values(), key=len, default={})

    def _changed(
        self, root: Path, paths: Iterable[str], scanned: Mapping[str, FileEntry], state: _CheckoutDangers
    ) -> dict[str, Reading | None]:
        """Those that are not as they were scanned. One that is gone has None."""
        changed: dict[str, Reading | None] = {}
        unparsed: list[Content] = []
        for path in paths:
            try:
                found = read_file(path, os.path.join(root, native(path)))
            except (FileNotFoundError, NotADirectoryError):
                changed |= {path: None} if path in scanned else {}
                continue
            except OSError:
                continue
            if isinstance(found, FileEntry) or (path in scanned and scanned[path].blob == found.blob):
                continue
            if (last := state.readings.get(path)) and last.entry.blob == found.blob:
                changed[path] = last
            else:
                unparsed.append(found)
        return changed | {reading.entry.path: reading for reading in self._parser.read(unparsed)}

    def _commits(self, files: Mapping[str, FileEntry]) -> Sequence[Commit]:
        """Those that rename files. They are read only once a signal's file is gone."""
        if any(stored.anchor.path not in files for stored in self._dangers.values()):
            names = [CommitsRecorded.NAME]
            for recorded in self._log.read(after=self._renames_position, project=self._project, names=names):
                if isinstance(recorded.event, CommitsRecorded):
                    new = [commit for commit in recorded.event.read(self._log) if commit.renames]
                    self._renames = [*new, *self._renames]
                self._renames_position = recorded.position
        return self._renames


def _files_at(root: Path, paths: Iterable[str], scanned: Collection[str]) -> Iterator[str]:
    """Each path, or the files in it if it is a folder that was made or moved since the last scan."""
    for path in paths:
        place = root / native(path)
        if not os.path.isdir(place):
            yield path
        elif path != "." and not any(each.startswith(f"{path}/") for each in scanned):
            inside = (Path(folder, name) for folder, _, names in os.walk(place) for name in names)
            yield from (
                storable(each.relative_to(root).as_posix()) for each in islice(inside, _MOST_UNSCANNED)
            )
