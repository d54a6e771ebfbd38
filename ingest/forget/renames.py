"""Finds the versions that files had under earlier names, from the log alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from msgspec import Struct

from lodemap.domain.commits import CommitsRecorded
from lodemap.domain.files import FileEntry
from lodemap.domain.scans import FilesScanned
from lodemap.ingest.log.event_log import EventLog

_SIMILAR = 0.5
"""The share of lines that a file must keep to count as moved and edited, as in Git."""


class _Version(Struct, eq=False):
    checkout: str
    entry: FileEntry
    scan: int
    """Counts the deltas of its checkout."""
    previous: "_Version | None"
    ended: int | None = None
    removed: bool = False


def earlier_versions(log: EventLog, project: str, chosen: Callable[[str], bool]) -> set[FileEntry]:
    """What the chosen files were before each rename. A new file that took an old name is left out."""
    history = _FileHistory(log, project)
    waiting = [version for path, versions in history.by_path.items() if chosen(path) for version in versions]
    seen = set(waiting)
    for version in waiting:
        found = {*history.sources(version), version.previous} - seen
        seen.update(fresh := [each for each in found if each])
        waiting += fresh
    return {version.entry for version in seen if not chosen(version.entry.path)}


class _FileHistory:
    def __init__(self, log: EventLog, project: str) -> None:
        self.by_path: dict[str, list[_Version]] = defaultdict(list)
        self._by_blob: dict[str, list[_Version]] = defaultdict(list)
        self._removed: dict[tuple[str, int], list[_Version]] = defaultdict(list)
        self._git_sources: dict[str, set[str]] = defaultdict(set)
        self._lines = cache(lambda digest: {*(log.payload(digest) or b"").split(b"\n")} - {b""})
        live: dict[tuple[str, str], _Version] = {}
        scans: dict[str, int] = defaultdict(int)
        for recorded in log.read(project=project, names=[FilesScanned.NAME, CommitsRecorded.NAME]):
            if isinstance(event := recorded.event, CommitsRecorded):
                for old, new in (pair for commit in event.read(log) for pair in commit.renames):
                    self._git_sources[new].add(old)
            elif isinstance(event, FilesScanned):
                checkout, delta = event.checkout, event.read(log)
                scan = scans[checkout] = scans[checkout] + 1
                for path in delta.removed:
                    if gone := live.pop((checkout, path), None):
                        gone.ended, gone.removed = scan, True
                        self._removed[checkout, scan].append(gone)
                for entry in delta.changed:
                    if previous := live.get((checkout, entry.path)):
                        previous.ended = scan
                    version = live[checkout, entry.path] = _Version(checkout, entry, scan, previous)
                    self.by_path[entry.path].append(version)
                    self._by_blob[entry.blob].append(version)

    def sources(self, new: _Version) -> Iterator[_Version]:
        """The versions under other names that it was moved from: by equal bytes, by Git, or by likeness."""
        same = self._by_blob[new.entry.blob] if new.entry.blob and new.entry.size else []
        moved = [
            old
            for old in same
            if old.checkout == new.checkout
            and old.scan < new.scan
            and (old.ended == new.scan or (old.removed and (old.ended or 0) <= new.scan + 1))
        ]
        yield from moved
        if new.previous:
            return
        for name in self._git_names(new.entry.path):
            has_moved = {each.checkout for each in self.by_path[new.entry.path]}
            for old in self.by_path.get(name, ()):
                if old.checkout not in has_moved or (old.checkout == new.checkout and old.scan < new.scan):
                    yield old
        if not moved and new.entry.text:
            # A move may straddle two deltas: a large scan lists its removals last.
            near = [old for step in (-1, 0, 1) for old in self._removed[new.checkout, new.scan + step]]
            best = max(near, key=lambda old: self._likeness(old, new), default=None)
            if best and self._likeness(best, new) >= _SIMILAR:
                yield best

    def _git_names(self, path: str) -> list[str]:
        names = [path]
        for name in names:
            names += self._git_sources.get(name, set()).difference(names)
        return names[1:]

    def _likeness(self, old: _Version, new: _Version) -> float:
        if not old.entry.text or old.scan >= new.scan:
            return 0
        before, after = self._lines(old.entry.text), self._lines(new.entry.text)
        return len(before & after) / max(len(before), len(after), 1)
