"""Answers "where do I start?": the files and lines that a task is most likely about."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.files import Role
from lodemap.domain.paths import NOTHING_EXCLUDED, ExcludedPaths
from lodemap.projections.links.edges import Link
from lodemap.projections.links.projection import Links
from lodemap.projections.projection import Sources
from lodemap.projections.ranking.blocks import FILES
from lodemap.projections.ranking.comparison import comparison_columns
from lodemap.projections.ranking.evidence import Evidence, gather, passage_columns
from lodemap.projections.ranking.functions import RankedCode, rank_code
from lodemap.projections.ranking.index import RankingIndex, load_ranking_index
from lodemap.projections.ranking.model import RankingModel, shipped_models, softmax
from lodemap.projections.ranking.reasons import reasons
from lodemap.projections.ranking.relevance import chance_of_relevance
from lodemap.projections.ranking.shortlist import SHORTLISTED, open_files
from lodemap.projections.text.paths import Paths

MatchQuality = Literal["good", "weak", "none"]

DOUBTFUL, UNRELATED = 0.4, 0.12
"""Below these chances that a task is about the repository, its match is at best weak, and none."""
_USUAL_FILES = 10
_WEAK_FILES = 3
_UNLIKELY_FILE = 0.003
_MOST_REGIONS = 5
_UNLIKELY_REGION = 0.012
_NEIGHBOURS = 2


class Region(Struct, frozen=True):
    start: int
    end: int
    symbol: str | None


class RankedFile(Struct, frozen=True):
    path: str
    score: float
    """The estimated chance that the task changes it."""
    role: Role
    why: list[str]
    regions: list[Region]
    """The likeliest first."""
    tests: list[str]
    dependencies: list[str]
    share: float = 0.0
    """The estimated chance that this, of all files, is the one to start from."""


class Ranking(Struct, frozen=True):
    match: MatchQuality
    files: list[RankedFile]
    code: RankedCode = RankedCode()

    def without(self, excluded: ExcludedPaths) -> "Ranking":
        files = [
            replace(
                file,
                why=[reason for reason in file.why if not excluded.is_named_in(reason)],
                tests=[path for path in file.tests if not excluded.covers(path)],
                dependencies=[path for path in file.dependencies if not excluded.covers(path)],
            )
            for file in self.files
            if not excluded.covers(file.path)
        ]
        return replace(self, files=files)


class Lead(Struct, frozen=True):
    """A reason from outside the map, such as an earlier task, to think that a file matters."""

    path: str
    log_odds: float
    """Added to the model's score: 2.3 makes the file ten times likelier."""
    why: str


def rank_files(
    sources: Sources,
    checkout: str,
    task: str,
    *,
    limit: int | None = None,
    leads: Sequence[Lead] = (),
    first: Sequence[str] = (),
    excluded: ExcludedPaths = NOTHING_EXCLUDED,
    with_code: bool = False,
) -> Ranking:
    """The best `limit` files; without a limit, as many as are likely enough to be worth a look.

    The candidates in `first` are put first, in that order, whatever their scores. `with_code` ranks
    their functions too.
    """
    ranking_index = load_ranking_index(sources, checkout)
    return rank_indexed(
        ranking_index,
        task,
        limit=limit,
        leads=leads,
        first=first,
        excluded=excluded,
        with_code=with_code,
        links_of=lambda paths: dict(sources.get(Links).links(checkout, paths)),
    )


def rank_indexed(
    ranking_index: RankingIndex,
    task: str,
    *,
    limit: int | None = None,
    leads: Sequence[Lead] = (),
    first: Sequence[str] = (),
    excluded: ExcludedPaths = NOTHING_EXCLUDED,
    with_code: bool = False,
    links_of: Callable[[set[str]], dict[str, list[Link]]] | None = None,
) -> Ranking:
    models, paths = shipped_models(), ranking_index.corpus.paths
    leads = [lead for lead in leads if lead.path in paths.number]
    evidence = gather(
        ranking_index, task, wanted=limit or 0, also=tuple(paths.number[lead.path] for lead in leads)
    )
    if evidence is None:
        return Ranking("none", [])
    scores, lifts = models.files.score(evidence.columns), np.zeros(len(evidence.files))
    for lead in leads:
        lifts[evidence.files.searchsorted(paths.number[lead.path])] += lead.log_odds
    order: list[int] = np.argsort(-scores - lifts, kind="stable").tolist()
    if excluded.paths:
        order = [each for each in order if not excluded.covers(paths.all[evidence.files[each]])]
        if not order:
            return Ranking("none", [])
    listed, rest = np.array(order[:SHORTLISTED]), order[SHORTLISTED:]
    shortlist = open_files(ranking_index, evidence, listed)
    compared = softmax(
        models.second_pass.score(comparison_columns(shortlist, scores[listed])) + lifts[listed]
    )
    shares = softmax(scores + lifts)
    shares[listed] = compared * shares[listed].sum()
    shares[rest] = np.minimum(shares[rest], shares[listed].min())
    chances = models.second_pass.chances(shares, evidence.columns)
    best: list[int] = np.argsort(-compared, kind="stable").tolist()
    order = [*listed[best].tolist(), *rest]
    relevance = chance_of_relevance(models.relevance, evidence, order[:_WEAK_FILES], len(paths.all))
    chances *= relevance
    match = _judge(evidence, order[:_WEAK_FILES], relevance)
    places = {path: place for place, path in enumerate(first)}
    order.sort(key=lambda candidate: places.get(paths.all[evidence.files[candidate]], len(places)))
    if limit is None:
        likely = max(_WEAK_FILES, int((shares >= _UNLIKELY_FILE).sum()))
        limit = {"good": min(_USUAL_FILES, likely), "weak": _WEAK_FILES, "none": 0}[match]
    files = []
    for candidate in order[:limit]:
        entry = ranking_index.corpus.entries[evidence.files[candidate]]
        why = [lead.why for lead in leads if lead.path == entry.path] + reasons(
            ranking_index, evidence, candidate
        )
        share = float(shares[candidate])
        tests = [edge.source for edge in ranking_index.table.tests(entry.path)]
        dependencies = [edge.target for edge in ranking_index.table.leaving([entry.path])]
        files.append(
            RankedFile(
                entry.path,
                round(float(chances[candidate]), 4),
                entry.role,
                why,
                _regions(evidence, candidate, share, models.passages),
                _nearest(tests, evidence, paths),
                _nearest(dependencies, evidence, paths),
                round(share, 4),
            )
        )
    if not (with_code and files):
        return Ranking(match, files)
    chosen = best[: FILES if match == "good" else _WEAK_FILES]
    opened = {shortlist.files[each].path for each in chosen}
    found = links_of(opened) if links_of else {path: [] for path in opened}
    return Ranking(match, files, rank_code(shortlist, chosen, compared, found, models.functions, relevance))


def _judge(evidence: Evidence, best: list[int], relevance: float) -> MatchQuality:
    """Whether the task says enough, in the repository's own words, for the answer to be worth reading."""
    query = evidence.query

    def most(*columns: str) -> float:
        return max(float(evidence.columns[column][best].max()) for column in columns)

    if most("quote.path", "quote.frame", "quote.module", "quote.title_symbol_best") >= 0.3:
        return "good"
    if relevance < DOUBTFUL:
        return "none" if relevance < UNRELATED or query.is_talk else "weak"
    if most("quote.symbol_best") >= 0.3:
        return "good"
    if query.is_talk or not len(query.terms[query.emphasis["text"] > 0.3]):
        return "none"
    covered = most("body.covers_title", "body.covers_text", "path.covers_title") * query.known
    named = any(evidence.columns[column][best].any() for column in ("names.title", "path.title"))
    return "good" if covered >= (0.25 if named else 0.5) or query.substance >= 20 else "weak"


def _regions(evidence: Evidence, candidate: int, file_chance: float, model: RankingModel) -> list[Region]:
    outline = evidence.outlines[candidate]
    if not len(outline.starts):
        return []
    chances = softmax(model.score(passage_columns(evidence, candidate)))
    regions: list[Region] = []
    for passage in np.argsort(-chances, kind="stable")[:_MOST_REGIONS].tolist():
        if regions and file_chance * chances[passage] < _UNLIKELY_REGION:
            break
        symbol = outline.symbol(passage)
        regions.append(
            Region(int(outline.starts[passage]), int(outline.ends[passage]), symbol.name if symbol else None)
        )
    return regions


def _nearest(neighbours: list[str], evidence: Evidence, paths: Paths) -> list[str]:
    """Of files in order of how closely they are linked, those that also fit the task."""
    worth = {
        path: evidence.first_look[paths.number[path]] + 1 / (1 + place)
        for place, path in enumerate(neighbours)
    }
    return sorted(worth, key=lambda path: -worth[path])[:_NEIGHBOURS]
