"""Lays one document of a SCIP index over the file as it is now, and tells whether they fit."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from lodemap.domain.facts import FileFacts
from lodemap.ingest.extractors.parts import SymbolsByLine
from lodemap.ingest.scan.scip_file import DEFINITION, FORWARD_DEFINITION, IMPORT, POSITION_ENCODINGS

_LAST_NAME = re.compile(r"[ /#.]([\w$]+)(?:#|\.|\([\w+$-]*\)\.)$")
_CALLED = re.compile(r"\s{0,40}+(?:(?:::)?<.{0,200}>|\?\.|!)?\s{0,40}+[(`]")
_CONSTRUCTED = re.compile(r"(?:\bnew\s+|(?<![\w$])<)[\w$.]*$")
_MEMBER = re.compile(r"(?:(?<!\.)\.|->)$")
_MEMBER_CALL = re.compile(r"(?:\.|->)([\w$]+)(?=(?:<[^\n()]*>|\?\.)?\()")
_WORD = re.compile(r"[\w$]+")
_NEAR = 200
"""How many characters on each side of an occurrence are looked at."""


class Occurrence(NamedTuple):
    symbol: str
    roles: int
    line: int
    column: int
    text: str
    before: str
    after: str

    @property
    def is_definition(self) -> bool:
        return bool(self.roles & (DEFINITION | FORWARD_DEFINITION))

    @property
    def is_import(self) -> bool:
        return bool(self.roles & IMPORT)

    @property
    def is_call(self) -> bool:
        return bool(_CALLED.match(self.after) or _CONSTRUCTED.search(self.before))

    @property
    def is_member(self) -> bool:
        return bool(_MEMBER.search(self.before[-2:]))


class IndexedFile:
    def __init__(self, path: str, document: Any, text: str, facts: FileFacts, default_encoding: int) -> None:
        self.path = path
        self.facts = facts
        self.occurrences: list[Occurrence] = []
        self._lines = text.split("\n")
        self._by_line = SymbolsByLine(facts.symbols)
        self._named = defaultdict(list)
        for symbol in facts.symbols:
            self._named[symbol.name.rpartition(".")[2]].append(symbol)
        self._aliases = {each.alias for each in facts.imports}
        encoding = POSITION_ENCODINGS.get(document.position_encoding) or POSITION_ENCODINGS[default_encoding]
        # An index has no digests and seldom the text, so the names must stand where it says that they do.
        self.fits = not document.text or document.text.lstrip("\ufeff").splitlines() == text.splitlines()
        for each in document.occurrences:
            if len(each.range) in (3, 4) and each.symbol:
                self._add(each, *encoding)

    def source(self, line: int) -> str:
        """The innermost symbol at a line."""
        return self.facts.symbols[at].name if (at := self._by_line.at(line)) >= 0 else ""

    def defined(self, definition: Occurrence) -> str:
        """The symbol that a definition names, or "" if the map has none for it, as for a field."""
        around = (
            each for each in self._named.get(definition.text, ()) if each.start <= definition.line <= each.end
        )
        return max(((each.start, each.name) for each in around), default=(0, ""))[1]

    def member_calls(self) -> Iterator[tuple[int, int, str]]:
        """The line, column and name of all that looks like a method's call."""
        for number, line in enumerate(self._lines, 1):
            yield from ((number, found.start(1), found[1]) for found in _MEMBER_CALL.finditer(line))

    def _add(self, each: Any, codec: str, unit: int) -> None:
        row, start, *_, end = span = each.range
        is_name = start != end and (len(span) == 3 or span[2] == row)
        if not is_name:
            row, start, end = max(row, 0), 0, 0  # As a module's definition is.
        line = self._lines[row] if 0 <= row < len(self._lines) else ""
        if not line.isascii():
            encoded = line.encode(codec)
            start, end = (len(encoded[: at * unit].decode(codec, "ignore")) for at in (start, end))
        before, after = line[max(start - _NEAR, 0) : start], line[end : end + _NEAR]
        found = Occurrence(each.symbol, each.symbol_roles, row + 1, start, line[start:end], before, after)
        if (name := last_name(each.symbol)) and is_name:
            words = _WORD.findall(found.text)
            is_cut = _WORD.search(before[-1:] + after[:1]) and found.text[:1].isalpha()
            if is_cut or (name not in words and (found.is_definition or words != [found.text])):
                self.fits = False
            # scip-python gives some members another's symbol, so a different name alone proves no change.
            if name not in words and (found.is_member or found.text not in self._aliases):
                return
        self.occurrences.append(found)


@lru_cache(maxsize=50_000)
def last_name(symbol: str) -> str:
    """The name of a type, term or method, if it is a plain one; "" for any other symbol."""
    found = None if symbol.startswith("local ") else _LAST_NAME.search(symbol)
    return found[1] if found else ""
