"""What a change would reach, or what the changes so far have reached."""

from collections.abc import Sequence
from functools import partial

from lodemap.cli.arguments import path_candidates
from lodemap.cli.request import Request
from lodemap.cli.signals.telling import signals_of
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.projects import Checkout
from lodemap.ingest.reading import Reading
from lodemap.ingest.scan.former import former_versions
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.graph.differences import FormerVersion, touched
from lodemap.projections.graph.impact import ImpactAnswer, trace_impact
from lodemap.projections.graph.projection import Graph
from lodemap.projections.graph.targets import ImpactTarget, TargetResolver
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables

DEFAULT_DEPTH = 3


def impact(
    request: Request, target: str, depth: int = DEFAULT_DEPTH, more: Sequence[str] = ()
) -> ImpactAnswer:
    """What a change to `target`, and to any `more` targets, would reach."""

    def query(runner: Runner, checkout: Checkout) -> ImpactAnswer:
        files = runner.get(Tables).files(checkout.id)
        spelled = partial(path_candidates, checkout.root, request.folder)
        with runner.get(Graph).reading(checkout.id) as database:
            known = TargetResolver(files, runner, database, spelled)
            named = [each for name in (target, *more) for each in _subjects(runner, checkout, known, name)]
            subjects = list(dict.fromkeys(named))
            return _with_signals(runner, checkout, subjects, trace_impact(database, subjects, depth))

    return request.ask(query)


def impact_of_diff(request: Request, revision: str = "HEAD", depth: int = DEFAULT_DEPTH) -> ImpactAnswer:
    """The targets are what differs between a commit and the work tree, untracked files included."""
    if request.as_of:
        raise InvalidInput(
            "--diff compares the files as they are now.", "With --as-of, name a target instead."
        )

    def query(runner: Runner, checkout: Checkout) -> ImpactAnswer:
        files = runner.get(Tables).files(checkout.id)
        readings = former_versions(checkout.root, files, revision)
        formers = {path: _former(reading) if reading else None for path, reading in readings.items()}
        subjects, lost = touched(runner, checkout.id, files, formers)
        if not subjects:
            return ImpactAnswer([], [], [], [])
        with runner.get(Graph).reading(checkout.id) as database:
            return _with_signals(runner, checkout, subjects, trace_impact(database, subjects, depth, lost))

    return request.ask(query)


def _subjects(
    runner: Runner, checkout: Checkout, subjects: TargetResolver, target: str
) -> list[ImpactTarget]:
    """A file, a folder or a symbol is meant before a concept, unless the target is `concept:NAME`."""
    concept_map = runner.get(Concepts).concept_map(checkout.id)
    if target.startswith("concept:"):
        return [
            ImpactTarget(path) for path in sorted(concept_map.named(target.removeprefix("concept:")).files)
        ]
    try:
        return subjects.named(target)
    except (NotFound, InvalidInput):
        if concept := concept_map.meant_by(target):
            return [ImpactTarget(path) for path in sorted(concept.files)]
        raise


def _with_signals(
    runner: Runner, checkout: Checkout, subjects: Sequence[ImpactTarget], answer: ImpactAnswer
) -> ImpactAnswer:
    paths = [*(each.path for each in subjects), *(each.path for each in answer.dependents + answer.tests)]
    answer.signals = signals_of(runner, checkout, paths)
    answer.concepts = runner.get(Concepts).concept_map(checkout.id).of_files(paths)
    return answer


def _former(reading: Reading) -> FormerVersion:
    contents = {payload.digest: payload.content() or b"" for payload in reading.payloads}
    return FormerVersion(
        reading.entry, contents.get(reading.entry.text, b""), contents.get(reading.entry.facts, b"")
    )
