"""The answer of `impact`: what some targets or a diff reach, with the signals and concepts there."""

from collections.abc import Callable, Sequence

from lodemap.domain.diffs import Diff
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.projects import Checkout
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.graph.differences import touched
from lodemap.projections.graph.gaps import Gap, GapFinder
from lodemap.projections.graph.impact import INDIRECT, ImpactAnswer, trace_impact
from lodemap.projections.graph.link_graph import LinkGraph
from lodemap.projections.graph.steps import ImpactTarget
from lodemap.projections.graph.targets import TargetResolver
from lodemap.projections.links.edges import TESTS
from lodemap.projections.runner import Runner
from lodemap.projections.signals.projection import signals_of

_MOST_SEARCHED = 100


def impact_of_targets(
    runner: Runner, checkout: Checkout, spelled: Callable[[str], list[str]], names: Sequence[str], depth: int
) -> ImpactAnswer:
    runner.head_start(runner)
    graph = LinkGraph(runner, checkout.id)
    known = TargetResolver(graph, spelled)
    targets = list(dict.fromkeys(each for name in names for each in _targets(runner, checkout, known, name)))
    answer = trace_impact(graph, targets, depth, overloads=known.overloads)
    return _completed(runner, checkout, GapFinder(graph, known.overloads), targets, answer)


def impact_of_changes(runner: Runner, checkout: Checkout, diff: Diff, depth: int) -> ImpactAnswer:
    targets, lost = touched(runner, checkout.id, diff)
    if not targets:
        return ImpactAnswer([], [], [], [])
    graph = LinkGraph(runner, checkout.id)
    answer = _completed(
        runner, checkout, GapFinder(graph, {}), targets, trace_impact(graph, targets, depth, lost)
    )
    answer.gaps = [*(Gap("", "diff", text) for text in diff.caveats), *answer.gaps]
    return answer


def _targets(runner: Runner, checkout: Checkout, subjects: TargetResolver, target: str) -> list[ImpactTarget]:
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


def _completed(
    runner: Runner,
    checkout: Checkout,
    finder: GapFinder,
    subjects: Sequence[ImpactTarget],
    answer: ImpactAnswer,
) -> ImpactAnswer:
    reached = answer.dependents + answer.tests
    direct = {
        each.path for each in reached if each.depth == 1 and not {INDIRECT, TESTS}.issuperset(each.kinds)
    }
    answer.gaps = finder.find(subjects, direct)
    # A link from a document, a setting or a string has no line of its own.
    named = [each.symbol.rpartition(".")[2] for each in subjects[:_MOST_SEARCHED]]
    for each in [each for each in reached if not each.line and each.depth][:_MOST_SEARCHED]:
        file = each.via.rpartition("/")[2]
        each.line = finder.line_naming(
            each.path, [*(named if each.depth == 1 else ()), file, file.partition(".")[0]]
        )
    paths = [*(each.path for each in subjects), *(each.path for each in reached)]
    answer.signals = signals_of(runner, checkout, paths)
    answer.concepts = runner.get(Concepts).concept_map(checkout.id).of_files(paths)
    return answer
