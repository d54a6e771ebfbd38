"""The events of a scan, which record what changed in a checkout since the last one."""

from collections.abc import Mapping

import msgspec
from msgspec import Struct

from lodemap.domain.events import Event
from lodemap.domain.files import FileEntry
from lodemap.domain.log import Payloads


class FileDelta(Struct, frozen=True, omit_defaults=True):
    changed: tuple[FileEntry, ...] = ()
    """New files and new versions."""
    removed: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()
    """(old, new) paths. The old is also in `removed`, and the new in `changed`."""

    def payloads(self) -> tuple[str, ...]:
        """The digests of the texts and facts that its entries name."""
        return tuple(digest for entry in self.changed for digest in (entry.text, entry.facts) if digest)

    def predecessors(self, before: Mapping[str, FileEntry]) -> dict[str, str]:
        """For each text and facts payload, that of the same file in `before`."""
        former = {new: old for old, new in self.renamed}
        pairs = ((entry, before.get(former.get(entry.path, entry.path))) for entry in self.changed)
        return {
            digest: earlier
            for entry, old in pairs
            if old
            for digest, earlier in ((entry.text, old.text), (entry.facts, old.facts))
            if digest and earlier
        }


class FilesScanned(Event, frozen=True):
    """Some files of a checkout changed. A large scan is a few of these, so that it can resume."""

    NAME = "files.scanned"
    checkout: str
    delta: str
    """The payload that holds the `FileDelta`."""

    def payloads(self) -> tuple[str, ...]:
        return (self.delta,)

    def read(self, log: Payloads) -> FileDelta:
        payload = log.payload(self.delta)
        return msgspec.msgpack.decode(payload, type=FileDelta) if payload else FileDelta()


class ScanFinished(Event, frozen=True):
    """A scan that found a change ran to its end."""

    NAME = "scan.finished"
    checkout: str
    head: str = ""
    """The commit that was checked out, or "" without Git."""
    branch: str = ""


class ScanReport(Struct, frozen=True):
    """What one scan found and did."""

    files: int = 0
    """How many the checkout holds now."""
    added: int = 0
    modified: int = 0
    removed: int = 0
    renamed: int = 0
    """Counted here alone, not as added or removed."""
    parsed: int = 0
    """Texts that were read afresh, because the project had not seen that version."""
    commits: int = 0
    """Commits newly recorded."""
    events: int = 0
    """Events appended: none if nothing changed."""
    head: str = ""
    branch: str = ""
