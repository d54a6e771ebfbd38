"""Gathers everything that is known about a task's candidate files and their passages, as named columns."""

import math
import re

import numpy as np
from msgspec import Struct

from lodemap.domain.files import Role
from lodemap.projections.ranking.candidates import FirstPass, against_best, first_pass
from lodemap.projections.ranking.chinese import has_chinese
from lodemap.projections.ranking.history import HistoryEvidence
from lodemap.projections.ranking.index import RankingIndex
from lodemap.projections.ranking.model import LENGTH
from lodemap.projections.ranking.passages import PassageScores, read_closely
from lodemap.projections.ranking.query import Query, build_query
from lodemap.projections.ranking.quotes import Quotes, find_quotes
from lodemap.projections.ranking.task_text import read_wording
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.outline import Outline
from lodemap.projections.text.paths import stem
from lodemap.projections.text.postings import greatest
from lodemap.projections.text.terms import Field, Integers, Scores, terms

Columns = dict[str, Scores]

_ENTRY_POINTS = frozenset({"__init__", "index", "mod", "lib"})
_DECLARATIONS = re.compile(r"\.(?:h|hpp|pyi|d\.ts)$")
_STYLES = re.compile(r"\.(?:css|scss|less|html?)$")


class Evidence(Struct, frozen=True):
    query: Query
    quotes: Quotes
    recalled: HistoryEvidence
    first_look: Scores
    """A rough score for every file of the checkout."""
    files: Integers
    """The candidates. `columns` has a row for each, and so has each of `counts`."""
    columns: Columns
    counts: dict[Field, Scores]
    """How often each candidate has each of the query's terms."""
    outlines: list[Outline]
    reading: PassageScores


def gather(
    ranking_index: RankingIndex, task: str, *, wanted: int = 0, also: tuple[int, ...] = ()
) -> Evidence | None:
    """None when nothing in the repository answers to any word of the task."""
    corpus = ranking_index.corpus
    query = build_query(read_wording(task), corpus, ranking_index.history.has)
    if not len(query.terms):
        return None
    quotes, recalled = find_quotes(query.wording, corpus), ranking_index.history.recall(query)
    swept = first_pass(ranking_index, query, quotes, recalled, wanted)
    files = np.union1d(swept.candidates, np.array(also, np.int64))
    outlines = [corpus.outline(file) for file in files.tolist()]
    reading = read_closely(outlines, query, quotes, swept.trusted)
    counts = {field: _counts(swept, field, files, len(corpus), query) for field in swept.matches}
    is_source = corpus.has_role(Role.SOURCE)[files]
    columns = {name: scores[files] for name, scores in swept.evidence.items()}
    for name, scores in _from_passages(reading, len(files)).items():
        columns[name] = against_best(scores, is_source)
    columns |= _coverage(query, counts) | _file_names(corpus, files, query) | _kinds(corpus, files, query)
    columns |= {name: np.full(len(files), value) for name, value in _about_task(query, quotes).items()}
    return Evidence(query, quotes, recalled, swept.first_look, files, columns, counts, outlines, reading)


def passage_columns(evidence: Evidence, candidate: int) -> Columns:
    """The evidence for each passage of one candidate, against the others in that file."""
    outline = evidence.outlines[candidate]
    first, after = evidence.reading.firsts[candidate : candidate + 2]
    columns = {
        name: scores[first:after] / max(float(scores[first:after].max(initial=0)), 1e-9)
        for name, scores in evidence.reading.evidence.items()
    }
    framed = np.zeros(len(outline.starts))
    for frame in evidence.quotes.frames:
        if frame.file == evidence.files[candidate]:
            framed[(outline.starts <= frame.line) & (frame.line <= outline.ends)] = 1
    return columns | {
        "shape.frame_line": framed,
        "shape.lines": np.log1p(outline.ends - outline.starts) / 4,
        "shape.terms": np.log1p(outline.lengths) / 6,
        "shape.callable": outline.callables.astype(np.float64),
        "shape.unnamed": (outline.owners < 0).astype(np.float64),
        "shape.opening": (np.arange(len(framed)) == 0).astype(np.float64),
        LENGTH: np.full(len(framed), _length(evidence.query)),
    }


def _counts(swept: FirstPass, field: Field, files: Integers, size: int, query: Query) -> Scores:
    row_of_file = np.full(size, -1)
    row_of_file[files] = np.arange(len(files))
    found = swept.matches[field]
    rows = row_of_file[found.document]
    counts = np.zeros((len(files), len(query.terms)))
    counts[rows[rows >= 0], found.asked[rows >= 0]] = found.count[rows >= 0]
    return counts


def _from_passages(reading: PassageScores, size: int) -> Columns:
    """A file is as good as its best passage."""
    by_passage = dict(reading.evidence)
    for view in ("title", "text"):
        by_passage[f"name.whole_{view}"] = by_passage.pop(f"name.own_{view}") + by_passage.pop(
            f"name.parent_{view}"
        )
        by_passage[f"passage.function_{view}"] = by_passage.pop(f"passage.{view}") * reading.callable
    best = {name: greatest(reading.candidate, scores, size) for name, scores in by_passage.items()}
    return reading.file_evidence | best


def _coverage(query: Query, counts: dict[Field, Scores]) -> Columns:
    """The share of the task's ideas that a file has at all, by any of their terms."""
    order = np.argsort(query.ideas, kind="stable")
    starts = np.flatnonzero(np.diff(query.ideas[order], prepend=-1))
    columns = {}
    for view in ("title", "text"):
        weights = query.weights(view)[order]
        whole = max(float(np.maximum.reduceat(weights, starts).sum()), 1e-9)
        for field in (Field.BODY, Field.PATH):
            held = np.maximum.reduceat((counts[field][:, order] > 0) * weights, starts, axis=1)
            columns[f"{field.name.lower()}.covers_{view}"] = held.sum(axis=1) / whole
    return columns


def _file_names(corpus: Corpus, files: Integers, query: Query) -> Columns:
    """How much of each file's own name the task says, even where the name runs words together."""
    stress = dict(zip(query.terms.tolist(), np.minimum(query.emphasis["text"], 1).tolist(), strict=True))
    stems = [terms(stem(corpus.paths.all[file])).tolist() for file in files.tolist()]
    said = [[stress.get(key, 0.0) for key in keys] or [0.0] for keys in stems]
    roots = [
        (re.sub("(?:ing|ed|es|s)$", "", english[-1]), weight)
        for word, weight in zip(query.words, query.weights("title").tolist(), strict=True)
        if weight and (english := re.findall("[a-z]{5,}|^[a-z]{3,4}$", word.replace(" ", "")))
    ]
    paths = [corpus.paths.all[file].lower().replace("_", "").replace("-", "") for file in files.tolist()]
    inside = [sum(weight for root, weight in roots if len(root) > 2 and root in path) for path in paths]
    return {
        "path.name": np.array([max(each[0], sum(each) / len(each)) for each in said]),
        "path.inside": np.array(inside) / max(*inside, 1e-9),
    }


def _kinds(corpus: Corpus, files: Integers, query: Query) -> Columns:
    paths = [corpus.paths.all[file] for file in files.tolist()]
    columns = {
        f"role.{role}": corpus.has_role(role)[files]
        for role in (Role.SOURCE, Role.TEST, Role.DOCUMENT, Role.EXAMPLE, Role.CONFIG)
    }
    columns |= {
        "role.asked_for_test": columns["role.test"] & query.wording.about_tests,
        "role.asked_for_document": columns["role.document"] & query.wording.about_documents,
        "role.entry_point": np.array([stem(path) in _ENTRY_POINTS for path in paths]),
        "role.declarations": np.array([bool(_DECLARATIONS.search(path)) for path in paths]),
        "role.style": np.array([bool(_STYLES.search(path)) for path in paths]),
        "role.defines": corpus.lengths[Field.NAMES][files] > 0,
    }
    return {name: flags.astype(np.float64) for name, flags in columns.items()} | {
        "size.terms": np.log1p(corpus.lengths[Field.BODY][files]) / 10,
        "size.names": np.log1p(corpus.lengths[Field.NAMES][files]) / 7,
    }


def _length(query: Query) -> float:
    """0 for a line of up to 8 telling words, rising to 1 for an issue of 40."""
    return min(1.0, max(0.0, math.log((query.substance + 1) / 9) / 1.5))


def _about_task(query: Query, quotes: Quotes) -> dict[str, float]:
    return {
        LENGTH: _length(query),
        "task.chinese": float(has_chinese(query.wording.title)),
        "task.frames": math.log1p(len(quotes.frames)),
    }
