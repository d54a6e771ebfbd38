"""Fits the ranking models, cross-validates them by repository, and writes the weights that ship.

    python -m tests.benchmarks.fit_ranking CASES.jsonl... --repos DIR --work DIR [--ablate] [--write MODEL...]

`--repos` holds clones of the repositories of the cases and of the histories in `repositories.toml`.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import msgspec
import numpy as np

from lodemap.domain.cases import accuracy, ranks_in, ranks_of
from lodemap.projections import ranking
from lodemap.projections.ranking.comparison import comparison_columns
from lodemap.projections.ranking.model import RankingModel, RankingModels, softmax
from tests.benchmarks.ranking_examples import choice_of, examples
from tests.benchmarks.ranking_fit import calibrated, fit, rows_of
from tests.benchmarks.ranking_functions import block_choice, blocks_of, functions_in, report_source
from tests.benchmarks.ranking_relevance import fit_relevance

FOLDS = 5
FILE_TREES = 300
PASSAGE_TREES = 80
FUNCTION_TREES = 100
# Issues are the longest tasks and the fewest, so each counts for more than a mined commit.
SUITE_WEIGHTS = {"issues": 2.0, "issues-other": 2.0}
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


def out_of_fold(everything, choices, fitted):
    """By example, the scores of its choice from a model that never saw its repository."""
    scores = {}
    for training, held_out in folds(everything):
        model = RankingModel(fitted(training))
        scores |= {id(e): model.score_rows(rows_of(choices[id(e)], model.columns)) for e in held_out}
    return scores


def fitter(choices, trees, without=(), **settings):
    columns = [name for name in next(iter(choices.values())).columns if not name.startswith(without)]
    return lambda some: fit(
        [choices[id(e)] for e in some], list(map(weight, some)), columns, trees, **settings
    )


def best_first(items, scores):
    return [items[row] for row in np.argsort(-scores, kind="stable")]


def report(name, everything, ranks_of_example):
    ranks = defaultdict(list)
    for each in everything:
        if found := ranks_of_example(each):
            ranks[suite_of(each)].append(found)
    cells = ((suite, len(found), accuracy(found).acc) for suite, found in sorted(ranks.items()))
    print(f"{name:36}", "  ".join(f"{s} ({n}) {a[1]}/{a[5]}/{a[10]}" for s, n, a in cells), flush=True)


def suite_of(example):
    return example.suite + "-zh" * (example.suite == "mined" and not example.case.task[:80].isascii())


def first_pass(everything, ablate):
    choices = {id(each): each.files for each in everything}

    def validate(name, fitted):
        scores = out_of_fold(everything, choices, fitted)
        report(name, everything, lambda e: ranks_of(e.case, best_first(e.paths, scores[id(e)])))
        return scores

    for name, prefixes in ({"nothing else": (), **EVIDENCE} if ablate else {}).items():
        validate(f"  without trees and {name}", fitter(choices, 0, prefixes))
    return validate("first pass", fitter(choices, FILE_TREES)), fitter(choices, FILE_TREES)


def second_pass(everything, first, ablate):
    choices, paths = {}, {id(e): [file.path for file in e.opened.shortlist.files] for e in everything}
    for each in everything:
        columns = comparison_columns(each.opened.shortlist, first[id(each)][each.opened.candidates])
        choices[id(each)] = choice_of(columns, np.isin(paths[id(each)], each.case.expected_files))

    def validate(name, without=()):
        scores = out_of_fold(everything, choices, fitter(choices, 0, without, penalty=1.0))
        report(name, everything, lambda e: ranks_of(e.case, best_first(paths[id(e)], scores[id(e)])))
        return scores

    for prefix in ("pair.", "named.") if ablate else ():
        validate(f"  without {prefix}", (prefix,))
    scores = validate("second pass")
    return scores, calibrated(fitter(choices, 0, penalty=1.0)(everything), everything, choices, scores)


def function_pass(everything, second, ablate):
    blocks = {id(each): blocks_of(each, softmax(second[id(each)])) for each in everything}
    having = [each for each in everything if blocks[id(each)]]
    choices = {id(each): block_choice(each, blocks[id(each)]) for each in having}

    def validate(name, without=()):
        scores = out_of_fold(having, choices, fitter(choices, FUNCTION_TREES, without, linear_share=0.85))

        def ranks(example):
            found = best_first(
                functions_in(example, blocks[id(example)]), scores.get(id(example), np.zeros(0))
            )
            return ranks_in(example.functions, list(dict.fromkeys(filter(None, found))))

        report(name, everything, ranks)
        return scores

    if ablate:
        validate("  functions without the call graph", ("graph.",))
    scores = validate("functions")
    fitted = calibrated(fitter(choices, FUNCTION_TREES, linear_share=0.85)(having), having, choices, scores)
    return {id(each): (blocks[id(each)], scores[id(each)]) for each in having}, fitted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--repos", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="keeps the scans and the gathered evidence")
    parser.add_argument("--skip", nargs="*", default=(), help="repositories to leave out")
    parser.add_argument("--ablate", action="store_true", help="also leave out each kind of evidence in turn")
    parser.add_argument("--source", action="store_true", help="also measure --source, beside a search")
    parser.add_argument("--write", nargs="*", default=(), choices=RankingModels.__struct_fields__)
    options = parser.parse_args()
    gathered = list(examples(options.cases, options.repos, options.work, options.skip))
    everything = [each for each in gathered if each.files]
    print(f"{len(gathered) - len(everything)} of {len(gathered)} cases had no candidate, and are left out")
    relevance = fit_relevance(everything, options.repos, options.work)
    first, fit_files = first_pass(everything, options.ablate)
    second, second_weights = second_pass(everything, first, options.ablate)
    ranked, function_weights = function_pass(everything, second, options.ablate)
    if options.source:
        report_source(
            [e for e in everything if e.suite.startswith("issues")], ranked, function_weights, options.repos
        )
    makers = {
        "files": lambda: fit_files(everything),
        "second_pass": lambda: second_weights,
        "passages": lambda: fit_passages(everything),
        "relevance": lambda: relevance,
        "functions": lambda: function_weights,
    }
    if options.write:
        file = Path(ranking.__file__).with_name("weights.json")
        weights = msgspec.json.decode(file.read_bytes()) | {name: makers[name]() for name in options.write}
        file.write_bytes(msgspec.json.encode(weights) + b"\n")


if __name__ == "__main__":
    main()
