"""Reads SQL of any dialect, whole or in fragments, for what it defines, reads and writes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lodemap.domain.facts import EVERYTHING, READS, USES, WRITES
from lodemap.ingest.extractors.parts import LineCounter, Parts
from lodemap.ingest.extractors.protocol import Extraction, Source
from lodemap.ingest.extractors.sql_rows import has_escapes, without_rows

_NAME = r"""(?:[^\W\d][\w$]*|"[^"\n]+"|`[^`\n]+`|\[[^\W\d][^\]\n]*\])"""
_TOKEN = (
    r"--[^\n]*|\#[ \t][^\n]*|/\*.*?(?:\*/|\Z)|('(?:%s)*+'?)"  # A comment, a string,
    r"|[:@%%]\w+|\{[^{}\n]*\}|\d[\w.]*|(%s(?:\.%s)*)|([(),;*])"  # a placeholder or number, a name, a sign.
)
_TOKENS = {
    False: re.compile(_TOKEN % (r"[^']|''", _NAME, _NAME), re.DOTALL),
    True: re.compile(_TOKEN % (r"[^'\\]|''|\\.", _NAME, _NAME), re.DOTALL),
}
"""By whether a backslash escapes a quote, as in MySQL."""
_WORDS = """
    select from where join on using as set values into group order by having limit union all and or not null
    left right inner outer full cross natural lateral only if exists table view with returning is in case when
    then else end distinct of for ignore replace
"""
_KEYWORDS = frozenset(_WORDS.split())
_CONSTRAINTS = frozenset(
    {"constraint", "primary", "foreign", "unique", "check", "exclude", "like", "fulltext"}
)
_STARTS = frozenset({"create", "alter", "go"})


class _Token(NamedTuple):
    word: str
    """In lower case, if it is a bare word or a sign; otherwise ""."""
    name: str
    """Its last part without quotes, if it may be a name."""
    start: int


class Access(NamedTuple):
    offset: int
    kind: str
    table: str
    words: tuple[str, ...]


def accesses(sql: str) -> Iterator[Access]:
    for statement in _statements(sql):
        yield from _accesses(statement)


def script(source: Source) -> Extraction:
    text, parts = without_rows(source.text), Parts()
    lines = LineCounter(text)
    for statement in _statements(text):
        defined = _define(statement, parts, lines)
        for access in _accesses(statement):
            parts.point(defined, access.kind, "", "table", access.table, access.words)
        parts.close(0, lines.at(statement[-1].start))
    return Extraction(parts.facts(lines.last), parts.problem, text)


def _statements(sql: str) -> Iterator[list[_Token]]:
    statement: list[_Token] = []
    for found in _TOKENS[has_escapes(sql)].finditer(sql):
        written = found[2] or found[3] or ""
        if not written and found[0].startswith(("--", "#", "/*")):
            continue
        word, name = written.lower(), ""
        if found[2] and not written.isidentifier():
            word, name = "", re.findall(_NAME, written)[-1].strip('"`[]')
        elif found[2] and word not in _KEYWORDS:
            name = written
        begins_line = word in _STARTS and sql[found.start() - 1 : found.start()] == "\n"
        if begins_line and statement:
            yield statement
            statement = []
        statement.append(_Token(word, name, found.start()))
        if word == ";":
            yield statement
            statement = []
    if statement:
        yield statement


def _name_at(tokens: Sequence[_Token], at: int) -> int:
    """The place of the name that follows, past words such as `IF NOT EXISTS`; or -1."""
    while at < len(tokens) and tokens[at].word in (
        "if",
        "not",
        "exists",
        "only",
        "table",
        "or",
        "ignore",
        "replace",
    ):
        at += 1
    return at if at < len(tokens) and tokens[at].name else -1


def _accesses(tokens: Sequence[_Token]) -> Iterator[Access]:
    words = ["", *(token.word for token in tokens), "", ""]  # So that `words[at]` is the word before.
    local = {t.name.lower() for at, t in enumerate(tokens) if words[at + 2 : at + 4] == ["as", "("]}
    names = dict.fromkeys(token.name for token in tokens if token.name)
    if any(
        word == "*" and words[at] != "(" and words[at + 2] in ("from", ",")
        for at, word in enumerate(words[1:-2])
    ):
        names[EVERYTHING] = None
    members = tuple(names)[:200]
    calls: list[str] = []
    for at, token in enumerate(tokens):
        word, before, kind = token.word, words[at], ""
        if word == "(":
            calls.append(before)
        elif word == ")":
            calls = calls[:-1]
        elif word in ("from", "join", "using"):
            is_argument = before == "distinct" or calls[-1:] in (["extract"], ["substring"], ["trim"])
            kind = "" if is_argument or words[1] == "copy" else WRITES if before == "delete" else READS
        elif (
            word in ("into", "truncate", "copy")
            or (word == "update" and before not in ("on", "for", "do", "key", "after", "before", "or"))
            or (word in ("table", "view") and before in ("alter", "drop"))
        ):
            kind = WRITES
        elif word == "on" and words[1] == "create" and not calls and {"index", "trigger"} & {*words[2:5]}:
            kind = USES
        while kind and (at := _name_at(tokens, at + 1)) >= 0:
            if tokens[at].name.lower() not in local and not (kind == READS and words[at + 2] == "("):
                yield Access(tokens[at].start, kind, tokens[at].name, members)
            # A list of tables, each perhaps with another name.
            ahead = words[at + 2 : at + 5]
            if (
                word != "from"
                or "," not in ahead
                or {*ahead[: ahead.index(",")]} & (_KEYWORDS - {"as"} | {")"})
            ):
                break
            at += ahead.index(",") + 1


def _define(tokens: Sequence[_Token], parts: Parts, lines: LineCounter) -> str:
    """Gives the name of the table or view that a statement creates, if it does."""
    verb = tokens[0].word
    at = next((at for at, token in enumerate(tokens[:16]) if token.word in ("table", "view")), 0)
    is_other = {"function", "procedure", "trigger", "index", "("} & {token.word for token in tokens[:at]}
    if verb not in ("create", "alter") or not at or is_other or (named := _name_at(tokens, at + 1)) < 0:
        return ""
    table, rest = tokens[named].name, tokens[named + 1 :]
    if verb == "create":
        table = parts.begin(table, tokens[at].word, 0, lines.at(tokens[0].start))
        if not rest or rest[0].word != "(":
            return table
        rest = rest[1:]
    for item in _items(rest):
        if verb == "alter":
            if item[0].word != "add":
                continue
            item = [each for each in item[1:] if each.word not in ("column", "if", "not", "exists")] or item
        words = [token.word for token in item]
        is_index = (
            words[0] in ("key", "index") and "(" in words[1:3] and item[words.index("(") + 1 :][:1] != []
        )
        is_index = is_index and bool(item[words.index("(") + 1].name)
        owner = table
        if item[0].name and words[0] not in _CONSTRAINTS and not is_index:
            owner = parts.begin(f"{table}.{item[0].name}", "column", 1, lines.at(item[0].start))
            parts.close(1, lines.at(item[-1].start))
        elif "foreign" in words and "(" in words[:-1]:
            column = f"{table}.{item[words.index('(') + 1].name}"
            owner = column if column in parts.names else table
        if "references" in words and (other := _name_at(item, words.index("references") + 1)) >= 0:
            listed = item[other + 1 : words.index(")", other)] if ")" in words[other:] else []
            parts.point(
                owner, USES, "", "table", item[other].name, (each.name for each in listed if each.name)
            )
    return table if verb == "create" else ""


def _items(tokens: Sequence[_Token]) -> Iterator[list[_Token]]:
    """The pieces between commas, until the bracket that is open closes."""
    depth, item = 0, list[_Token]()
    for token in tokens:
        depth += (token.word == "(") - (token.word == ")")
        if depth < 0:
            break
        if token.word != "," or depth:
            item.append(token)
        elif item:
            yield item
            item = []
    if item:
        yield item
