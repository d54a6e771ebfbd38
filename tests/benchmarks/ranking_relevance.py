"""For `fit_ranking`: fits whether a task is about a repository, on its own cases and on others' tasks."""

import pickle
import random
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lodemap.cli.app.application import Application
from lodemap.cli.benchmark.cases import stage
from lodemap.ingest.cases.reading import find_repository
from lodemap.projections.ranking.evidence import gather
from lodemap.projections.ranking.files import DOUBTFUL, UNRELATED
from lodemap.projections.ranking.index import load_ranking_index
from lodemap.projections.ranking.model import ModelWeights, shipped_models
from lodemap.projections.ranking.relevance import relevance_columns

UNRELATED_TASKS = Path(__file__).with_name("unrelated_tasks.txt").read_text("utf-8").splitlines()
"""Model-written questions that are about no repository."""
FOREIGN = 25
LEAST_CASES = 30
SHARE_UNRELATED = 0.15
"""How often a task is presumed not to be about the repository."""


def strangers(repo, by_repo, repos, work):
    """The evidence for tasks that are not about a repository, at the commit of its last case."""
    saved = work / f"{repo.replace('/', '+')}.strangers"
    if not saved.exists():
        others = [each.case.task for name, found in sorted(by_repo.items()) if name != repo for each in found]
        tasks = [("general", each) for each in UNRELATED_TASKS]
        tasks += (("another project's", each) for each in random.Random(repo).sample(others, FOREIGN))
        made = []
        with closing(Application(work / "strangers")) as bench:
            for _, runner, at in stage(bench, [by_repo[repo][-1].case], {repo: find_repository(repo, repos)}):
                for kind, task in tasks:
                    found = gather(load_ranking_index(runner, at.id), task)
                    best = found and np.argsort(-shipped_models().files.score(found.columns))[:3]
                    made.append(
                        (kind, found and (found.query, {k: v[best] for k, v in found.columns.items()}))
                    )
        saved.write_bytes(pickle.dumps(made))
    return pickle.loads(saved.read_bytes())


def fit_relevance(everything, repos, work):
    by_repo = defaultdict(list)
    for each in everything:
        by_repo[each.case.repo].append(each)
    cases = [(e.case.repo, "own", (e.opened.shortlist.query, e.opened.shortlist.columns)) for e in everything]
    for repo in (repo for repo, found in by_repo.items() if len(found) >= LEAST_CASES):
        cases += ((repo, *each) for each in strangers(repo, by_repo, repos, work))
    made = [
        found and relevance_columns(*found, range(min(3, len(found[1]["role.source"]))))
        for *_, found in cases
    ]
    names = list(made[0])
    rows = np.array(
        [[*(each[name][0] for name in names), 1] if each else [0] * (len(names) + 1) for each in made]
    )
    kinds, has_evidence = np.array([kind for _, kind, _ in cases]), np.array([bool(each) for each in made])
    is_own, fold = kinds == "own", np.array([list(by_repo).index(repo) % 5 for repo, *_ in cases])
    stress = np.where(is_own, 1, SHARE_UNRELATED * is_own.sum() / (~is_own).sum()) * has_evidence

    def fitted(kept):
        x, y, w = rows[kept], is_own[kept], stress[kept]
        return minimize(
            lambda c: (
                w @ (np.logaddexp(0, x @ c) - y * (x @ c)) + 0.1 * c @ c,
                x.T @ (w * (expit(x @ c) - y)) + 0.2 * c,
            ),
            np.zeros(x.shape[1]),
            jac=True,
        ).x

    chances = np.zeros(len(rows))
    for held_out in range(5):
        chances[fold == held_out] = expit(rows[fold == held_out] @ fitted(fold != held_out))
    chances *= has_evidence
    for kind in dict.fromkeys(kinds):
        found = chances[kinds == kind]
        doubted, refused = np.mean(found < DOUBTFUL), np.mean(found < UNRELATED)
        print(f"{kind} tasks ({len(found)}): {doubted:.1%} doubted, {refused:.1%} refused")
    *weights, bias = fitted(has_evidence).round(3).tolist()
    return ModelWeights({name: (each, each) for name, each in zip(names, weights, strict=True)}, bias=bias)
