"""Looks up definitions, files and lines by name or by words."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from msgspec import Struct

from lodemap.domain.facts import Symbol
from lodemap.domain.files import FileEntry, Role
from lodemap.projections import redacted
from lodemap.projections.projection import Sources
from lodemap.projections.ranking.evidence import Evidence, gather
from lodemap.projections.ranking.index import load_ranking_index
from lodemap.projections.ranking.model import shipped_models, softmax
from lodemap.projections.ranking.named_parts import named_parts
from lodemap.projections.runner import Runner
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.terms import Field, name_key, terms

_LONGEST_LINE = 160


class SearchResult(Struct, frozen=True):
    path: str
    start: int
    end: int
    kind: str
    """A symbol's kind, `file`, or `text`."""
    name: str
    text: str
    """The line that declares the symbol, or that matches best."""


class SearchAnswer(Struct, frozen=True):
    results: list[SearchResult]


def search(sources: Sources, checkout: str, text: str, limit: int) -> SearchAnswer:
    """Definitions of exactly that name come first, then files of that name, then the best passages."""
    ranking_index = load_ranking_index(sources, checkout)
    results = list(islice(definitions(ranking_index.corpus, text), limit))
    results += islice(_files(ranking_index.corpus, text), limit - len(results))
    if len(results) < limit and (evidence := gather(ranking_index, text, wanted=limit)):
        seen = {(found.path, found.name) for found in results if found.name}
        fresh = (
            found
            for found in _passages(ranking_index.corpus, evidence)
            if (found.path, found.name) not in seen
        )
        results += islice(fresh, limit - len(results))
    return SearchAnswer(results)


def definitions(corpus: Corpus, name: str) -> Iterator[SearchResult]:
    """The symbols with this name or this end to their qualified name, those in source files first."""
    name = name.strip().removesuffix("()").replace("::", ".")
    key = name_key(".".join(name.split(".")[-2:]))
    files = np.unique(corpus.find(np.array([key], np.uint32), Field.DEFINES).document)
    for file in files[np.argsort(~corpus.has_role(Role.SOURCE)[files], kind="stable")].tolist():
        lines = corpus.lines(file)
        for symbol in corpus.outline(file).symbols:
            if f".{symbol.name}".endswith(f".{name}"):
                own = lines[symbol.start - 1 : symbol.end]
                line = next((line for line in own if name.rpartition(".")[2] in line), "")
                yield SearchResult(
                    corpus.paths.all[file], symbol.start, symbol.end, symbol.kind, symbol.name, _cut(line)
                )


def _files(corpus: Corpus, name: str) -> Iterator[SearchResult]:
    for file, path in enumerate(corpus.paths.all):
        if f"/{path}".endswith(f"/{name.strip()}"):
            yield SearchResult(path, 1, int(corpus.outline(file).ends.max(initial=1)), "file", "", "")


def _passages(corpus: Corpus, evidence: Evidence) -> Iterator[SearchResult]:
    reading, query = evidence.reading, evidence.query
    chances = softmax(shipped_models().files.score(evidence.columns))
    matching = sum(reading.evidence[name] for name in ("passage.text", "name.own_text", "phrase.pairs_text"))
    scores = matching * chances[reading.candidate] ** 0.1
    weights = dict(zip(query.terms.tolist(), query.weights("text").tolist(), strict=True))
    for passage in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist():
        candidate = int(reading.candidate[passage])
        outline, place = evidence.outlines[candidate], passage - int(reading.firsts[candidate])
        start, end, symbol = int(outline.starts[place]), int(outline.ends[place]), outline.symbol(place)
        lines = corpus.lines(int(evidence.files[candidate]))[start - 1 : end]
        best = max(
            lines, key=lambda line: sum(weights.get(k, 0) for k in set(terms(line).tolist())), default=""
        )
        path = corpus.paths.all[evidence.files[candidate]]
        yield SearchResult(
            path, start, end, symbol.kind if symbol else "text", symbol.name if symbol else "", _cut(best)
        )


def _cut(line: str) -> str:
    return line.strip()[:_LONGEST_LINE]


def find(runner: Runner, checkout: str, text: str, limit: int) -> SearchAnswer:
    """The parts that the text names outright, or else what `search` finds."""
    named = [_part_result(runner, *each) for each in named_parts(runner, checkout, text)]
    return SearchAnswer(named[:limit]) if named else search(runner, checkout, text, limit)


def _part_result(runner: Runner, entry: FileEntry, part: Symbol) -> SearchResult:
    lines = (redacted.file_text(runner, entry) or "").split("\n")
    first = "".join(lines[part.start - 1 : part.start]).strip()[:160]
    return SearchResult(entry.path, part.start, part.end, part.kind, part.name, first)
