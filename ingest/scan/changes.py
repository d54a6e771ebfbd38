"""Compares a tree with what the log holds of a checkout, and appends the difference."""

import time
from collections import ChainMap, Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import filterfalse
from typing import Protocol

import msgspec

from lodemap.domain.errors import LogDamaged
from lodemap.domain.files import FileEntry
from lodemap.domain.progress import Reporter
from lodemap.domain.projects import Checkout
from lodemap.domain.scans import FileDelta, FilesScanned
from lodemap.ingest.extractors import is_streamed
from lodemap.ingest.log import EventLog, Payload
from lodemap.ingest.reading import Content, Reading, binary
from lodemap.ingest.scan.state import ScanState
from lodemap.ingest.scan.workers import Workers
from lodemap.ingest.text import is_binary

# A delta is appended at the first of these, which bounds both memory and what a kill can cost.
_DELTA_FILES = 2000
_DELTA_BYTES = 8 * 1024 * 1024
_DELTA_SECONDS = 2.0


class Tree(Protocol):
    """Files on disk or in a commit."""

    blobs: dict[str, str]

    def read(self, paths: Sequence[str]) -> Iterator[Content | FileEntry]: ...


class Changes:
    """One scan's changes to the files of one checkout."""

    def __init__(
        self, log: EventLog, scan_state: ScanState, checkout: Checkout, reader_version: Callable[[str], str]
    ) -> None:
        self._log = log
        self._scan_state = scan_state
        self._checkout = checkout
        self._reader_version = reader_version
        self._files = scan_state.checkout(checkout.id).files
        self._gone: dict[str, list[str]] = {}
        self._changed: list[FileEntry] = []
        self._renamed: list[tuple[str, str]] = []
        self._payloads: list[Payload] = []
        self._bytes = 0
        self._since = time.monotonic()
        self.counts: Counter[str] = Counter()
        """By the names of `ScanReport`'s fields."""

    def take_in(
        self,
        tree: Tree,
        workers: Workers,
        reporter: Reporter,
        *,
        full: bool,
        only: Collection[str] | None = None,
    ) -> None:
        """Record how the tree differs from the log. With `only`, compare just those paths."""
        files, version = self._files, self._reader_version
        blobs = tree.blobs if only is None else {p: tree.blobs[p] for p in sorted(only) if p in tree.blobs}
        known = files.keys() if only is None else [path for path in only if path in files]
        for path in sorted(filterfalse(tree.blobs.__contains__, known)):
            if files[path].blob and files[path].size:
                self._gone.setdefault(files[path].blob, []).append(path)
        maybe_changed = [
            (path, blob)
            for path, blob in blobs.items()
            if full
            or not blob
            or not (old := files.get(path))
            or old.blob != blob
            or old.extractor != version(path)
        ]
        unknown = []
        for path, blob in maybe_changed:
            if not full and (entry := self._scan_state.seen(path, blob, version(path))):
                self._add(Reading(entry))
            else:
                unknown.append(path)
        readings = workers.read(self._prepare(file, full) for file in tree.read(unknown))
        for done, reading in enumerate(readings, 1):
            self._add(reading)
            if done % 50 == 0:
                reporter.progress("Scanning", done, len(unknown))
        if len(unknown) >= 50:
            reporter.progress("Scanning", len(unknown), len(unknown))
        self._append(removed=sorted(filterfalse(tree.blobs.__contains__, known)))

    def _prepare(self, file: Content | FileEntry, full: bool) -> Content | Reading:
        """Return the file's result if it needs no parser, and otherwise its content."""
        if isinstance(file, FileEntry):
            return Reading(file)
        if not full and (
            entry := self._scan_state.seen(file.path, file.blob, self._reader_version(file.path))
        ):
            return Reading(entry)
        if not is_streamed(file.path) and is_binary(file.data):
            return Reading(binary(file))
        self.counts["parsed"] += 1
        return file

    def _add(self, reading: Reading) -> None:
        entry = reading.entry
        old = self._files.get(entry.path)
        if entry == old and all(self._is_stored(payload) for payload in reading.payloads):
            return
        if old is None and (sources := self._gone.get(entry.blob)):
            name = entry.path.rpartition("/")[2]
            source = next((path for path in sources if path.rpartition("/")[2] == name), sources[0])
            sources.remove(source)
            self._renamed.append((source, entry.path))
            self.counts["renamed"] += 1
        else:
            self.counts["modified" if old else "added"] += 1
        self._changed.append(entry)
        self._payloads += reading.payloads
        self._bytes += sum(len(payload.data) for payload in reading.payloads)
        overdue = time.monotonic() - self._since >= _DELTA_SECONDS
        if overdue or len(self._changed) >= _DELTA_FILES or self._bytes >= _DELTA_BYTES:
            self._append()

    def _is_stored(self, payload: Payload) -> bool:
        """Whether the log has the payload undamaged. If not, the scan stores it again."""
        try:
            self._log.payload(payload.digest)
        except LogDamaged:
            return False
        return True

    def _append(self, removed: Sequence[str] = ()) -> None:
        if not self._changed and not removed:
            return
        sources = {source for source, _ in self._renamed}
        self.counts["removed"] += len(set(removed) - sources)
        delta = FileDelta(
            tuple(sorted(self._changed, key=lambda entry: entry.path)),
            tuple(sorted(sources.union(removed))),
            tuple(sorted(self._renamed)),
        )
        payload = Payload.of(msgspec.msgpack.encode(delta))
        event = FilesScanned(self._checkout.id, payload.digest)
        known = ChainMap(self._files, *(each.files for each in self._scan_state.checkouts.values()))
        payloads = [*self._payloads, payload]
        self._log.record(self._checkout.project, [event], payloads, predecessors=delta.predecessors(known))
        self._scan_state.catch_up()
        self.counts["events"] += 1
        self._changed, self._renamed, self._payloads = [], [], []
        self._bytes, self._since = 0, time.monotonic()
