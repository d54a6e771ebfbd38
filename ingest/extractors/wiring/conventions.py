"""A convention is a pattern that finds where a file defines or uses a shared name."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from msgspec import Struct

from lodemap.domain.facts import Symbol
from lodemap.domain.routes import VISITED

DEFINES = "defines"
MAPS = "maps"
"""A class stands for the table."""
NAMES = "names"
"""The same, but for the symbol that it stands in and not the class around that."""
FILE, VALUES = "file", "values"
"""Spaces whose names are a file's path, and a key of the chart's `values.yaml`."""


class Hit(Struct):
    match: re.Match[str]
    path: str
    owner: Symbol | None
    """The innermost symbol around it."""

    @property
    def name(self) -> str:
        return next(filter(None, self.match.groups()), "")

    @property
    def owner_name(self) -> str:
        return self.owner.name if self.owner else ""


class Convention(Struct, frozen=True):
    languages: str
    signs: str
    """Words, of which the file must hold one. This is quicker than the pattern."""
    pattern: str
    space: str
    kind: str
    """`DEFINES`, `MAPS`, `NAMES`, or a kind of link."""
    names: Callable[[Hit], str | Iterable[str]] = lambda hit: hit.name
    """By default, the first group that matched."""
    value: Callable[[Hit], str] = lambda hit: hit.owner_name
    """What a defined name stands for."""
    members: Callable[[Hit], Iterable[str]] = lambda _: ()
    """The types or services that a used name may belong to; for a route, its method."""
    manner: str = VISITED
    """Of a request that has no method."""
    body: str = ""
    """For a class that has its table by default: a pattern that the class's text must match."""


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.MULTILINE)


def quoted(pattern: str = r"[\w.-]{1,120}+") -> str:
    return f"""["'`]({pattern})["'`]"""
