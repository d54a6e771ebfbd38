"""One checkout's files as a searchable whole, cheap to bring up to date."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import compress, count, repeat
from operator import is_not
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lodemap.domain.files import FileEntry, Role
from lodemap.projections.text.documents import TermCounts
from lodemap.projections.text.outline import Outline
from lodemap.projections.text.paths import Paths
from lodemap.projections.text.postings import Matches, Postings, add_up, look_up, pack_postings, rarity
from lodemap.projections.text.postings_file import MEASURES, PostingsFile, SortedPostings, version_keys
from lodemap.projections.text.terms import Field, Integers, Scores, Terms

_ROLE_CODES = {role: code for code, role in enumerate(Role)}
_OPEN_OUTLINES, _IDLE_OUTLINES = 1500, 300
_BATCH = 1000
_MOST_CHURN = 0.25
"""The share of files that may be replaced before the postings are sorted afresh."""


class DocumentStore(Protocol):
    """Where indexed files are kept."""

    def bags(self, entries: Sequence[FileEntry]) -> list[TermCounts]: ...

    def outline(self, entry: FileEntry) -> Outline: ...

    def text(self, entry: FileEntry) -> str: ...

    def unredacted(self, entry: FileEntry) -> str: ...


class Corpus:
    """Scores never depend on the order of updates: statistics count the live files alone."""

    lengths: dict[Field, Integers]
    _settled_slots: int
    _settled: Postings
    _recent: Postings
    _measures: Integers
    _roles: Integers

    def __init__(self, store: DocumentStore, file: PostingsFile | None = None) -> None:
        self.paths = Paths([])
        self.entries: list[FileEntry] = []
        self.derived: object = None
        """A place for what a reader works out from this corpus, so that it is freed with it."""
        self._store = store
        self._file = file
        self._slot_of_file: Integers = np.zeros(0, np.int64)
        self._outlines: OrderedDict[FileEntry, Outline] = OrderedDict()
        self._start_afresh()

    def __len__(self) -> int:
        return len(self.entries)

    def update(self, files: Mapping[str, FileEntry]) -> None:
        """Each version of a file has a slot, which is its document's number in the postings."""
        is_first, new = not self.entries, self._take_entries(files)
        if is_first and self._file and (saved := self._file.load()):
            self._settle(saved)
            known = dict(zip(saved.keys.tolist(), count()))
            self._slot_of_file[:] = list(map(known.get, version_keys(self.entries).tolist(), repeat(-1)))
            new = np.flatnonzero(self._slot_of_file < 0).tolist()
        if len(self._measures) - self._settled_slots + len(new) > _MOST_CHURN * self._settled_slots:
            self._sort_afresh()
        elif new:
            self._slot_of_file[new] = np.arange(len(new)) + len(self._measures)
            self._recent = np.concatenate([self._recent, self._add([self.entries[file] for file in new])])
            self._recent.sort()
        slots = self._slot_of_file
        self._file_of_slot = np.full(len(self._measures), -1)
        self._file_of_slot[slots] = np.arange(len(slots))
        body, names, path, self._roles = self._measures[slots].T.copy()
        self._by_roles: dict[tuple[Role, ...], NDArray[np.bool_]] = {}
        # Words are judged rare or common mainly among source files, which is where most answers lie.
        self._standing = np.where(self.has_role(Role.SOURCE), 1.0, 0.125) * (body > 0)
        self._standing[self.has_role(Role.TRANSLATION, Role.GENERATED, Role.VENDORED, Role.DATA)] /= 8
        self.lengths = {Field.BODY: body, Field.NAMES: names, Field.PATH: path}

    def release_memory(self) -> None:
        while len(self._outlines) > _IDLE_OUTLINES:
            self._outlines.popitem(last=False)
        if self._file:
            self._file.release_memory()

    def close(self) -> None:
        """Lets go of the mapped file."""
        self._start_afresh()
        self._file = self.derived = None

    def _take_entries(self, files: Mapping[str, FileEntry]) -> list[int]:
        """Returns the numbers of the files that are new or have changed."""
        before: Sequence[FileEntry | None] = self.entries
        entries = None
        if len(files) == len(before):
            with suppress(KeyError):
                entries = list(map(files.__getitem__, self.paths.all))
        if entries is None:
            self.paths = Paths(sorted(files), self.paths)
            self._slot_of_file = self.paths.carried(self._slot_of_file)
            before = list(map([*before, None].__getitem__, self.paths.former.tolist()))
            entries = list(map(files.__getitem__, self.paths.all))
        self.entries = entries
        return [
            file for file in compress(count(), map(is_not, before, entries)) if before[file] != entries[file]
        ]

    def has_role(self, *roles: Role) -> NDArray[np.bool_]:
        """The same array comes back while it is true, so it cannot be written to."""
        if roles not in self._by_roles:
            wanted = np.zeros(len(Role), bool)
            wanted[[_ROLE_CODES[role] for role in roles]] = True
            self._by_roles[roles] = wanted[self._roles]
            self._by_roles[roles].flags.writeable = False
        return self._by_roles[roles]

    def find(self, terms: Terms, field: Field = Field.BODY) -> Matches:
        keys = terms ^ np.uint32(field)
        parts = look_up(self._settled, keys), look_up(self._recent, keys)
        files = self._file_of_slot[np.concatenate([part.document for part in parts])]
        live = files >= 0
        return Matches(
            np.concatenate([part.asked for part in parts])[live],
            files[live],
            np.concatenate([part.count for part in parts])[live],
        )

    def in_some_path(self, terms: Terms) -> NDArray[np.bool_]:
        return self.find(terms, Field.PATH).found(len(terms))

    def rarity(self, matches: Matches, terms: int) -> Scores:
        holders = add_up(matches.asked, self._standing[matches.document], terms)
        return rarity(holders, float(self._standing.sum()) + 1)

    def relative_lengths(self, field: Field) -> Scores:
        lengths = self.lengths[field]
        mean = float((lengths * self._standing).sum()) / max(float(self._standing.sum()), 1e-9)
        return lengths / max(mean, 1.0)

    def outline(self, file: int) -> Outline:
        entry = self.entries[file]
        if entry in self._outlines:
            self._outlines.move_to_end(entry)
        else:
            self._outlines[entry] = self._store.outline(entry)
            if len(self._outlines) > _OPEN_OUTLINES:
                self._outlines.popitem(last=False)
        return self._outlines[entry]

    def text(self, file: int) -> str:
        return self._store.text(self.entries[file])

    def unredacted(self, file: int) -> str:
        """Quicker than `text`, to pass over files that cannot match. Never show it."""
        return self._store.unredacted(self.entries[file])

    def lines(self, file: int) -> list[str]:
        return self.text(file).split("\n")

    def _start_afresh(self) -> None:
        self._settled_slots = 0
        self._settled = np.zeros(0, np.uint64)
        self._recent = np.zeros(0, np.uint64)
        self._measures = np.zeros((0, MEASURES), np.int64)

    def _sort_afresh(self) -> None:
        self._start_afresh()
        postings = self._add(self.entries)
        self._settled_slots, self._settled = len(self.entries), postings
        self._slot_of_file = np.arange(len(self.entries))
        if self._file:
            self._settle(
                self._file.save(SortedPostings(version_keys(self.entries), self._measures, postings))
            )

    def _settle(self, found: SortedPostings) -> None:
        self._settled_slots, self._settled, self._measures = (
            len(found.keys),
            found.postings,
            found.measures.copy(),
        )

    def _add(self, entries: Sequence[FileEntry]) -> Postings:
        """In batches, so that little more than the postings is in memory at once."""
        packed = bytearray()
        for start in range(0, len(entries), _BATCH):
            packed += self._add_batch(entries[start : start + _BATCH]).data
        postings = np.frombuffer(packed, np.uint64)
        postings.sort()
        return postings

    def _add_batch(self, entries: Sequence[FileEntry]) -> Postings:
        bags = self._store.bags(entries)
        slots = np.arange(len(entries)) + len(self._measures)
        measures = [
            (bag.body_length, bag.names_length, bag.path_length, _ROLE_CODES[entry.role])
            for bag, entry in zip(bags, entries, strict=True)
        ]
        self._measures = np.concatenate([self._measures, np.array(measures, np.int64).reshape(-1, MEASURES)])
        return pack_postings(
            np.frombuffer(b"".join(bag.keys for bag in bags), np.uint32),
            np.repeat(slots, np.array([len(bag.counts) for bag in bags], np.int64)),
            np.frombuffer(b"".join(bag.counts for bag in bags), np.uint8),
        )
