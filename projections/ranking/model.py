"""The fitted model: a weighted sum of the evidence, corrected by a few small decision trees."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
from msgspec import Struct

from lodemap.projections.text.terms import Scores

LENGTH = "task.length"
"""The column, from 0 to 1, by which a model moves from its weights for a line to those for an issue."""


class ModelWeights(Struct, frozen=True):
    """A model as it is stored. Its trees are full and of one depth, with their nodes in level order."""

    linear: dict[str, tuple[float, float]]
    """Each column's weight in a short task and in a long one."""
    splits: list[list[int]] = []
    """For each tree and inner node, the place in `linear` of the column that it looks at."""
    thresholds: list[list[float]] = []
    leaves: list[list[float]] = []
    calibration: tuple[float, float, float] = (1, 0, 0)
    """A row's log-odds of being right: weights for those of its share, for 1, and for the task's length."""
    bias: float = 0


class RankingModel:
    def __init__(self, weights: ModelWeights) -> None:
        self.columns = list(weights.linear)
        self._linear = np.array(list(weights.linear.values()))
        self._length = self.columns.index(LENGTH)
        self._calibration = weights.calibration
        self._bias = weights.bias
        self._trees = len(weights.leaves)
        self._inner = len(weights.splits[0]) if weights.splits else 0
        self._splits = np.array(weights.splits, np.int64).ravel()
        self._thresholds = np.array(weights.thresholds).ravel()
        self._leaves = np.array(weights.leaves).ravel()

    def score(self, columns: Mapping[str, Scores]) -> Scores:
        """Log-odds up to a constant: their softmax is each row's chance of being the one."""
        return self.score_rows(np.column_stack([columns[name] for name in self.columns]))

    def chances(self, shares: Scores, columns: Mapping[str, Scores]) -> Scores:
        """Each row's own chance of being right. Several may be, or none, so they need not add up to 1."""
        slope, bias, by_length = self._calibration
        odds = slope * log_odds(shares) + bias + by_length * columns[LENGTH]
        found: Scores = 1 / (1 + np.exp(-odds))
        return found

    def score_rows(self, rows: Scores) -> Scores:
        trees, row_starts = np.arange(self._trees), np.arange(len(rows))[:, None] * rows.shape[1]
        node = np.zeros((len(rows), self._trees), np.int64)
        for _ in range(self._inner.bit_length()):
            at = node + trees * self._inner
            node = 2 * node + 1 + (rows.take(row_starts + self._splits[at]) > self._thresholds[at])
        corrections = self._leaves[node - self._inner + trees * (self._inner + 1)]
        length = rows[:, self._length, None]
        weights = self._linear[:, 0] * (1 - length) + self._linear[:, 1] * length
        scores: Scores = (rows * weights).sum(axis=1) + corrections.sum(axis=1) + self._bias
        return scores


class RankingModels(Struct, frozen=True):
    files: RankingModel
    second_pass: RankingModel
    passages: RankingModel
    functions: RankingModel
    relevance: RankingModel


def parse_models(stored: bytes) -> RankingModels:
    weights = msgspec.json.decode(stored, type=dict[str, ModelWeights])
    return RankingModels(**{name: RankingModel(each) for name, each in weights.items()})


@cache
def shipped_models() -> RankingModels:
    """The weights that `tests/benchmarks/fit_ranking.py` wrote."""
    return parse_models(files(__package__).joinpath("weights.json").read_bytes())


def log_odds(shares: Scores) -> Scores:
    found: Scores = np.log((shares + 1e-5) / (1 - shares + 1e-3))
    return found


def softmax(scores: Scores) -> Scores:
    odds: Scores = np.exp(scores - scores.max(initial=-np.inf))
    return odds / float(odds.sum())
