"""Measures how well `context` finds the files and lines of real fixes."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from statistics import mean, median
from time import perf_counter
from typing import Annotated

import msgspec
from msgspec import Struct

from lodemap import cli, domain, ingest, projections
from lodemap.cli.app.application import Application
from lodemap.cli.app.context import Budget
from lodemap.cli.app.operation import Arg, Filter, Name, operation
from lodemap.cli.app.request import Request
from lodemap.cli.benchmark.cases import repositories, stage
from lodemap.domain.cases import (
    Accuracy,
    Case,
    accuracy,
    changed_functions,
    covers_a_line,
    ranks_in,
    ranks_of,
)
from lodemap.domain.projects import Checkout
from lodemap.ingest.cases.reading import read_cases
from lodemap.projections.context.answer import answer_task
from lodemap.projections.context.budget import DEFAULT_BUDGET
from lodemap.projections.ranking.baseline import rank_by_bm25
from lodemap.projections.ranking.index import load_ranking_index
from lodemap.projections.runner import Runner

_RANKED = 50


class Outcome(Struct, frozen=True):
    id: str | int
    repo: str
    ranks: list[int]
    """Of each expected file; 0 past the first 50."""
    baseline_ranks: list[int]
    first: list[str]
    covers_a_line: bool | None
    lines_shown: int
    tokens: int
    milliseconds: float
    function_ranks: list[int] = []
    """Of each function that holds an expected line; 0 if `symbols` lacks it."""


class Summary(Struct, frozen=True):
    name: str
    cases: int
    lodemap: Accuracy
    bm25: Accuracy
    line_recall: float | None
    """The percentage of cases in which a region shown within the budget holds an expected line."""
    lines_shown: int
    tokens: int
    milliseconds: float
    functions: Accuracy | None = None
    """Of the cases that changed a function."""


class Evaluation(Struct, frozen=True):
    overall: Summary
    repositories: list[Summary]
    resumed: int
    cases: list[Outcome]


@operation(command="benchmark evaluate", internal=True)
def evaluate(
    request: Request,
    file: Annotated[Name, Arg(metavar="CASES", positional=True)],
    repos: Annotated[
        Filter, Arg("The folder with a clone of each repository that the cases name.", "DIR")
    ] = "",
    fresh: Annotated[bool, Arg("Run every case again instead of resuming.")] = False,
    budget: Budget = DEFAULT_BUDGET,
    source: Annotated[bool, Arg("Count only the lines whose code `context --source` shows.")] = False,
) -> Evaluation:
    """Score `context` on CASES, a JSON Lines file of tasks and the files that their fixes changed.

    A case with no "repo" runs on the current project. No clone is changed.

    Examples:
      lodemap benchmark evaluate cases.jsonl
      lodemap benchmark evaluate issues.jsonl --repos ~/clones
    """
    cases = read_cases(request.file(file))
    live = [case for case in cases if not (case.repo or case.commit)]
    staged = [case for case in cases if case.repo or case.commit]
    gits = repositories(request, staged, request.file(repos) if repos else None)
    outcomes = [request.ask(partial(_try, case, budget, source)) for case in live]

    def key(case: Case) -> str:
        commit = gits[case.repo].commit(case.commit or "HEAD")
        return hashlib.sha256(msgspec.json.encode([case, commit, budget, source])).hexdigest()

    with closing(Application(request.app.home / "benchmark", request.reporter)) as bench:
        journal = bench.home / f"outcomes-{_code_version()}.jsonl"
        saved = {} if fresh else dict(_saved(journal))
        keys = {id(case): key(case) for case in staged}
        left = [case for case in staged if keys[id(case)] not in saved]
        with journal.open("ab", buffering=0) as notes:
            for done, (case, runner, checkout) in enumerate(stage(bench, left, gits), 1):
                outcome = saved[keys[id(case)]] = runner.answer(
                    partial(_try, case, budget, source, checkout=checkout)
                )
                notes.write(b"\n" + msgspec.json.encode([keys[id(case)], outcome]))
                request.reporter.progress("Evaluating", done, len(left))
    outcomes += [saved[keys[id(case)]] for case in staged]
    names = sorted({outcome.repo for outcome in outcomes})
    by_repository = [_summarise(name, [each for each in outcomes if each.repo == name]) for name in names]
    return Evaluation(_summarise("all", outcomes), by_repository, len(staged) - len(left), outcomes)


def _try(case: Case, budget: int, source: bool, runner: Runner, checkout: Checkout) -> Outcome:
    ranking_index = load_ranking_index(runner, checkout.id)
    started = perf_counter()
    answer = answer_task(runner, checkout, case.task, budget=budget, source=source)
    milliseconds = 1000 * (perf_counter() - started)
    ranked = [file.path for file in answer_task(runner, checkout, case.task, limit=_RANKED).files]
    shown = {file.path: [(region.start, region.end) for region in file.regions] for file in answer.files}
    if source:
        shown = {
            path: [(e.start, e.end) for e in answer.source if e.path == path]
            for path in {e.path for e in answer.source}
        }
    corpus = ranking_index.corpus
    present = (path for path in case.expected_lines if path in corpus.paths.number)
    changed = changed_functions(
        case, {path: corpus.outline(corpus.paths.number[path]).symbols for path in present}
    )
    return Outcome(
        case.id,
        case.repo or "this project",
        ranks_of(case, ranked),
        ranks_of(case, rank_by_bm25(ranking_index.corpus, case.task, _RANKED)),
        ranked[:5],
        covers_a_line(case, shown) if case.expected_lines else None,
        sum(end - start + 1 for regions in shown.values() for start, end in regions),
        answer.tokens,
        round(milliseconds, 1),
        ranks_in(changed, [(each.path, each.symbol) for each in answer.symbols]),
    )


def _summarise(name: str, outcomes: Sequence[Outcome]) -> Summary:
    covered = [each.covers_a_line for each in outcomes if each.covers_a_line is not None]
    functions = [each.function_ranks for each in outcomes if each.function_ranks]
    return Summary(
        name,
        len(outcomes),
        accuracy([each.ranks for each in outcomes]),
        accuracy([each.baseline_ranks for each in outcomes]),
        round(100 * sum(covered) / len(covered), 1) if covered else None,
        round(mean(each.lines_shown for each in outcomes)),
        round(mean(each.tokens for each in outcomes)),
        round(median(each.milliseconds for each in outcomes), 1),
        accuracy(functions) if functions else None,
    )


def _saved(journal: Path) -> Iterator[tuple[str, Outcome]]:
    for line in journal.read_bytes().split(b"\n") if journal.exists() else ():
        with suppress(msgspec.DecodeError):  # A kill may have cut the last line.
            yield msgspec.json.decode(line, type=tuple[str, Outcome])


def _code_version() -> str:
    """Outcomes are used again only for as long as all of Lodemap's code and its libraries are the same."""
    digest = hashlib.sha256(str(sorted((each.name, each.version) for each in distributions())).encode())
    folders = [Path(package.__path__[0]) for package in (cli, domain, ingest, projections)]
    for folder in folders:
        for file in sorted(folder.rglob("*.*")):
            if file.suffix != ".pyc" and file.is_file():
                digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
