"""Turns cases into the rows of evidence that the ranking model is fitted on."""

import pickle
import sys
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lodemap.cli.app.application import Application
from lodemap.cli.benchmark.cases import stage
from lodemap.domain.cases import Case, changed_functions
from lodemap.ingest.cases.mining import mine_cases
from lodemap.ingest.cases.reading import find_repository, read_cases
from lodemap.projections.links import Links
from lodemap.projections.ranking.blocks import FILES
from lodemap.projections.ranking.evidence import gather, passage_columns
from lodemap.projections.ranking.index import load_ranking_index
from lodemap.projections.ranking.model import shipped_models
from lodemap.projections.ranking.shortlist import SHORTLISTED, Shortlist, open_files
from tests.benchmarks.fitted_on import LIST


@dataclass
class Choice:
    """Rows of which some are right: a task's candidate files, or one expected file's passages."""

    columns: list[str]
    rows: np.ndarray
    right: np.ndarray


@dataclass
class Example:
    suite: str
    case: Case
    paths: list[str]
    files: Choice | None
    passages: list[Choice]
    opened: "Opened | None" = None
    functions: list[tuple[str, str]] = ()
    """Those that the fix changed."""


@dataclass
class Opened:
    """The best candidates by the shipped weights. Each fit makes the later models' evidence from them."""

    candidates: np.ndarray
    shortlist: Shortlist
    links: dict
    texts: dict[str, str]


def suites(case_files, repos, skipped):
    """{(suite, repository): cases}, for the given files and for the histories that are mined."""
    found = defaultdict(list)
    for file in case_files:
        for case in read_cases(file):
            if case.repo not in skipped:
                found[file.stem, case.repo].append(case)
    for history in LIST["ranking"]["histories"]:
        if history["repo"] in skipped:
            continue
        git = find_repository(history["repo"], repos)
        mined = mine_cases(git, history["head"], history["repo"], bodies=history["bodies"])
        found["mined", history["repo"]] = islice(mined, history["cases"])
    return found


def examples(case_files, repos, work, skipped=()):
    """Every example. Each repository's are kept in `work`; delete them when the evidence changes."""
    work.mkdir(parents=True, exist_ok=True)
    for (suite, repo), cases in suites(case_files, repos, skipped).items():
        saved = work / f"{suite}-{repo.replace('/', '+')}.examples"
        if not saved.exists():
            print(f"Gathering {suite} {repo}", flush=True)
            with closing(Application(work / "home")) as bench:
                git = find_repository(repo, repos)
                staged = stage(bench, [case for case in cases if git.commit(case.commit)], {repo: git})
                made = [example(suite, case, runner, at.id) for case, runner, at in staged]
            saved.write_bytes(pickle.dumps(made))
        yield from pickle.loads(saved.read_bytes())


def example(suite, case, runner, checkout):
    ranking_index = load_ranking_index(runner, checkout)
    corpus = ranking_index.corpus
    expected = {
        p: corpus.outline(corpus.paths.number[p]).symbols
        for p in case.expected_lines
        if p in corpus.paths.number
    }
    evidence = gather(ranking_index, case.task)
    if evidence is None:
        return Example(suite, case, [], None, [])
    paths = [ranking_index.corpus.paths.all[file] for file in evidence.files]
    passages = []
    for candidate, (path, outline) in enumerate(zip(paths, evidence.outlines, strict=True)):
        right = np.zeros(len(outline.starts), bool)
        for first, last in case.expected_lines.get(path, ()):
            right |= (outline.starts <= last) & (first <= outline.ends)
        # Imports change along with the code that needs them, and are no place to start.
        if right[1:].any() and outline.owners[0] < 0:
            right[0] = False
        if right.any():
            passages.append(choice_of(passage_columns(evidence, candidate), right))
    best = np.argsort(-shipped_models().files.score(evidence.columns), kind="stable")[:SHORTLISTED]
    read = [paths[each] for each in best[: 2 * FILES]]
    opened = Opened(
        best,
        open_files(ranking_index, evidence, best),
        dict(runner.get(Links).links(checkout, read)),
        {path: sys.intern(corpus.unredacted(corpus.paths.number[path])) for path in read},
    )
    files = choice_of(evidence.columns, np.isin(paths, case.expected_files))
    return Example(suite, case, paths, files, passages, opened, changed_functions(case, expected))


def choice_of(columns, right):
    return Choice(list(columns), np.column_stack(list(columns.values())).astype(np.float32), right)
