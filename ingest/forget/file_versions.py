"""Indexes every stored version of a file: its project and path, and when it was replaced."""

from collections.abc import Callable, Iterable
from datetime import datetime

from lodemap.domain.files import FileEntry
from lodemap.domain.payloads import PayloadsErased
from lodemap.domain.projects import CheckoutRemoved
from lodemap.domain.scans import FilesScanned
from lodemap.ingest.log.event_log import EventLog

ProjectPath = tuple[str, str]
"""A project and a path."""
NAMES = (FilesScanned.NAME, CheckoutRemoved.NAME, PayloadsErased.NAME)


class FileVersions:
    """By the digests of texts and facts. Equal bytes are stored once, so it covers the whole home."""

    def __init__(self, log: EventLog) -> None:
        self.position = log.head().position
        self.places: dict[str, set[ProjectPath]] = {}
        self.current: dict[str, set[ProjectPath]] = {}
        self.texts: set[str] = set()
        self.replaced: dict[str, datetime] = {}
        """When each was last replaced or removed in a checkout."""
        self.checkouts: dict[tuple[str, str], dict[str, FileEntry]] = {}
        """The files that each has now, by project and checkout."""
        checkouts = self.checkouts
        for recorded in log.read(until=self.position, names=NAMES[:2]):
            event, project, time = recorded.event, recorded.envelope.project, recorded.envelope.time
            if isinstance(event, CheckoutRemoved):
                for entry in checkouts.pop((project, event.checkout), {}).values():
                    self._mark_replaced(_digests(entry), time)
            elif isinstance(event, FilesScanned):
                delta, files = event.read(log), checkouts.setdefault((project, event.checkout), {})
                for path in (*delta.removed, *(entry.path for entry in delta.changed)):
                    self._mark_replaced(_digests(files.pop(path, None)), time)
                for entry in delta.changed:
                    files[entry.path] = entry
                    self.texts.update([entry.text] * bool(entry.size))
                    for digest in _digests(entry):
                        self.places.setdefault(digest, set()).add((project, entry.path))
        for (project, _), files in checkouts.items():
            for path, entry in files.items():
                for digest in _digests(entry):
                    self.current.setdefault(digest, set()).add((project, path))

    def superseded(self, before: datetime, project: str | None = None) -> set[str]:
        return {
            digest
            for digest, time in self.replaced.items()
            if time < before and digest not in self.current and project in (None, *self.projects(digest))
        }

    def at(self, project: str, chosen: Callable[[str], bool]) -> set[str]:
        return {
            digest
            for digest, places in self.places.items()
            if any(owner == project and chosen(path) for owner, path in places)
        }

    def projects(self, digest: str) -> set[str]:
        return {project for project, _ in self.places.get(digest, ())}

    def by_project(self, digests: Iterable[str]) -> dict[str, set[str]]:
        """Each project that names a payload must hear of its erasure, or its scans would count on it."""
        found: dict[str, set[str]] = {}
        for digest in digests:
            for project in self.projects(digest):
                found.setdefault(project, set()).add(digest)
        return found

    def _mark_replaced(self, digests: Iterable[str], time: datetime) -> None:
        for digest in digests:
            self.replaced[digest] = max(time, self.replaced.get(digest, time))


def _digests(entry: FileEntry | None) -> list[str]:
    return [digest for digest in (entry.text, entry.facts) if digest] if entry else []
