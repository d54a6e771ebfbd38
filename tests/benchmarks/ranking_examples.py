"""Turns cases into the rows of evidence that the ranking model is fitted on."""

import pickle
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from lodemap.cli.app.application import Application
from lodemap.cli.benchmark.cases import stage
from lodemap.domain.cases import Case
from lodemap.ingest.cases.mining import mine_cases
from lodemap.ingest.cases.reading import find_repository, read_cases
from lodemap.projections.ranking.evidence import gather, passage_columns
from lodemap.projections.ranking.index import load_ranking_index

HISTORIES = Path(__file__).with_name("ranking_histories.json")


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


def suites(case_files, repos):
    """{(suite, repository): cases}, for the given files and for the histories that are mined."""
    found = defaultdict(list)
    for file in case_files:
        for case in read_cases(file):
            found[file.stem, case.repo].append(case)
    for history in msgspec.json.decode(HISTORIES.read_bytes()):
        git = find_repository(history["repo"], repos)
        mined = mine_cases(git, history["head"], history["repo"], bodies=history["bodies"])
        found["mined", history["repo"]] = islice(mined, history["cases"])
    return found


def examples(case_files, repos, work):
    """Every example. Each repository's are kept in `work`; delete them when the evidence changes."""
    work.mkdir(parents=True, exist_ok=True)
    for (suite, repo), cases in suites(case_files, repos).items():
        saved = work / f"{suite}-{repo.replace('/', '+')}.examples"
        if not saved.exists():
            print(f"Gathering {suite} {repo}", flush=True)
            with closing(Application(work / "home")) as bench:
                staged = stage(bench, list(cases), {repo: find_repository(repo, repos)})
                made = [
                    example(suite, case, load_ranking_index(runner, at.id)) for case, runner, at in staged
                ]
            saved.write_bytes(pickle.dumps(made))
        yield from pickle.loads(saved.read_bytes())


def example(suite, case, ranking_index):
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
            passages.append(_choice(passage_columns(evidence, candidate), right))
    return Example(
        suite, case, paths, _choice(evidence.columns, np.isin(paths, case.expected_files)), passages
    )


def _choice(columns, right):
    return Choice(list(columns), np.column_stack(list(columns.values())).astype(np.float32), right)
