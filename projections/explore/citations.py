"""Parses citations from a model's reply, and drops those that do not match the files."""

import re
from collections.abc import Sequence

from lodemap.domain.explore import Citation
from lodemap.domain.facts import Symbol
from lodemap.projections.explore.tools import indexed_path
from lodemap.projections.text.corpus import Corpus

_LONGEST_SNAP = 200
_LONGEST_NOTE = 160
_LINE = re.compile(
    r"(?:[-*]\s|\d+[.)]\s)?\s*+(?:\[(?P<part>\d{1,2})\])?[\s`*]*+(?P<path>.+?)`?(?::L?|#L)(?P<start>\d{1,8})"
    r"(?:\s?[-–]\s?L?(?P<end>\d{1,8}))?(?P<note>.*)"
)
_CODE_NAME = re.compile(r"\b[A-Za-z]\w*(?:_|[a-z][A-Z])\w+\b(?![./])")


def checked_citations(corpus: Corpus, root: str, answer: str) -> list[Citation]:
    """One for each line of the form `[part] path:first-last note`, snapped to its symbol."""
    block = re.search(r"<final_answer>(.*?)(?:</final_answer>|$)", answer, re.DOTALL)
    citations = []
    for line in (block[1] if block else answer).split("\n")[:200]:
        if (said := _LINE.match(line.strip()[:1000])) and (citation := _checked(corpus, root, said)):
            citations.append(citation)
    return citations


def _checked(corpus: Corpus, root: str, said: re.Match[str]) -> Citation | None:
    written = said["path"]
    path = indexed_path(corpus, root, written) or indexed_path(corpus, root, re.split(r"[\s`(]", written)[-1])
    if path is None:
        return None
    file = corpus.paths.number[path]
    text = corpus.text(file).removesuffix("\n")
    start, end = int(said["start"]), min(int(said["end"] or said["start"]), text.count("\n") + 1)
    note = " ".join(said["note"].strip(" \t`*:-–—").removeprefix("(").split())[:_LONGEST_NOTE]
    note = note.removesuffix(")") if note.count(")") > note.count("(") else note
    names = _CODE_NAME.findall(note)
    if not 1 <= start <= end or (names and not any(name in text for name in names)):
        return None
    part = int(said["part"]) if said["part"] else None
    if symbol := _snap(corpus.outline(file).symbols, start, end):
        return Citation(path, symbol.start, symbol.end, note or symbol.name, symbol.name, part)
    return Citation(path, start, end, note, None, part)


def _snap(symbols: Sequence[Symbol], start: int, end: int) -> Symbol | None:
    """The symbol that the range is most like, if the range is mostly inside it and it is not far larger."""

    def shared(symbol: Symbol) -> int:
        return min(end, symbol.end) - max(start, symbol.start) + 1

    near = [
        symbol
        for symbol in symbols
        if 2 * shared(symbol) > end - start + 1
        and symbol.end - symbol.start < max(_LONGEST_SNAP, 2 * shared(symbol))
    ]
    return max(near, key=lambda s: shared(s) / (max(end, s.end) - min(start, s.start) + 1), default=None)
