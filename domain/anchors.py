"""What a signal remembers of its code in order to find it again: names and digests, never the text."""

import re
from collections.abc import Sequence
from hashlib import blake2b
from typing import Annotated, Literal
from zlib import crc32

from msgspec import Meta, Struct

Scope = Literal["folder", "file", "symbol", "lines", "glob"]
AnchorCount = Annotated[int, Meta(ge=0, le=10**9)]

_SKETCHED = 24
_TOKEN = re.compile(r"\w+|[=!<>]=+|=>|[^\s\w]|\n")
_LAYOUT = frozenset("\n\"'`,;\\#")
_BEFORE_GROUP = frozenset(
    ("=", ",", "(", "[", "{", ":", "=>", "return", "if", "elif", "while", "in", "import", "assert", "with")
)
_AFTER_GROUP = frozenset(("\n", ":", ";", ",", ")", "]", "}", "=>", "#"))
_QUOTED = re.compile(
    r"""(?s)\"\"\".*?\"\"\"|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#[^\n]*|\\\n"""
)


class Fingerprint(Struct, frozen=True):
    """Of some code. Reformatting changes neither field."""

    digest: str = ""
    sketch: str = ""
    """The smallest hashes of its runs of three tokens, from which likeness is estimated."""

    def likeness(self, other: "Fingerprint") -> float:
        if self.digest == other.digest:
            return 1.0
        ours, theirs = set(self.sketch.split()), set(other.sketch.split())
        sample = sorted(ours | theirs)[:_SKETCHED]
        return len(ours.intersection(theirs, sample)) / len(sample) if sample else 0.0


class Passage(Struct, frozen=True):
    """Some lines, as a run of tokens within their symbol or file."""

    start: AnchorCount
    end: AnchorCount
    length: AnchorCount
    digest: str
    before: str
    after: str
    """Digests of the few tokens on each side."""
    copies: AnchorCount
    """How often the run occurs in its symbol or file, itself included."""
    alone: bool
    """It is long enough to be known by itself, and occurs nowhere else in its file."""


class Anchor(Struct, frozen=True, omit_defaults=True):
    """Stored and shared: a later release must find the same code from it."""

    path: str
    """Of a file, or of a folder with a closing slash. The root is `./`."""
    code: Fingerprint = Fingerprint()
    version: str = ""
    """The start of the file's blob id. While that holds, so do the lines."""
    symbol: str = ""
    kind: str = ""
    start: AnchorCount = 0
    end: AnchorCount = 0
    passage: Passage | None = None
    names: tuple[str, ...] = ()
    """Some of a file's symbols, or of a folder's files with their versions."""
    twins: tuple[str, ...] = ()
    """Marks of the places that already looked like it, and so are not where it went."""
    crowded: bool = False
    """There were too many of those to list."""
    sole: bool = False
    """Its symbol has a telling name that no other file had, and so can be known by that alone."""
    glob: bool = False
    """The path is a pattern, for all the files that match it now or later."""

    @property
    def scope(self) -> Scope:
        if self.glob:
            return "glob"
        if self.passage:
            return "lines"
        return "symbol" if self.symbol else "folder" if self.path.endswith("/") else "file"


class Place(Struct, frozen=True):
    """Where an anchor is in one checkout. An orphan has the place where it was left."""

    path: str
    start: int = 0
    end: int = 0
    symbol: str = ""
    stale: bool = False
    orphaned: bool = False
    glob: bool = False


def mark(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=6).hexdigest()


def tokens_of(text: str) -> tuple[list[str], list[int]]:
    """The tokens that no formatter adds or removes, and the line of each, counted from 0."""
    raw = _TOKEN.findall(text + "\n")
    opened: list[int] = []
    needless: set[int] = set()
    for at, token in enumerate(raw):
        if token == "(":
            opened.append(at)
        elif token == ")" and opened:
            start = opened.pop()
            if start and raw[start - 1] in _BEFORE_GROUP and _ends_expression(raw, at + 1):
                needless.update((start, at))
    tokens, lines, line = [], [], 0
    for at, token in enumerate(raw):
        line += token == "\n"
        if token not in _LAYOUT and at not in needless:
            tokens.append(token)
            lines.append(line)
    return tokens, lines


def fingerprint_of(text: str, language: str) -> Fingerprint:
    tokens, _ = tokens_of(text)
    runs = map(" ".join, zip(tokens, tokens[1:], tokens[2:], strict=False))
    smallest = sorted({crc32(run.encode()) >> 8 for run in runs})[:_SKETCHED]
    nesting = _nesting(text) if language in ("python", "yaml") else ()
    return Fingerprint(mark(*tokens, *map(str, nesting)), " ".join(f"{each:06x}" for each in smallest))


def _ends_expression(raw: Sequence[str], at: int) -> bool:
    """After a line break, an operator still carries the expression on."""
    if raw[at] == "\n" and at + 1 < len(raw):
        return raw[at + 1] not in "*/%+-.&|^"
    return raw[at] in _AFTER_GROUP


def _nesting(text: str) -> list[int]:
    """How deep each statement is, where indentation has a meaning."""
    levels: list[int] = []
    widths: list[int] = []
    brackets = 0
    for line in _QUOTED.sub(lambda found: "" if found[0][0] in "#\\" else "_", text).split("\n"):
        if line.strip() and brackets <= 0:
            width = len(line) - len(line.lstrip())
            widths = [*(each for each in widths if each < width), width]
            levels.append(len(widths))
        brackets += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
    return levels
