"""The best candidates, opened so that they and their functions can be compared with each other."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from lodemap.domain.facts import Symbol
from lodemap.projections.ranking.evidence import Columns, Evidence
from lodemap.projections.ranking.index import RankingIndex
from lodemap.projections.ranking.query import Query
from lodemap.projections.text.terms import Integers, Scores

SHORTLISTED = 30


class OpenedFile(Struct, frozen=True):
    path: str
    symbols: Sequence[Symbol]
    starts: Integers
    """This and the next two have an item for each passage, as has each of `passages`."""
    ends: Integers
    owners: Integers
    passages: Columns
    frames: list[tuple[int, int]]
    """Each line that a trace in the task names, with how far it is from the innermost frame."""


class Shortlist(Struct, frozen=True):
    """Arrays have an item, or a row and a column, for each file."""

    query: Query
    files: list[OpenedFile]
    columns: Columns
    linked: Scores
    """How much the row's file relies on the column's."""
    together: Scores
    """How much the two changed in the same commits."""


def open_files(ranking_index: RankingIndex, evidence: Evidence, candidates: Integers) -> Shortlist:
    files, edges = evidence.files[candidates], ranking_index.edges
    rows = np.full(len(ranking_index.corpus), -1)
    rows[files] = np.arange(len(files))
    linked, kept = np.zeros((len(files), len(files))), (rows[edges.source] >= 0) & (rows[edges.target] >= 0)
    linked[rows[edges.source[kept]], rows[edges.target[kept]]] = edges.weight[kept]
    return Shortlist(
        evidence.query,
        [_opened(ranking_index, evidence, each) for each in candidates.tolist()],
        {name: values[candidates] for name, values in evidence.columns.items()},
        linked,
        ranking_index.history.together(files),
    )


def _opened(ranking_index: RankingIndex, evidence: Evidence, candidate: int) -> OpenedFile:
    file, outline = int(evidence.files[candidate]), evidence.outlines[candidate]
    first, after = evidence.reading.firsts[candidate : candidate + 2]
    return OpenedFile(
        ranking_index.corpus.paths.all[file],
        outline.symbols,
        outline.starts,
        outline.ends,
        outline.owners,
        {name: scores[first:after] for name, scores in evidence.reading.evidence.items()},
        [(each.line, place) for place, each in enumerate(evidence.quotes.frames) if each.file == file],
    )
