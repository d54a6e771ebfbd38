"""What differs between a commit and the work tree, or between two commits."""

from difflib import SequenceMatcher
from functools import cached_property

from msgspec import Struct

from lodemap.domain.facts import FileFacts, decode_facts
from lodemap.domain.files import FileEntry

_LONGEST_COMPARED = 20_000
"""In lines. A longer file counts as changed throughout."""


class FileVersion(Struct, frozen=True, dict=True):
    entry: FileEntry
    text: bytes = b""
    encoded_facts: bytes = b""

    @cached_property
    def facts(self) -> FileFacts:
        return decode_facts(self.encoded_facts)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.decode(errors="replace").split("\n")


class ChangedLines(Struct, frozen=True):
    """Lines count from 1, and blank ones are left out."""

    removed: frozenset[int]
    added: frozenset[int]
    cut_after: frozenset[int]
    """The lines of the new version after which some were taken out, with none in their place."""

    def touch(self, first: int, last: int) -> bool:
        """Whether these lines of the new version were edited."""
        return any(first <= n <= last for n in self.added) or any(first <= n < last for n in self.cut_after)


class FileDiff(Struct, frozen=True, dict=True):
    old: FileVersion | None
    new: FileVersion | None

    @cached_property
    def lines(self) -> ChangedLines | None:
        """None unless both versions have a text to compare."""
        if not (self.old and self.new and self.old.entry.text and self.new.entry.text):
            return None
        old, new = self.old.lines, self.new.lines
        if max(len(old), len(new)) > _LONGEST_COMPARED:
            return None
        removed, added, cut = set[int](), set[int](), set[int]()
        for change, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
            if change != "equal":
                gone = [at + 1 for at in range(old_from, old_to) if old[at].strip()]
                come = [at + 1 for at in range(new_from, new_to) if new[at].strip()]
                removed.update(gone)
                added.update(come)
                cut.update([new_from] if gone and not come else ())
        return ChangedLines(frozenset(removed), frozenset(added), frozenset(cut))

    def touches(self, first: int, last: int) -> bool:
        return self.lines is None or self.lines.touch(first, last)


class Diff(Struct, frozen=True):
    base: str
    """The commit that is compared with, or "" before the first."""
    files: dict[str, FileDiff]
    """By path, in order."""
    caveats: tuple[str, ...] = ()
    """What could not be compared, and what to do about it."""
    commits: frozenset[str] = frozenset()
    """Those of the checkout's history that came after the base."""

    def former_facts(self) -> list[tuple[FileEntry, bytes]]:
        """The old versions of the files that went, or whose facts changed."""
        return [
            (each.old.entry, each.old.encoded_facts)
            for each in self.files.values()
            if each.old and (not each.new or each.new.entry.facts != each.old.entry.facts)
        ]
