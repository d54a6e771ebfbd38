"""Measures the warning of a file left unchanged: python -m tests.benchmarks.companions [--tune] REPO...

Each of a repository's latest commits is judged with only its parent's history. Whole, any warning is a
false alarm. Then each modified file is hidden in turn, and counts as found if a warning names it.
"""

import argparse
from collections import Counter
from itertools import product
from pathlib import Path

from lodemap.domain.companions import Thresholds, missing_companions
from lodemap.ingest.git import Git
from lodemap.ingest.scan.commit_tree import CommitTree
from lodemap.ingest.scan.history import new_commits
from lodemap.projections.tables import _ancestors


def cases(root, most):
    git = Git.of(root)
    head = git.head()[0]
    commits = {each.id: each for each in new_commits(git, head, {})}
    judged = [
        each for each in _ancestors(commits, head) if len(each.parents) == 1 and 0 < len(each.files) <= 30
    ]
    for commit in judged[:most]:
        changed = {*commit.files, *(old for old, _ in commit.renames)}
        earlier = _ancestors(commits, commit.parents[0])
        # The other commits cannot affect the answer, and leaving them out makes tuning quick.
        earlier = [each for each in earlier if each.renames or not changed.isdisjoint(each.files)]
        yield earlier, changed, set(CommitTree(git, commit.parents[0]).blobs)


def score(found, limits):
    counts = Counter()
    for earlier, changed, existing in found:
        alarm = bool(missing_companions(earlier, changed, existing, limits))
        counts.update(
            commits=1, alarms=alarm, several=len(changed) > 1, several_alarms=alarm and len(changed) > 1
        )
        hidden = sorted(changed & existing) if len(changed) > 1 else []
        for path in hidden:
            warned = missing_companions(earlier, changed - {path}, existing, limits)
            counts["found"] += any(each.path == path for each in warned) / len(hidden)
        counts["hidden"] += bool(hidden)
    return counts


def words(counts):
    return (
        f"found {counts['found'] / counts['hidden']:.1%} in {counts['hidden']} commits of several files; "
        f"false alarms {counts['alarms'] / counts['commits']:.1%} of {counts['commits']} commits, "
        f"{counts['several_alarms'] / counts['several']:.1%} of those of several files"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    found = {root.name: list(cases(root, arguments.commits)) for root in arguments.repositories}
    grid = product((15, 30), (10, 20, 50), (0.6, 0.7, 0.75, 0.8), (3,))
    for limits in [Thresholds(*each) for each in grid] if arguments.tune else [Thresholds()]:
        scores = {name: score(each, limits) for name, each in found.items()}
        worst = max(each["alarms"] / each["commits"] for each in scores.values())
        print(limits, words(sum(scores.values(), Counter())), f"; at worst {worst:.1%}")
        for name, each in () if arguments.tune else scores.items():
            print(" ", name, words(each))


if __name__ == "__main__":
    main()
