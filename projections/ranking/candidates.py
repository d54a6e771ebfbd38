"""The cheap evidence that is gathered for every file, and the choice of candidates by it."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.domain.files import Role
from lodemap.projections.ranking.history import HistoryEvidence
from lodemap.projections.ranking.index import RankingIndex
from lodemap.projections.ranking.query import VIEWS, Query
from lodemap.projections.ranking.quotes import Quotes
from lodemap.projections.text.corpus import Corpus
from lodemap.projections.text.postings import Matches, add_up, greatest, saturation, total
from lodemap.projections.text.terms import Field, Integers, Scores

# A rough order, good only for choosing whom the model looks at.
_FIRST_LOOK = {
    "body.title": 0.4,
    "body.trusted_title": 0.6,
    "body.trusted_text": 0.6,
    "body.trusted_prose": 0.4,
    "names.title": 0.4,
    "names.text": 0.2,
    "path.title": 0.5,
    "path.text": 0.2,
    "quote.path": 1.0,
    "quote.frame": 0.8,
    "quote.module": 0.6,
    "quote.symbol_best": 0.3,
    "quote.title_symbol_best": 0.6,
    "history.subjects_title": 0.4,
    "history.subjects_text": 0.3,
    "history.similar_title": 0.2,
}
_SEATS = (
    ((Role.SOURCE,), 72),
    ((Role.TEST,), 6),
    ((Role.DOCUMENT,), 4),
    ((Role.CONFIG, Role.EXAMPLE, Role.DATA), 5),
    ((Role.TRANSLATION, Role.GENERATED, Role.VENDORED, Role.MINIFIED, Role.BINARY), 2),
)
_SEATS_WHEN_ASKED_FOR = 24


class FirstPass(Struct, frozen=True):
    evidence: dict[str, Scores]
    matches: dict[Field, Matches]
    trusted: Scores
    first_look: Scores
    candidates: Integers


def first_pass(
    ranking_index: RankingIndex, query: Query, quotes: Quotes, recalled: HistoryEvidence, wanted: int = 0
) -> FirstPass:
    corpus = ranking_index.corpus
    is_source = corpus.has_role(Role.SOURCE)
    matches = {field: corpus.find(query.terms, field) for field in (Field.BODY, Field.NAMES, Field.PATH)}
    evidence = quotes.evidence | recalled.evidence
    when_said, anyway = ranking_index.history.trust(query.terms, matches[Field.BODY])
    trusted = np.maximum(np.log(when_said / (1 - when_said)) - np.log(anyway / (1 - anyway)), 0)
    for field, k1, b in ((Field.BODY, 1.2, 0.75), (Field.NAMES, 1.2, 0.4), (Field.PATH, 0.6, 0.3)):
        worth = saturation(matches[field], corpus.relative_lengths(field), k1, b)
        weights = {view: query.weights(view) for view in VIEWS}
        if field is Field.BODY:
            weights |= {f"trusted_{view}": query.emphasis[view] * trusted for view in VIEWS[:3]}
        for name, weight in weights.items():
            scores = total(matches[field], worth, weight, len(corpus))
            evidence[f"{field.name.lower()}.{name}"] = against_best(scores, is_source)
    first = sum((weight * evidence[name] for name, weight in _FIRST_LOOK.items()), np.zeros(len(corpus)))
    first += (first > 0) * 0.4 * evidence["history.last_change"]
    evidence |= _neighbourhood(ranking_index, first)
    pull = sum(evidence[f"graph.{name}"] for name in ("used_by_hits", "used_by_tests", "changed_with_hits"))
    order = first + 0.25 * (pull + evidence["history.lately"]) * (first > 0)
    return FirstPass(evidence, matches, trusted, first, _choose(corpus, query, order, wanted))


def against_best(scores: Scores, among: NDArray[np.bool_]) -> Scores:
    """Scores as shares of the best among some files; those of the other files, of the best of all."""
    overall = max(float(scores.max(initial=0)), 1e-9)
    return scores / np.where(among, max(float(scores.max(initial=0, where=among)), overall / 4), overall)


def _neighbourhood(ranking_index: RankingIndex, first: Scores) -> dict[str, Scores]:
    corpus, edges, size = ranking_index.corpus, ranking_index.edges, len(ranking_index.corpus)
    is_source = corpus.has_role(Role.SOURCE)
    hits, tests = _seeds(first, is_source), _seeds(first, corpus.has_role(Role.TEST))
    documents = _seeds(first, corpus.has_role(Role.DOCUMENT))
    strength, folders = edges.strength, corpus.paths.folders
    evidence = {
        "graph.used_by_hits": add_up(edges.target, hits[edges.source] * strength, size),
        "graph.uses_hits": add_up(edges.source, hits[edges.target] * strength, size),
        "graph.used_by_tests": add_up(edges.target, tests[edges.source] * strength, size),
        "graph.named_by_documents": add_up(edges.target, documents[edges.source] * strength, size),
        "graph.changed_with_hits": ranking_index.history.changed_with(hits),
        "graph.changed_with_tests": ranking_index.history.changed_with(tests),
    }
    from_source = edges.weight * is_source[edges.source]
    return {name: against_best(scores, is_source) for name, scores in evidence.items()} | {
        "graph.best_in_folder": (greatest(folders, hits, int(folders.max()) + 1) ** (1 / 6))[folders],
        "graph.dependents": against_best(np.log1p(add_up(edges.target, from_source, size)), is_source),
        "graph.dependencies": against_best(np.log1p(edges.outward), is_source),
    }


def _seeds(first: Scores, among: NDArray[np.bool_]) -> Scores:
    """Near 1 for the strongest hits of a kind, and near 0 for the rest."""
    scores = first * among
    squared: Scores = np.square(scores / max(float(scores.max(initial=0)), 1e-9))
    return squared * squared * squared


def _choose(corpus: Corpus, query: Query, order: Scores, wanted: int) -> Integers:
    asked_for = {Role.TEST: query.wording.about_tests, Role.DOCUMENT: query.wording.about_documents}
    chosen = [_best(order, max(wanted, 10))]
    for roles, seats in _SEATS:
        seats = _SEATS_WHEN_ASKED_FOR if asked_for.get(roles[0]) else seats
        chosen.append(_best(order * corpus.has_role(*roles), seats))
    return np.unique(np.concatenate(chosen))


def _best(scores: Scores, count: int) -> Integers:
    floor = np.partition(scores, -count)[-count] if len(scores) > count else 0.0
    above = np.flatnonzero((scores >= floor) & (scores > 0))
    return above[np.argsort(-scores[above], kind="stable")[:count]]
