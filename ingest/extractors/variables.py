"""A file's local variables and type parameters, and which of them a name means at a position."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from tree_sitter import Node

_TYPE_NAME = re.compile(r"[^<>,]+")
_MOST_NAMESAKES = 64
"""How many earlier variables of a name are tried, which keeps a generated file linear."""


class Variable(Struct):
    match: dict[str, list["Node"]]
    role: str
    visible: int
    """From this offset on."""
    block: tuple[int, int]
    is_symbol: bool
    """It names a definition, such as a nested function, which the resolver finds by itself."""
    earlier: "Variable | None" = None
    """The one that it assigns again."""
    expression: str | None = None


class Variables:
    def __init__(self, blocks: Iterable[tuple[int, int]], length: int, hoisted: bool) -> None:
        """`hoisted`: a variable hides others in all its block, even before its declaration."""
        self._hoisted = hoisted
        self._starts, self._blocks = innermost(blocks, length)
        self._by_name: dict[str, list[Variable]] = defaultdict(list)
        self._positions: dict[str, list[int]] = defaultdict(list)
        self._generics: dict[str, list[tuple[int, int, str]]] = defaultdict(list)

    @property
    def names(self) -> Iterable[str]:
        return self._by_name

    def block_at(self, offset: int) -> tuple[int, int]:
        return self._blocks[bisect_right(self._starts, offset) - 1]

    def add(self, name: str, variable: Variable) -> None:
        """In the order in which they become visible."""
        known = self._by_name[name]
        if known and known[-1].block == variable.block:
            variable.earlier = known[-1]
        known.append(variable)
        self._positions[name].append(variable.visible)

    def find(self, name: str, offset: int) -> Variable | None:
        if (known := self._by_name.get(name)) is None:
            return None
        after = bisect_right(self._positions[name], offset)
        found = None
        for index in range(after - 1, max(after - _MOST_NAMESAKES, 0) - 1, -1):
            if offset < known[index].block[1]:
                found = known[index]
                break
        if self._hoisted and after < len(known):
            start, end = known[after].block
            if start <= offset < end and (found is None or found.block[0] < start):
                return known[after]
        return found

    def add_generic(self, name: str, start: int, end: int, spelled: str) -> None:
        self._generics[name].append((start, end, spelled))

    def with_generics(self, spelled: str, offset: int) -> str:
        """A type with the type parameters in scope written by their numbers."""
        if not self._generics:
            return spelled

        def numbered(name: re.Match[str]) -> str:
            known = self._generics.get(name[0], ())
            after = bisect_right(known, (offset + 1,))
            nearest = reversed(known[max(after - _MOST_NAMESAKES, 0) : after])
            found = next((each for _, end, each in nearest if offset < end), name[0])
            return name[0] if spelled.startswith("<", name.end()) else found

        return _TYPE_NAME.sub(numbered, spelled)


def innermost(spans: Iterable[tuple[int, int]], length: int) -> tuple[list[int], list[tuple[int, int]]]:
    """A text cut into stretches: where each starts, and the innermost of the nested spans that holds it."""
    stack = [(0, length + 1)]
    starts, owners = [0], stack[:]
    for span in (*sorted(spans, key=lambda span: (span[0], -span[1])), (length, length)):
        while stack[-1][1] <= span[0]:
            starts.append(stack.pop()[1])
            owners.append(stack[-1])
        stack.append(span)
        starts.append(span[0])
        owners.append(span)
    return starts, owners
