"""A file's nested definitions, and which of them holds a position."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from tree_sitter import Node

QueryMatch = dict[str, list["Node"]]

TYPES = frozenset({"class", "interface", "struct", "enum", "trait", "object", "scope"})


class Definition(Struct, gc=False, eq=False):
    """A symbol, or the file itself, with the first offset of all that its own code names."""

    name: str
    kind: str
    parent: "Definition | None"
    start: int
    end: int
    index: int = -1
    """Among the file's symbols."""
    calls: dict[str, int] = {}
    uses: dict[str, int] = {}
    bases: dict[str, int] = {}


class Definitions:
    def __init__(self, length: int) -> None:
        self.all = [Definition("", "file", None, 0, length + 1)]
        self.open = self.all[:]
        self.named_at: dict[int, Definition] = {}
        # The source, cut into stretches: each starts at an offset and belongs to one innermost definition.
        self._offsets = [0]
        self._owners = self.all[:]

    def add(self, definition: Definition, name_offset: int) -> None:
        """In source order, after `close`."""
        self.all.append(definition)
        self.open.append(definition)
        self.named_at[name_offset] = definition
        self._offsets.append(definition.start)
        self._owners.append(definition)

    def close(self, until: int, next_start: int) -> None:
        while self.open[-1].end <= until:
            self._offsets.append(max(min(self.open.pop().end, next_start), self._offsets[-1]))
            self._owners.append(self.open[-1])

    def at(self, offset: int) -> Definition:
        return self._owners[bisect_right(self._offsets, offset) - 1]

    def stretches(self) -> Iterator[tuple[Definition, int, int]]:
        return zip(self._owners, self._offsets, [*self._offsets[1:], self.all[0].end], strict=True)
