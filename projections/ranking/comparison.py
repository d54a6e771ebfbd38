"""The evidence of the second pass: how each of the best files stands to the others."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from lodemap.projections.ranking.evidence import Columns
from lodemap.projections.ranking.model import LENGTH, softmax
from lodemap.projections.ranking.shortlist import Shortlist
from lodemap.projections.text.paths import stem
from lodemap.projections.text.terms import Scores

_WORD = re.compile(r"[a-z0-9]++(?:[-_][a-z0-9]++)*+")


def comparison_columns(shortlist: Shortlist, first: Scores) -> Columns:
    """`first` has the first pass's scores. Each file is pulled by the others, as far as they are likely."""
    chances, paths = softmax(first), [file.path for file in shortlist.files]
    pull = chances[:, None] * (1 - np.eye(len(paths)))
    pairs = {
        "used_only_by": shortlist.linked / (shortlist.linked.sum(axis=0) + 1),
        "changes_with": shortlist.together / (np.diag(shortlist.together)[:, None] + 1),
        "same_stem": _same([stem(path).lower() for path in paths]),
        "same_extension": _same([path.rpartition(".")[2] for path in paths]),
    }
    columns = {f"pair.{name}": (pull * values).sum(axis=0) for name, values in pairs.items()}
    columns |= {"first.score": np.log(chances + 1e-6), LENGTH: shortlist.columns[LENGTH]}
    return columns | _named(shortlist.query.wording.title, paths)


def _same(keys: Sequence[Hashable]) -> Scores:
    numbers = np.array([keys.index(key) for key in keys])
    same: Scores = (numbers[:, None] == numbers).astype(np.float64)
    return same


def _named(title: str, paths: Sequence[str]) -> Columns:
    """A file or a package of a monorepo that the title names whole, and that few of the others share."""
    parts = [[_plain(each) for each in (*path.split("/")[:-1], stem(path))] for path in paths]
    holders = Counter(part for each in parts for part in set(each))
    found = _WORD.findall(title.lower())
    said = {*map(_plain, found), *(_plain(a + b) for a, b in pairwise(found))}
    folders = [
        max((holders[part] ** -0.3 for part in each[:-1] if part in said), default=0.0) for each in parts
    ]
    return {
        "named.file": np.array([(each[-1] in said) / holders[each[-1]] ** 0.5 for each in parts]),
        "named.folder": np.array(folders),
    }


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").removesuffix("s")
