"""All that ranking knows of one checkout: its text, its history and the links between its files."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from msgspec import Struct

from lodemap.domain.commits import Commit
from lodemap.projections.links.edge_table import EdgeTable
from lodemap.projections.links.projection import Links
from lodemap.projections.projection import Sources
from lodemap.projections.ranking.history import History, Subjects
from lodemap.projections.tables import Tables
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.index import TextIndex
from lodemap.projections.text.paths import Paths
from lodemap.projections.text.postings import add_up
from lodemap.projections.text.terms import Integers, Scores

_INFERRED = 0.6


class LinkWeights(Struct, frozen=True):
    """Parallel arrays: file `source` relies on file `target`, this much."""

    source: Integers
    target: Integers
    weight: Scores
    strength: Scores
    """The weight, against all that leaves the source and all that reaches the target."""
    outward: Scores
    """By file, the weight of all its edges."""


class RankingIndex(Struct, frozen=True):
    corpus: Corpus
    history: History
    table: EdgeTable
    edges: LinkWeights
    """The table's, by the corpus's numbers."""


class _CachedIndex(Struct, frozen=True):
    """A ranking index with its inputs, to tell which of its parts are still valid."""

    ranking_index: RankingIndex
    paths: Paths
    revision: int
    commits: Sequence[Commit]
    changes: int


def load_ranking_index(sources: Sources, checkout: str) -> RankingIndex:
    tables = sources.get(Tables)
    corpus = sources.get(TextIndex).corpus(checkout)
    revision, commits = tables.state(checkout).revision, tables.history(checkout)
    last = corpus.derived if isinstance(corpus.derived, _CachedIndex) else None
    table = (
        last.ranking_index.table if last and last.revision == revision else sources.get(Links).edges(checkout)
    )
    if (
        last
        and last.paths is corpus.paths
        and last.ranking_index.table is table
        and last.changes == table.changes
    ):
        edges = last.ranking_index.edges
    else:
        edges = link_weights(table, corpus.paths)
    if last is None or last.commits is not commits:
        history = History(Subjects(commits), corpus.paths)
    elif last.paths is not corpus.paths:
        history = History(last.ranking_index.history.subjects, corpus.paths)
    else:
        history = last.ranking_index.history
    ranking_index = RankingIndex(corpus, history, table, edges)
    corpus.derived = _CachedIndex(ranking_index, corpus.paths, revision, commits, table.changes)
    return ranking_index


def link_weights(table: EdgeTable, paths: Paths) -> LinkWeights:
    number = paths.number
    renumbered = np.fromiter(map(number.get, table.paths, repeat(-1)), np.int64)
    source, target = renumbered[table.source], renumbered[table.target]
    weight = np.log1p(table.fields["count"], dtype=float) * np.where(table.fields["certain"], 1, _INFERRED)
    # Sums of floats depend on their order, and answers must not depend on the order of scans.
    order = np.argsort(source * len(number) + target, kind="stable")
    source, target, weight = source[order], target[order], weight[order]
    outward, inward = add_up(source, weight, len(number)), add_up(target, weight, len(number))
    return LinkWeights(
        source, target, weight, weight / np.sqrt((outward[source] + 2) * (inward[target] + 2)), outward
    )
