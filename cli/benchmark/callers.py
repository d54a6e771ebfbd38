"""Measures how well `impact` finds the callers that a compiler or a traced run knows of."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from statistics import mean
from typing import Annotated

from msgspec import Struct

from lodemap.cli.app.application import Application
from lodemap.cli.app.operation import Arg, Filter, Name, operation
from lodemap.cli.app.request import Request
from lodemap.cli.benchmark.cases import repositories, stage
from lodemap.domain.caller_cases import CallerCase, CallerOutcome, score_callers
from lodemap.domain.errors import NotFound
from lodemap.domain.projects import Checkout
from lodemap.ingest.cases.reading import read_caller_cases
from lodemap.projections.impact import impact_of_targets
from lodemap.projections.runner import Runner

_DEPTH = 3
"""That of `impact`, whose first three tests are scored however far they are."""


class CallerSummary(Struct, frozen=True):
    """Each figure is a percentage, and a mean over functions."""

    name: str
    cases: int
    recall: float | None
    all_missed: float | None
    precision: float | None
    test_in_three: float | None
    silent: float | None


class CallerEvaluation(Struct, frozen=True):
    repositories: list[CallerSummary]
    cases: list[CallerOutcome]


@operation(command="benchmark callers", internal=True)
def evaluate_callers(
    request: Request,
    file: Annotated[Name, Arg(metavar="CASES", positional=True)],
    repos: Annotated[
        Filter, Arg("The folder with a clone of each repository that the cases name.", "DIR")
    ] = "",
) -> CallerEvaluation:
    """Score `impact` on CASES, a JSON Lines file of functions and the files that truly call them.

    A case with no "repo" runs on the current project. No clone is changed. JSON lists each miss.

    Examples:
      lodemap benchmark callers cases.jsonl --repos ~/clones
    """
    cases = read_caller_cases(request.file(file))
    staged = [case for case in cases if case.repo or case.commit]
    gits = repositories(request, staged, request.file(repos) if repos else None)
    outcomes = [request.ask(partial(_try, case)) for case in cases if not (case.repo or case.commit)]
    with closing(Application(request.app.home / "benchmark", request.reporter)) as bench:
        for done, (case, runner, checkout) in enumerate(stage(bench, staged, gits), 1):
            outcomes.append(runner.answer(partial(_try, case, checkout=checkout)))
            request.reporter.progress("Evaluating", done, len(staged))
    names = sorted({outcome.repo for outcome in outcomes})
    return CallerEvaluation(
        [_summarise(name, [o for o in outcomes if o.repo == name]) for name in names], outcomes
    )


def _try(case: CallerCase, runner: Runner, checkout: Checkout) -> CallerOutcome:
    try:
        answer = impact_of_targets(
            runner, checkout, lambda path: [path], [case.target], _DEPTH if case.tests else 1
        )
    except NotFound:
        return score_callers(case, {}, [], set())
    listed = {each.path: each.kinds for each in (*answer.tests, *answer.dependents) if each.depth == 1}
    pointed = {place.rpartition(":")[0] for gap in answer.gaps for place in gap.places}
    return score_callers(case, listed, [each.path for each in answer.tests], pointed)


def _summarise(name: str, outcomes: Sequence[CallerOutcome]) -> CallerSummary:
    return CallerSummary(
        name,
        len(outcomes),
        _percentage(each.recall for each in outcomes),
        _percentage(not each.recall for each in outcomes),
        _percentage(each.precision for each in outcomes),
        _percentage(each.test_in_three for each in outcomes),
        _percentage(each.is_silent for each in outcomes),
    )


def _percentage(shares: Iterable[float | None]) -> float | None:
    known = [share for share in shares if share is not None]
    return round(100 * mean(known), 1) if known else None
