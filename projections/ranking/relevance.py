"""Whether a task is about this repository at all. The other models only say which file fits it best."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from lodemap.projections.ranking.evidence import Columns, Evidence
from lodemap.projections.ranking.model import LENGTH, RankingModel
from lodemap.projections.ranking.query import Query
from lodemap.projections.text.terms import Scores

_ALLOWANCE, _SMALLEST_FITTED = 8.0, 150
_OF_THE_BEST = (
    "body.covers_title",
    "body.covers_text",
    "path.covers_title",
    "path.name",
    "quote.path",
    "quote.frame",
    "quote.module",
    "quote.symbol_best",
    "quote.title_symbol_best",
    "quote.title_word_best",
    "quote.member_best",
    "name.whole_title",
    "passage.function_title",
    "phrase.pairs_title",
    "task.chinese",
    LENGTH,
)


def chance_of_relevance(model: RankingModel, evidence: Evidence, best: Sequence[int], files: int) -> float:
    odds = float(model.score(relevance_columns(evidence.query, evidence.columns, best))[0])
    # A small project lacks many words of its own tasks, and seldom has a stranger's by chance.
    odds += _ALLOWANCE * max(0.0, 1 - math.log(files) / math.log(_SMALLEST_FITTED))
    return 1 / (1 + math.exp(-odds))


def relevance_columns(query: Query, columns: Mapping[str, Scores], best: Sequence[int]) -> Columns:
    """One row. `best` are the rows of the first few files."""
    found = {name: float(columns[name][list(best)].max()) for name in _OF_THE_BEST}
    found |= {
        f"first.{name}": float(columns[name][best[0]]) for name in ("body.covers_title", "body.covers_text")
    }
    said = min(len(np.unique(query.ideas)), query.substance * 1.5) / max(min(query.substance, 70), 1)
    found |= {
        "known": query.known,
        "known_in_text": said,
        "covered": found["body.covers_title"] * query.known,
        "words": math.log1p(query.substance) / 3,
    }
    return {name: np.array([value]) for name, value in found.items()}
