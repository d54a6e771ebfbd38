"""A localisation case, and how an answer to it is scored."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from lodemap.domain.facts import Symbol
from lodemap.domain.functions import functions_of

CUTOFFS = (1, 3, 5, 10)

LineRanges = tuple[int, int]


class Case(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A task, with the files and lines that its real fix changed."""

    id: str | int = ""
    repo: str | None = None
    commit: str | None = None
    """The state before the fix."""
    task: Annotated[str, Meta(pattern=r"\S")]
    expected_files: Annotated[list[str], Meta(min_length=1)]
    expected_lines: dict[str, list[LineRanges]] = {}


class Accuracy(Struct, frozen=True):
    acc: dict[int, float]
    """By k, the percentage of cases with all their expected files among the first k."""
    mrr: float
    """The mean of one over the rank of the first expected file."""


def ranks_of(case: Case, ranked: Sequence[str]) -> list[int]:
    """Each expected file's rank from 1, or 0 where it is missing."""
    return ranks_in(case.expected_files, ranked)


def ranks_in(expected: Sequence[object], ranked: Sequence[object]) -> list[int]:
    return [ranked.index(each) + 1 if each in ranked else 0 for each in expected]


def accuracy(ranks: Sequence[Sequence[int]]) -> Accuracy:
    count = max(len(ranks), 1)
    return Accuracy(
        {k: round(100 * sum(all(0 < r <= k for r in each) for each in ranks) / count, 1) for k in CUTOFFS},
        round(sum(max(1 / r if r else 0 for r in each) for each in ranks) / count, 3),
    )


def changed_functions(case: Case, symbols: Mapping[str, Sequence[Symbol]]) -> list[tuple[str, str]]:
    """The path and name of each function that holds an expected line. `symbols` are by expected file."""
    found = (
        (path, symbol.name)
        for path, expected in case.expected_lines.items()
        for symbol in map(symbols.get(path, ()).__getitem__, functions_of(symbols.get(path, ())))
        if any(symbol.start <= last and first <= symbol.end for first, last in expected)
    )
    return list(dict.fromkeys(found))


def covers_a_line(case: Case, shown: Mapping[str, Sequence[LineRanges]]) -> bool:
    return any(
        start <= last and first <= end
        for path, expected in case.expected_lines.items()
        for first, last in expected
        for start, end in shown.get(path, ())
    )
