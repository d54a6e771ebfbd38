"""Ranks the functions of the best files against each other."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.facts import CALLS
from lodemap.projections.links.edges import Link
from lodemap.projections.ranking.blocks import Blocks, block_evidence
from lodemap.projections.ranking.model import RankingModel, softmax
from lodemap.projections.ranking.shortlist import Shortlist
from lodemap.projections.text.terms import Scores

_KEPT = 60

Place = tuple[str, str]
"""A path and a symbol."""


class RankedSymbol(Struct, frozen=True):
    path: str
    symbol: str
    start: int
    end: int
    score: float
    """The estimated chance that the task changes it."""


class RankedBlock(Struct, frozen=True):
    symbol: RankedSymbol
    is_function: bool


class RankedCode(Struct, frozen=True):
    blocks: list[RankedBlock] = []
    """The likeliest first."""
    calls: dict[Place, list[Place]] = {}
    """What the code of the best files calls."""
    terms: dict[int, float] = {}
    """The weight of each of the task's terms."""

    def without(self, paths: Collection[str]) -> "RankedCode":
        return replace(self, blocks=[each for each in self.blocks if each.symbol.path not in paths])

    def functions(self, most: int) -> list[RankedSymbol]:
        return [each.symbol for each in self.blocks if each.is_function][:most]


def rank_code(
    shortlist: Shortlist,
    chosen: Sequence[int],
    chances: Scores,
    links: Mapping[str, Sequence[Link]],
    model: RankingModel,
    relevance: float,
) -> RankedCode:
    if (blocks := block_evidence(shortlist, chosen, chances, links)) is None:
        return RankedCode()
    return ranked_code(shortlist, blocks, softmax(model.score(blocks.columns)), links, model, relevance)


def ranked_code(
    shortlist: Shortlist,
    blocks: Blocks,
    shares: Scores,
    links: Mapping[str, Sequence[Link]],
    model: RankingModel,
    relevance: float = 1.0,
) -> RankedCode:
    scores = model.chances(shares, blocks.columns) * relevance
    ranked = []
    for number in np.argsort(-shares, kind="stable")[:_KEPT].tolist():
        path, each = shortlist.files[blocks.files[number]].path, blocks.symbols[number]
        symbol = RankedSymbol(path, each.name, each.start, each.end, round(float(scores[number]), 4))
        ranked.append(RankedBlock(symbol, bool(blocks.is_function[number])))
    calls: dict[Place, list[Place]] = {}
    for path, found in links.items():
        for link in (each for each in found if each.kind == CALLS and each.path in links):
            calls.setdefault((path, link.source), []).append((link.path, link.symbol))
    query = shortlist.query
    return RankedCode(
        ranked, calls, dict(zip(query.terms.tolist(), query.weights("text").tolist(), strict=True))
    )
