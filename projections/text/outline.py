"""Cuts a file into passages: the pieces, a function or a screenful long, that an answer can point at."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.domain.facts import Symbol
from lodemap.domain.functions import CALLABLE_KINDS
from lodemap.projections.text.documents import own_name, short_name
from lodemap.projections.text.terms import LINE_END, Integers, Terms, name_key, terms

LONGEST_PASSAGE = 60
_SHORTEST_MEMBER = 4


class Outline(Struct, frozen=True):
    """An indexed file, opened for reading. Arrays named in the plural have an item for each passage."""

    vocabulary: Terms
    sequence: NDArray[np.unsignedinteger]
    line_ends: Integers
    """For each line, the place in `sequence` of its end."""
    symbols: Sequence[Symbol]
    starts: Integers
    ends: Integers
    lengths: Integers
    owners: Integers
    """The index in `symbols` of what a passage belongs to, or -1."""
    callables: NDArray[np.bool_]
    name_keys: Terms
    """Three columns: the keys of the owner's own name, its short name and its parent's name."""
    name_terms: Terms
    """The terms of each passage's name, and after them of its parent's, each closed by `LINE_END`."""

    def symbol(self, passage: int) -> Symbol | None:
        owner = int(self.owners[passage])
        return self.symbols[owner] if owner >= 0 else None


def outline(vocabulary: Terms, sequence: NDArray[np.unsignedinteger], symbols: Sequence[Symbol]) -> Outline:
    line_ends = np.flatnonzero(sequence == LINE_END)
    line_count = len(line_ends)
    if line_count > 1 and line_ends[-1] == line_ends[-2] + 1:
        line_count -= 1  # What follows the last line's end is no line.
    owner_of_line = _owners(symbols, line_count)
    edges = [0, *(np.flatnonzero(np.diff(owner_of_line)) + 1).tolist(), line_count]
    firsts = np.array([first for low, high in pairwise(edges) for first in _split(low, high)])
    ends = np.append(firsts[1:], line_count)
    lengths = np.diff(line_ends[ends - 1], prepend=-1) - (ends - firsts)
    # A run of lines with no term, such as the gap between two methods, is no passage.
    firsts, ends, lengths = firsts[lengths > 0], ends[lengths > 0], lengths[lengths > 0]
    owners = owner_of_line[firsts]
    names = [_names(symbols[owner]) if owner >= 0 else ("", "", "") for owner in owners.tolist()]
    return Outline(
        vocabulary,
        sequence,
        line_ends,
        symbols,
        firsts + 1,
        ends,
        lengths,
        owners,
        np.array([owner >= 0 and symbols[owner].kind in CALLABLE_KINDS for owner in owners.tolist()], bool),
        np.array([name_key(name) for three in names for name in three], np.uint32).reshape(-1, 3),
        terms("".join(f"{own}\n{parent}\n" for own, _, parent in names)),
    )


def _owners(symbols: Sequence[Symbol], line_count: int) -> Integers:
    owner_of_line = np.full(line_count, -1)
    whole_until = 0
    for index, symbol in enumerate(symbols):
        size = symbol.end - symbol.start + 1
        is_callable = symbol.kind in CALLABLE_KINDS
        if symbol.end <= whole_until or (size < _SHORTEST_MEMBER and "." in symbol.name and not is_callable):
            continue
        owner_of_line[max(symbol.start, 1) - 1 : symbol.end] = index
        if is_callable and size <= LONGEST_PASSAGE:
            whole_until = symbol.end
    return owner_of_line


def _split(low: int, high: int) -> range:
    pieces = -(-(high - low) // LONGEST_PASSAGE)
    return range(low, high, -(-(high - low) // pieces))


def _names(symbol: Symbol) -> tuple[str, str, str]:
    own, short = own_name(symbol).replace("\n", " "), short_name(symbol).replace("\n", " ")
    return own, short, short.rpartition(".")[0]
