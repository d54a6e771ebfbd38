"""One checkout's files as a searchable whole, kept in memory and cheap to bring up to date."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import compress
from operator import is_not
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lodemap.domain.files import FileEntry, Role
from lodemap.projections.text.documents import TermCounts
from lodemap.projections.text.outline import Outline
from lodemap.projections.text.postings import Matches, Postings, add_up, look_up, pack_postings, rarity
from lodemap.projections.text.terms import Field, Integers, Scores, Terms

_ROLE_CODES = {role: code for code, role in enumerate(Role)}
_OPEN_OUTLINES = 1500
_BATCH = 1000
_MOST_CHURN = 0.25
"""The share of files that may be replaced before the postings are sorted afresh."""


class DocumentStore(Protocol):
    """Where indexed files are kept."""

    def bags(self, entries: Sequence[FileEntry]) -> list[TermCounts]: ...

    def outline(self, entry: FileEntry) -> Outline: ...

    def text(self, entry: FileEntry) -> str: ...

    def unredacted(self, entry: FileEntry) -> str: ...


class Paths:
    """A checkout's paths, sorted. A file's place here is its number in every array of scores."""

    def __init__(self, paths: list[str]) -> None:
        self.all = paths
        self.number = {path: number for number, path in enumerate(paths)}

    @cached_property
    def by_stem(self) -> dict[str, list[int]]:
        """Files by their lower-case name up to its first dot, as a module or a path would name them."""
        found: dict[str, list[int]] = {}
        for number, path in enumerate(self.all):
            found.setdefault(stem(path).lower(), []).append(number)
        return found

    def ending(self, ending: str, among: list[int]) -> list[int]:
        """The files whose paths end in these whole names."""
        paths, below = self.all, f"/{ending}"
        return [file for file in among if paths[file].endswith(below) or paths[file] == ending]

    @cached_property
    def folder_names(self) -> set[str]:
        return set("/".join({path.rpartition("/")[0] for path in self.all}).split("/"))

    @cached_property
    def folders(self) -> Integers:
        numbers: dict[str, int] = {}
        return np.array([numbers.setdefault(p.rpartition("/")[0], len(numbers)) for p in self.all], np.int64)


def stem(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[:1] + name[1:].partition(".")[0]


class Corpus:
    """Scores never depend on the order of updates: statistics count the live files alone."""

    lengths: dict[Field, Integers]
    _slots: dict[FileEntry, int]
    _settled_slots: int
    _settled: Postings
    _recent: Postings
    _measures: Integers
    _roles: Integers

    def __init__(self, chunk_index: DocumentStore) -> None:
        self.paths = Paths([])
        self.entries: list[FileEntry] = []
        self.derived: object = None
        """A place for what a reader works out from this corpus, so that it is freed with it."""
        self._store = chunk_index
        self._slot_of_file: Integers = np.zeros(0, np.int64)
        self._outlines: OrderedDict[FileEntry, Outline] = OrderedDict()
        self._start_afresh()

    def __len__(self) -> int:
        return len(self.entries)

    def update(self, files: Mapping[str, FileEntry]) -> None:
        changed = self._take_entries(files)
        new = [entry for file in changed if (entry := self.entries[file]) not in self._slots]
        afresh = len(self._slots) - self._settled_slots + len(new) > _MOST_CHURN * self._settled_slots
        if afresh:
            self._start_afresh()
            self._settled = self._add(self.entries)
            self._settled_slots = len(self._slots)
            changed = range(len(self.entries))
        elif new:
            self._recent = np.concatenate([self._recent, self._add(new)])
            self._recent.sort()
        slots = self._slot_of_file
        slots[changed] = [self._slots[self.entries[file]] for file in changed]
        self._file_of_slot = np.full(len(self._slots), -1)
        self._file_of_slot[slots] = np.arange(len(slots))
        body, names, path, self._roles = self._measures[slots].T.copy()
        self._by_roles: dict[tuple[Role, ...], NDArray[np.bool_]] = {}
        # Words are judged rare or common mainly among source files, which is where most answers lie.
        self._standing = np.where(self.has_role(Role.SOURCE), 1.0, 0.125) * (body > 0)
        self._standing[self.has_role(Role.TRANSLATION, Role.GENERATED, Role.VENDORED, Role.DATA)] /= 8
        self.lengths = {Field.BODY: body, Field.NAMES: names, Field.PATH: path}

    def _take_entries(self, files: Mapping[str, FileEntry]) -> Sequence[int]:
        """Returns the numbers of the files that may have changed."""
        before = self.entries
        if len(files) == len(before):
            with suppress(KeyError):
                self.entries = list(map(files.__getitem__, self.paths.all))
                return list(compress(range(len(before)), map(is_not, before, self.entries)))
        self.paths = Paths(sorted(files))
        self.entries = list(map(files.__getitem__, self.paths.all))
        self._slot_of_file = np.zeros(len(files), np.int64)
        return range(len(files))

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
        self._slots = {}
        self._settled_slots = 0
        self._settled = np.zeros(0, np.uint64)
        self._recent = np.zeros(0, np.uint64)
        self._measures = np.zeros((0, 4), np.int64)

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
        slots = np.arange(len(self._slots), len(self._slots) + len(entries))
        self._slots.update(zip(entries, slots.tolist(), strict=True))
        measures = [
            (bag.body_length, bag.names_length, bag.path_length, _ROLE_CODES[entry.role])
            for bag, entry in zip(bags, entries, strict=True)
        ]
        self._measures = np.concatenate([self._measures, np.array(measures, np.int64).reshape(-1, 4)])
        return pack_postings(
            np.frombuffer(b"".join(bag.keys for bag in bags), np.uint32),
            np.repeat(slots, np.array([len(bag.counts) for bag in bags], np.int64)),
            np.frombuffer(b"".join(bag.counts for bag in bags), np.uint8),
        )
