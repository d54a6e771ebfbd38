"""Adds to a file's facts what its language's conventions find in its text."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice

from inflection import underscore
from msgspec import structs

from lodemap.domain.facts import USES, FileFacts, Pointer, Symbol
from lodemap.domain.routes import ROUTE, SENT, Request
from lodemap.domain.shared_names import MODEL, TABLE, SharedName
from lodemap.ingest.extractors.parts import MOST_POINTERS, LineCounter, SymbolsByLine
from lodemap.ingest.extractors.wiring import clients, deployment, services, tables, views
from lodemap.ingest.extractors.wiring.conventions import (
    DEFINES,
    FILE,
    MAPS,
    NAMES,
    VALUES,
    Convention,
    Hit,
    compiled,
)

VERSION = "wiring/2"
CONVENTIONS = tuple(
    each for subject in (tables, views, clients, services, deployment) for each in subject.CONVENTIONS
)

_COMMENT = re.compile(r"\s*+(?:#(?![\[{])|//|/?\*|<!--|>>>)")
_WORD = re.compile(r"[A-Za-z_]\w{1,60}")
_LONGEST_CLASS = 1000
"""In lines. Of a longer one, the start is read."""


@cache
def conventions_of(language: str) -> list[Convention]:
    return [each for each in CONVENTIONS if language in each.languages.split()]


def with_wiring(facts: FileFacts, language: str, path: str, text: str) -> FileFacts:
    found = _Found(facts, path, text)
    for convention in conventions_of(language):
        if any(sign in text for sign in convention.signs.split()):
            found.read(convention)
    if not (found.shared or found.pointers or found.requests):
        return facts
    return structs.replace(
        facts,
        shared=(*facts.shared, *found.shared.values())[:MOST_POINTERS],
        pointers=(*facts.pointers, *found.pointers.values())[: 2 * MOST_POINTERS],
        requests=(*facts.requests, *found.requests.values())[:MOST_POINTERS],
    )


class _Found:
    """Of like things in one symbol, the first is kept."""

    def __init__(self, facts: FileFacts, path: str, text: str) -> None:
        self._symbols = facts.symbols
        self._path = path
        self._text = text
        self._mapped: set[int] = set()
        self.shared: dict[object, SharedName] = {}
        self.pointers: dict[object, Pointer] = {}
        self.requests: dict[object, Request] = {}

    def read(self, convention: Convention) -> None:
        for number, line, hit in self._hits(convention):
            given = convention.names(hit)
            for name in filter(None, [given] if isinstance(given, str) else given):
                space, kind = convention.space, convention.kind
                if kind == DEFINES:
                    value = name if space == TABLE else convention.value(hit)
                    self.shared.setdefault((space, name, value), SharedName(space, name, value, line))
                elif kind in (MAPS, NAMES):
                    self._map(self._outermost(number) if kind == MAPS else number, name, convention, line)
                elif space == ROUTE:
                    method = "".join(convention.members(hit))
                    self.requests.setdefault(
                        (number, method, name),
                        Request(number, line, method, name, manner=SENT if method else convention.manner),
                    )
                else:
                    where = {FILE: (name, "", ""), VALUES: ("values.yaml", "key", name)}
                    place = where.get(space, ("", space, name))
                    pointer = Pointer(number, kind, *place, tuple(convention.members(hit)), line)
                    self.pointers.setdefault((number, kind, place), pointer)

    def _hits(self, convention: Convention) -> Iterator[tuple[int, int, Hit]]:
        text, lines, by_line = self._text, LineCounter(self._text), None
        for match in islice(compiled(convention.pattern).finditer(text), 2 * MOST_POINTERS):
            if not _COMMENT.match(text[max(0, match.start() - 300) : match.start()].rpartition("\n")[2]):
                by_line = by_line or SymbolsByLine(self._symbols)
                number = by_line.at(line := lines.at(match.start()))
                yield number, line, Hit(match, self._path, self._symbols[number] if number >= 0 else None)

    def _map(self, number: int, table: str, convention: Convention, line: int) -> None:
        body = self._body(self._symbols[number]) if number >= 0 else ""
        if convention.body and (number in self._mapped or not compiled(convention.body).search(body)):
            return
        self._mapped.add(number)
        words = dict.fromkeys(map(underscore, dict.fromkeys(_WORD.findall(body))))
        self.shared.setdefault((MODEL, table), SharedName(MODEL, table, table, line))
        self.pointers.setdefault(
            (number, table), Pointer(number, USES, "", TABLE, table, tuple(words)[:200], line)
        )

    def _outermost(self, number: int) -> int:
        """The class around a symbol, such as a `Meta` class or a method."""
        name = self._symbols[number].name if number >= 0 else ""
        around = (
            at
            for at, each in enumerate(self._symbols)
            if each.kind in ("class", "struct") and f"{name}.".startswith(f"{each.name}.")
        )
        return next(around, number)

    def _body(self, symbol: Symbol) -> str:
        return "\n".join(self._lines[symbol.start - 1 : min(symbol.end, symbol.start + _LONGEST_CLASS)])

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")
