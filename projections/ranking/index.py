"""All that ranking knows of one checkout: its text, its history and the links between its files."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from lodemap.domain.commits import Commit
from lodemap.projections.links.edges import FileEdge
from lodemap.projections.links.projection import Links
from lodemap.projections.projection import Sources
from lodemap.projections.ranking.history import History
from lodemap.projections.tables import Tables
from lodemap.projections.text.corpus import Corpus, Paths
from lodemap.projections.text.index import TextIndex
from lodemap.projections.text.postings import add_up
from lodemap.projections.text.terms import Integers, Scores

_INFERRED = 0.6

Outgoing = dict[str, tuple[FileEdge, ...]]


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
    edges: LinkWeights


class _CachedIndex(Struct, frozen=True):
    """A ranking index with its inputs, to tell which of its parts are still valid."""

    ranking_index: RankingIndex
    paths: Paths
    revision: int
    commits: Sequence[Commit]
    outgoing: Outgoing


def load_ranking_index(sources: Sources, checkout: str) -> RankingIndex:
    tables = sources.get(Tables)
    corpus = sources.get(TextIndex).corpus(checkout)
    revision, commits = tables.state(checkout).revision, tables.history(checkout)
    last = (
        corpus.derived
        if isinstance(corpus.derived, _CachedIndex) and corpus.derived.paths is corpus.paths
        else None
    )
    if last and last.revision == revision:
        outgoing, edges = last.outgoing, last.ranking_index.edges
    else:
        outgoing = dict(sources.get(Links).outgoing(checkout))
        edges = _edges(outgoing, corpus.paths, last)
    history = (
        last.ranking_index.history if last and last.commits is commits else History(commits, corpus.paths)
    )
    ranking_index = RankingIndex(corpus, history, edges)
    corpus.derived = _CachedIndex(ranking_index, corpus.paths, revision, commits, outgoing)
    return ranking_index


def _edges(outgoing: Outgoing, paths: Paths, last: _CachedIndex | None) -> LinkWeights:
    """Only the edges of the files whose links have changed since `last` are numbered anew."""
    number, before = paths.number, last.outgoing if last else {}
    changed = [path for path, edges in outgoing.items() if before.get(path) is not edges]
    changed += before.keys() - outgoing.keys() if len(before) > len(outgoing) - len(changed) else ()
    if last and not changed:
        return last.ranking_index.edges
    new = [edge for path in changed for edge in outgoing.get(path, ())]
    source = np.array([number[edge.source] for edge in new], np.int64)
    target = np.array([number[edge.target] for edge in new], np.int64)
    weight = np.log1p([edge.count for edge in new]) * np.where([edge.certain for edge in new], 1, _INFERRED)
    if last:
        old = last.ranking_index.edges
        kept = ~np.isin(old.source, [number.get(path, -1) for path in changed])
        source = np.concatenate([old.source[kept], source])
        target = np.concatenate([old.target[kept], target])
        weight = np.concatenate([old.weight[kept], weight])
    # Sums of floats depend on their order, and answers must not depend on the order of scans.
    order = np.argsort(source * len(number) + target, kind="stable")
    source, target, weight = source[order], target[order], weight[order]
    outward, inward = add_up(source, weight, len(number)), add_up(target, weight, len(number))
    return LinkWeights(
        source, target, weight, weight / np.sqrt((outward[source] + 2) * (inward[target] + 2)), outward
    )
