"""One checkout's edges between files, held in arrays: as objects they would take ten times the memory."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import count
from sys import intern

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.projections.links.edges import KINDS, TESTS, FileEdge, strength

_FIELDS = np.dtype([("kinds", "<u2"), ("count", "<u4"), ("certain", "?"), ("namesake", "?"), ("line", "<u4")])
_BITS = {kind: 1 << place for place, kind in enumerate(KINDS)}


class PackedEdges(Struct, frozen=True, array_like=True, gc=False):
    """One file's edges as they are stored, strongest first."""

    targets: list[str] = []
    fields: bytes = b""


def pack_edges(edges: Sequence[FileEdge]) -> PackedEdges:
    fields = [(sum(map(_BITS.__getitem__, e.kinds)), e.count, e.certain, e.namesake, e.line) for e in edges]
    return PackedEdges([edge.target for edge in edges], np.array(fields, _FIELDS).tobytes())


class EdgeTable:
    """`source`, `target` and `fields` are parallel. A file's number is its place in `paths`."""

    def __init__(self) -> None:
        self.paths: list[str] = []
        """In no order, and with files that have since been removed."""
        self.source: NDArray[np.int32] = np.zeros(0, np.int32)
        self.target: NDArray[np.int32] = np.zeros(0, np.int32)
        self.fields: NDArray[np.void] = np.zeros(0, _FIELDS)
        self.changes = 0
        """Rises when an edge comes, goes or changes in strength; not when only its line does."""
        self._numbers: dict[str, int] = {}

    def replace(self, edges: Mapping[str, PackedEdges]) -> None:
        """Give some files these edges in place of those that they had."""
        targets = [target for each in edges.values() for target in each.targets]
        new = [intern(path) for path in dict.fromkeys([*edges, *targets]) if path not in self._numbers]
        self._numbers.update(zip(new, count(len(self.paths))))
        self.paths += new
        owners = self._numbered(edges)
        source = np.repeat(owners, [len(each.targets) for each in edges.values()])
        target = self._numbered(targets)
        fields = np.frombuffer(b"".join(each.fields for each in edges.values()), _FIELDS)
        is_old = self._among(owners)[self.source]
        if (
            np.array_equal(self.source[is_old], source)
            and np.array_equal(self.target[is_old], target)
            and np.array_equal(self.fields[is_old][["count", "certain"]], fields[["count", "certain"]])
        ):
            self.fields[is_old] = fields
            return
        self.source = np.concatenate([self.source[~is_old], source])
        self.target = np.concatenate([self.target[~is_old], target])
        self.fields = np.concatenate([self.fields[~is_old], fields])
        self.changes += 1

    def leaving(self, paths: Collection[str]) -> list[FileEdge]:
        """Each file's are together, strongest first."""
        return self._edges(self._places(self.source, paths))

    def reaching(self, paths: Collection[str]) -> list[FileEdge]:
        return self._edges(self._places(self.target, paths))

    def tests(self, path: str) -> list[FileEdge]:
        """The edges from a file's tests: those named for it, then the strongest."""
        places = self._places(self.target, [path])
        return sorted(self._edges(places[self.fields["kinds"][places] & _BITS[TESTS] > 0]), key=strength)

    def reached_by(self, kind: str) -> set[str]:
        """The files that some link of a kind leads into."""
        return {self.paths[each] for each in self.target[self.fields["kinds"] & _BITS[kind] > 0].tolist()}

    def _places(self, ends: NDArray[np.int32], paths: Collection[str]) -> NDArray[np.intp]:
        numbers = self._numbered(path for path in paths if path in self._numbers)
        return np.flatnonzero(ends == numbers[0] if len(numbers) == 1 else self._among(numbers)[ends])

    def _edges(self, places: NDArray[np.intp]) -> list[FileEdge]:
        paths = self.paths
        return [
            FileEdge(paths[source], paths[target], _kinds(bits), links, certain, namesake, line)
            for source, target, (bits, links, certain, namesake, line) in zip(
                self.source[places].tolist(),
                self.target[places].tolist(),
                self.fields[places].tolist(),
                strict=True,
            )
        ]

    def _numbered(self, paths: Iterable[str]) -> NDArray[np.int32]:
        return np.fromiter(map(self._numbers.__getitem__, paths), np.int32)

    def _among(self, numbers: NDArray[np.int32]) -> NDArray[np.bool_]:
        chosen = np.zeros(len(self.paths), bool)
        chosen[numbers] = True
        return chosen


@cache
def _kinds(bits: int) -> tuple[str, ...]:
    return tuple(kind for kind, bit in _BITS.items() if bits & bit)
