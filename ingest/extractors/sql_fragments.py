"""Finds the tables and routines in SQL that is no whole statement: strings in code, and routines' bodies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lodemap.domain.facts import CALLS, EVERYTHING, READS, USES, WRITES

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
_BRACKETS = re.compile(r"\(([^()]*+)\)")
_FROM_LIST = re.compile(
    r"(?is)\b(?:from|using)\b(.*?)(?=\b(?:where|group|order|having|limit|union|except|intersect|window|select"
    r"|returning|set|into|for|loop|then)\b|\Z)"
)
_NEXT_TABLE = re.compile(rf"(?i),\s*+{_TABLE}(?!\s*+§)")
_CALL = re.compile(
    rf"(?i)\b(?:call|exec|execute(?:\s++(?:function|procedure))?+|perform)\s++{_TABLE}"
    rf"|\b(?:into|table|view|exists|references|index|key|function|procedure|insert|copy)\s++{_TABLE}"
    rf"|(?<![\w.]){_TABLE}\s*+\("
)
_BUILT_IN = re.compile(
    r"(?i)count|sum|min|max|avg|coalesce|nullif|cast|lower|upper|now|exists|any|all|over|filter|if|key|unique|check"
    r"|conflict|extract|n?(?:var)?char2?|varying|numeric|decimal|(?:big|small|tiny)?int|timestamp|enum|then|else"
)
_DEEPEST = 12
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
            table = access[3].strip('"`[]')
            is_call = kind == READS and statement[access.end() : access.end() + 2].lstrip()[:1] == "("
            if table.lower() not in local and not is_call:
                yield TableAccess(kind, table, words)
        for table in _after_commas(statement):
            if table.lower() not in local:
                yield TableAccess(READS, table, words)
    yield from routine_calls(sql)


def routine_calls(sql: str) -> Iterator[TableAccess]:
    """The functions and procedures that are called, but for the commonest built-in ones."""
    called = (found[1] or found[3] for found in _CALL.finditer(_IGNORED.sub(" ? ", sql)))
    for name in dict.fromkeys(filter(None, called)):
        if not _BUILT_IN.fullmatch(name):
            yield TableAccess(CALLS, name.strip('"`[]'), ())


def _after_commas(statement: str) -> Iterator[str]:
    """The later tables of each `FROM` list. What is in brackets is read apart, and leaves a `§`."""
    queries = []
    for _ in range(_DEEPEST):
        queries += _BRACKETS.findall(statement)
        statement = _BRACKETS.sub("§", statement)
    for listed in _FROM_LIST.findall(" where ".join([statement, *queries])):
        yield from (name.strip('"`[]') for name in _NEXT_TABLE.findall(listed))
