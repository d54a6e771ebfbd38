"""Fits a model to choices: a softmax regression, then boosted trees on what it gets wrong."""

import lightgbm
import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit

from lodemap.projections.ranking.model import LENGTH, ModelWeights, log_odds, softmax

DEPTH = 4
# More of any other evidence can only help a file, which keeps the model sane on repositories unlike ours.
EITHER_WAY = ("role.", "size.", "task.", "shape.", "graph.dependen")


class Stack:
    """Many choices as one matrix."""

    def __init__(self, choices, weights, columns):
        kept = [(c, w) for c, w in zip(choices, weights, strict=True) if c is not None and c.right.any()]
        self.rows = np.concatenate([rows_of(choice, columns) for choice, _ in kept])
        sizes = [len(choice.right) for choice, _ in kept]
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.group = np.repeat(np.arange(len(kept)), sizes)
        self.target = np.concatenate([choice.right / choice.right.sum() for choice, _ in kept])
        self.weight = np.array([weight for _, weight in kept])[self.group]

    def chances(self, scores):
        odds = np.exp(scores - np.maximum.reduceat(scores, self.starts)[self.group])
        return odds / np.add.reduceat(odds, self.starts)[self.group]


def rows_of(choice, columns):
    place = {name: index for index, name in enumerate(choice.columns)}
    return choice.rows[:, [place[name] for name in columns]]


def fit(choices, weights, columns, trees, *, penalty=3.0, linear_share=0.6):
    stack = Stack(choices, weights, columns)
    rising = [not name.startswith(EITHER_WAY) for name in columns]
    # A weight is a part shared by all tasks plus a part for short or for long ones, so the two stay close.
    length = stack.rows[:, [columns.index(LENGTH)]]
    crossed = np.hstack([stack.rows, stack.rows * (1 - length), stack.rows * length])
    # With trees, the sum is scaled down to leave them something to explain.
    parts = _regress(stack, crossed, rising * 3, penalty) * (linear_share if trees else 1)
    shared, short, long = parts.reshape(3, -1)
    linear = {
        name: (round(a, 4), round(b, 4))
        for name, a, b in zip(columns, (shared + short).tolist(), (shared + long).tolist(), strict=True)
    }
    if not trees:
        return ModelWeights(linear)

    def objective(scores, _):
        chances = stack.chances(scores)
        return stack.weight * (chances - stack.target), stack.weight * chances * (1 - chances) + 1e-9

    settings = {
        "objective": objective,
        "max_depth": DEPTH,
        "num_leaves": 10,
        "learning_rate": 0.05,
        "feature_fraction": 0.3,
        "min_sum_hessian_in_leaf": 8,
        "lambda_l2": 30,
        "max_bin": 31,
        "monotone_constraints": [int(flag) for flag in rising],
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "seed": 1,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(stack.rows, stack.target, init_score=crossed @ parts)
    grown = lightgbm.train(settings, data, trees).dump_model()["tree_info"]
    return ModelWeights(linear, *map(list, zip(*map(_full_tree, grown), strict=True)))


def calibrated(weights, examples, choices, scores):
    """With the logistic curve that turns a row's share into its chance. `scores` are out of fold."""
    shares = np.concatenate([softmax(scores[id(each)]) for each in examples])
    lengths = np.concatenate([rows_of(choices[id(each)], [LENGTH])[:, 0] for each in examples])
    right = np.concatenate([choices[id(each)].right for each in examples])
    rows = np.column_stack([log_odds(shares), np.ones(len(shares)), lengths])
    # The few high scores are those that an agent acts on, so they count for more than the many low ones.
    stress = 0.05 + shares

    def loss(curve):
        return stress @ (np.logaddexp(0, rows @ curve) - right * (rows @ curve))

    curve = minimize(loss, [1, 0, 0]).x
    chances = expit(rows @ curve)
    bands = [(low, (low <= chances) & (chances < low + 0.2)) for low in (0.1, 0.3, 0.5, 0.7, 0.9)]
    cells = (
        f"{chances[band].mean():.2f}: {right[band].mean():.0%} of {band.sum()}"
        for _, band in bands
        if band.any()
    )
    print(f"{'  right, by mean score':36}", "  ".join(cells))
    return replace(weights, calibration=tuple(round(float(each), 3) for each in curve))


def _regress(stack, rows, rising, penalty):
    centred = rows - rows[stack.starts][stack.group]

    def loss(linear):
        chances = stack.chances((centred @ linear.astype(np.float32)).astype(np.float64))
        error = (stack.weight * (chances - stack.target)).astype(np.float32)
        value = -(stack.weight * stack.target) @ np.log(chances + 1e-12)
        return value + penalty * linear @ linear / 2, error @ centred + penalty * linear

    bounds = [(0 if flag else None, None) for flag in rising]
    start = np.zeros(len(rising))
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}).x


def _full_tree(tree):
    """In level order, with an early leaf repeated down to the last level."""
    level, splits, thresholds = [tree["tree_structure"]], [], []
    for _ in range(DEPTH):
        splits += [node.get("split_feature", 0) for node in level]
        thresholds += [round(node.get("threshold", 0), 4) for node in level]
        level = [node.get(side, node) for node in level for side in ("left_child", "right_child")]
    return splits, thresholds, [round(node["leaf_value"], 4) for node in level]
