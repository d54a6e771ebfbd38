"""Fits the ranking model, cross-validates it by repository, and writes the weights that ship.

    python -m tests.benchmarks.fit_ranking CASES.jsonl... --repos DIR --work DIR [--ablate] [--write]

`--repos` holds clones of the repositories of the cases and of `ranking_histories.json`.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import msgspec
import numpy as np

from lodemap.domain.cases import accuracy, ranks_of
from lodemap.projections import ranking
from lodemap.projections.ranking.model import RankingModel
from tests.benchmarks.ranking_examples import examples
from tests.benchmarks.ranking_fit import fit, rows_of

FOLDS = 5
FILE_TREES = 300
PASSAGE_TREES = 80
# Issues are the longest tasks and the fewest, so each counts for more than a mined commit.
SUITE_WEIGHTS = {"issues": 2.0}
EVIDENCE = {
    "path": ("path.",),
    "defined names": ("names.", "name."),
    "whole file": ("body.",),
    "passages": ("passage.",),
    "phrases and messages": ("phrase.",),
    "quoted paths, frames and symbols": ("quote.",),
    "history": ("history.", "graph.changed"),
    "graph": ("graph.use", "graph.depend", "graph.named", "graph.best"),
    "role": ("role.",),
    "size": ("size.",),
}


def weight(example):
    return SUITE_WEIGHTS.get(example.suite, 1.0)


def fit_files(training, columns, trees=FILE_TREES):
    return fit([each.files for each in training], [weight(each) for each in training], columns, trees)


def fit_passages(training):
    pairs = [(choice, weight(each) / len(each.passages)) for each in training for choice in each.passages]
    choices, weights = zip(*pairs, strict=True)
    return fit(choices, weights, choices[0].columns, PASSAGE_TREES)


def folds(everything):
    """Whole repositories, dealt out so that each fold has a like share of each suite."""
    fold_of, load = {}, defaultdict(int)
    for (suite, repo), count in Counter((each.suite, each.case.repo) for each in everything).most_common():
        fold = fold_of.setdefault(repo, min(range(FOLDS), key=lambda f: (load[suite, f], load[f])))
        load[suite, fold] += count
        load[fold] += count
    for fold in range(FOLDS):
        held_out = [each for each in everything if fold_of[each.case.repo] == fold]
        yield [each for each in everything if fold_of[each.case.repo] != fold], held_out


def ranked(example, model):
    if example.files is None:
        return []
    scores = model.score_rows(rows_of(example.files, model.columns))
    return [example.paths[row] for row in np.argsort(-scores, kind="stable")]


def cross_validate(everything, columns, trees=FILE_TREES):
    """{suite: each case's ranks}, every case ranked by a model that never saw its repository."""
    ranks = defaultdict(list)
    for training, held_out in folds(everything):
        model = RankingModel(fit_files(training, columns, trees))
        for each in held_out:
            suite = each.suite + (
                "-zh" if each.suite == "mined" and not each.case.task[:80].isascii() else ""
            )
            ranks[suite].append(ranks_of(each.case, ranked(each, model)))
    return ranks


def report(name, ranks):
    cells = []
    for suite, found in sorted(ranks.items()):
        acc = accuracy(found).acc
        cells.append(f"{suite} {acc[1]}/{acc[5]}/{acc[10]}")
    overall = accuracy([each for found in ranks.values() for each in found])
    print(f"{name:48}", "  ".join(cells), f" MRR {overall.mrr}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--repos", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="keeps the scans and the gathered evidence")
    parser.add_argument("--ablate", action="store_true", help="also leave out each kind of evidence in turn")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    options = parser.parse_args()
    everything = list(examples(options.cases, options.repos, options.work))
    columns = next(each.files.columns for each in everything if each.files)
    report("the model", cross_validate(everything, columns))
    if options.ablate:
        report("without trees", cross_validate(everything, columns, trees=0))
        for name, prefixes in EVIDENCE.items():
            kept = [column for column in columns if not column.startswith(prefixes)]
            report(f"  and without {name}", cross_validate(everything, kept, trees=0))
    if options.write:
        weights = {"files": fit_files(everything, columns), "passages": fit_passages(everything)}
        Path(ranking.__file__).with_name("weights.json").write_bytes(msgspec.json.encode(weights) + b"\n")


if __name__ == "__main__":
    main()
