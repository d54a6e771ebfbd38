"""The evidence of the second pass: how each of the best files stands to the others."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from lodemap.projections.ranking.evidence import Columns
from lodemap.projections.ranking.model import softmax
from lodemap.projections.ranking.shortlist import Shortlist
from lodemap.projections.text.corpus import stem
from lodemap.projections.text.terms import Scores, words

_WORD = re.compile(r"[a-z0-9]++(?:[-_][a-z0-9]++)*+")


def comparison_columns(shortlist: Shortlist, first: Scores) -> Columns:
    """`first` has the first pass's scores."""
    chances, paths = softmax(first), [file.path for file in shortlist.files]
    pull = chances[:, None] * (1 - np.eye(len(paths)))
    changes = np.diag(shortlist.together)
    folders = [path.split("/")[:-1] for path in paths]
    names = [frozenset(words(stem(path))) for path in paths]
    pairs = {
        "used_by": np.minimum(shortlist.linked, 3) / 3,
        "uses": np.minimum(shortlist.linked.T, 3) / 3,
        "used_only_by": shortlist.linked / (shortlist.linked.sum(axis=0) + 1),
        "follows": shortlist.together / (changes[:, None] + 1),
        "leads": shortlist.together / (changes + 1),
        "same_stem": _same([stem(path).lower() for path in paths]),
        "same_folder": _same(["/".join(each) for each in folders]),
        "same_extension": _same([path.rpartition(".")[2] for path in paths]),
        "shared_folders": _overlap([frozenset(enumerate(each)) for each in folders]),
        "shared_name": _overlap(names),
    }
    columns = {f"pair.{name}": (pull * values).sum(axis=0) for name, values in pairs.items()}
    return (
        shortlist.columns
        | columns
        | _shared_terms(shortlist, chances)
        | _named(shortlist, paths)
        | {
            "first.score": np.log(chances + 1e-6) / 4,
            "first.chance": chances,
            "task.best_chance": np.full(len(paths), chances.max()),
        }
    )


def _same(keys: Sequence[Hashable]) -> Scores:
    numbers = np.array([keys.index(key) for key in keys])
    same: Scores = (numbers[:, None] == numbers).astype(np.float64)
    return same


def _overlap(sets: Sequence[frozenset[Hashable]]) -> Scores:
    items = {item: None for each in sets for item in each}
    held = np.array([[item in each for item in items] for each in sets], np.float64).reshape(len(sets), -1)
    both, sizes = held @ held.T, held.sum(axis=1)
    shares: Scores = both / np.maximum(sizes[:, None] + sizes - both, 1)
    return shares


def _shared_terms(shortlist: Shortlist, chances: Scores) -> Columns:
    """Which of the task's terms a file has that few of the others have, or that the leaders have too."""
    query = shortlist.query
    held = np.array(
        [
            file.vocabulary[np.minimum(file.vocabulary.searchsorted(query.terms), len(file.vocabulary) - 1)]
            == query.terms
            for file in shortlist.files
        ]
    )
    rare = np.log((len(held) + 1) / (held.sum(axis=0) + 0.5))
    leader = int(chances.argmax())
    columns = {}
    for view in ("title", "text", "code"):
        weights = query.emphasis[view] * np.sqrt(query.rarity) * rare
        whole = max(float((held @ weights).max()), 1e-9)
        columns[f"pair.rare_{view}"] = held @ weights / whole
        columns[f"pair.new_{view}"] = held @ (weights * ~held[leader]) / whole
    return columns


def _named(shortlist: Shortlist, paths: Sequence[str]) -> Columns:
    """A package or a file that the task names whole, and that few of the others are in or are called."""
    wording, columns = shortlist.query.wording, {}
    parts = [[_plain(each) for each in (*path.split("/")[:-1], stem(path))] for path in paths]
    holders = Counter(part for each in parts for part in set(each))
    for view, text in (("title", wording.title), ("text", wording.text)):
        found = _WORD.findall(text.lower())
        said = {*map(_plain, found), *(_plain(a + b) for a, b in pairwise(found))}
        columns[f"named.file_{view}"] = np.array([(e[-1] in said) / holders[e[-1]] ** 0.5 for e in parts])
        columns[f"named.folder_{view}"] = np.array(
            [
                max((holders[part] ** -0.3 for part in each[:-1] if part in said), default=0.0)
                for each in parts
            ]
        )
    return columns


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").removesuffix("s")
