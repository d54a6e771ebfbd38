"""Finds the tables in SQL that is no whole statement: strings in code, and the bodies of routines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lodemap.domain.facts import EVERYTHING, READS, USES, WRITES

# By pattern: sqlglot takes 0.2 s to import, and made reading a Go service's source half as slow again.
_NAME = r"""(?:[^\W\d][\w$]{0,99}+|"[^"\n]{1,99}+"|`[^`\n]{1,99}+`|\[[^\W\d][^\]\n]{0,99}+\])"""
_IGNORED = re.compile(
    r"(?is)--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*+'?|[:@%]\w+|\{[^{}\n]*+\}|\bdistinct\s++from\b"
    r"|(?<=extract\()\w+ from\b|(?<=substring\()\w+ from\b|\b(?:on|for|do|key|after|before|or)\s++update\b"
)
_RESERVED = (
    r"(?:select|from|where|join|on|using|as|set|values|into|group|order|by|having|limit|union|and|or|not|null"
    r"|left|right|inner|outer|full|cross|natural|lateral|with|returning|is|in|case|when|of|for|distinct)\b"
)
_TABLE = rf"(?!{_RESERVED})(?:{_NAME}\.){{0,2}}+({_NAME})"
_ACCESS = re.compile(
    r"(?i)\b(?:(into|update|truncate|delete\s++from|(?:alter|drop)\s++(?:table|view))|(from|join|using)"
    r"|(?:index|trigger)\s[^;()]{1,200}?\son)\s++(?:(?:if|not|exists|only|table|or|ignore|replace)\s++){0,4}+"
    + _TABLE
)
_NEXT_TABLE = re.compile(rf"(?i)(?:\s++as)?+(?:\s++(?!{_RESERVED})\w++)?+\s*+,\s*+{_TABLE}")
_WORD = re.compile(rf"(?i)(?<!\w)(?!{_RESERVED}){_NAME}")
_COMMON_TABLE = re.compile(r"(?i)\b(\w++)\s*+(?:\([\w, ]{0,200}+\)\s*+)?as\s*+\(")


class TableAccess(NamedTuple):
    kind: str
    table: str
    words: tuple[str, ...]
    """The names in the statement, some of which are the table's columns."""


def fragment_accesses(sql: str) -> Iterator[TableAccess]:
    for statement in _IGNORED.sub(" ? ", sql).split(";"):
        local = {name.lower() for name in _COMMON_TABLE.findall(statement)}
        names = [name.strip('"`[]') for name in _WORD.findall(statement)]
        names += [EVERYTHING] * bool(re.search(r"(?i)(?<!\()\*\s*(?:,|from\b)", statement))
        words = tuple(dict.fromkeys(names))[:200]
        for access in _ACCESS.finditer(statement):
            kind = WRITES if access[1] else READS if access[2] else USES
            found: re.Match[str] | None = access
            while found:
                table = found[found.re.groups].strip('"`[]')
                is_call = kind == READS and statement[found.end() : found.end() + 2].lstrip()[:1] == "("
                if table.lower() not in local and not is_call:
                    yield TableAccess(kind, table, words)
                found = _NEXT_TABLE.match(statement, found.end()) if kind == READS else None
