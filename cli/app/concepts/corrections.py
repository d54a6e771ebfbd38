"""People's corrections to concepts: making, listing and undoing them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from lodemap.cli.app.all_projects import readable, turned_to
from lodemap.cli.app.concepts import project_links
from lodemap.cli.app.operation import Arg, Ids, Name, Names, operation
from lodemap.cli.app.request import Request
from lodemap.domain.arguments import whole_id
from lodemap.domain.concepts import (
    ConceptAction,
    ConceptMark,
    Decision,
    DecisionUndone,
    RecordedDecision,
)
from lodemap.domain.errors import InvalidInput
from lodemap.domain.projects import Checkout, Project
from lodemap.ingest.concepts.decisions import record_decisions
from lodemap.projections.concepts.corrections import (
    CORRECTIONS,
    CorrectionsAnswer,
    decision_for,
    describe_decision,
    marked_files,
    relation_of,
)
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.runner import Runner


@operation(command="correction add", route="POST /corrections", role="writer")
def add_correction(
    request: Request,
    action: Annotated[
        Literal["create", "rename", "alias", "merge", "map", "unmap", "relate", "unrelate"],
        Arg(metavar="ACTION", positional=True),
    ],
    concept: Annotated[Name, Arg(positional=True)],
    values: Annotated[Names, Arg(metavar="[VALUE]...", positional=True)] = (),
) -> CorrectionsAnswer:
    """Make a correction, and print it with its id.

    Examples:
      lodemap correction add create billing src/invoices.py src/tax/
      lodemap correction add rename auth accounts
      lodemap correction add alias accounts 会员
      lodemap correction add merge refunds billing
      lodemap correction add map billing src/money.py
      lodemap correction add unmap billing src/tax/legacy.py
      lodemap correction add relate billing accounts depends_on
      lodemap correction add unrelate billing sessions
    """
    usage = CORRECTIONS[action]
    least, most = (0 if action == "create" else 1), (len(values) if "..." in usage else usage.count(" "))
    if not least <= len(values) <= most:
        raise InvalidInput(f"{action} takes {usage}.", f"lodemap correction add {action} {usage}")
    for project in readable(request) if action in ("relate", "unrelate") else ():
        if values[0].startswith(f"{project.name}:"):
            values = (values[0].removeprefix(f"{project.name}:"), *values[1:])
            if project.id != request.checkout().project:
                return _link(request, action, concept, project, values)

    def work(runner: Runner, checkout: Checkout) -> CorrectionsAnswer:
        concept_map = runner.get(Concepts).concept_map(checkout.id)
        files = marked_files(concept_map, request.paths(checkout), values) if "PATH" in usage else ()
        return decide(request, runner, checkout, [decision_for(concept_map, action, concept, values, files)])

    return request.ask(work)


@operation(command="correction list", route="GET /corrections", role="reader")
def list_corrections(request: Request) -> CorrectionsAnswer:
    """List the corrections and review decisions in force, in the order in which they apply.

    Examples:
      lodemap correction list
    """
    made = request.ask(lambda runner, _: list(map(describe_decision, runner.get(Concepts).decisions())))
    project = request.checkout().project
    made += [
        describe_decision(RecordedDecision(link.id, link.at, link.decision), link.target.name)
        for link in project_links.decided(request, project)
        if link.source.id == project
    ]
    return CorrectionsAnswer(sorted(made, key=lambda each: (each.time, each.id)))


@operation(
    command="correction remove", route="DELETE /corrections/{correction} undo_correction", role="writer"
)
def remove_corrections(
    request: Request, ids: Annotated[Ids, Arg(metavar="ID...", positional=True, http="correction")]
) -> CorrectionsAnswer:
    """Undo corrections or review decisions.

    Examples:
      lodemap correction remove 3f9a1c
    """
    made = {each.id: each for each in list_corrections(request).corrections}
    keys = dict.fromkeys(whole_id(name, made, "correction", "correction list") for name in ids)
    request.app.log.record(request.checkout().project, map(DecisionUndone, keys), actor=request.actor)
    return CorrectionsAnswer([made[key] for key in keys])


def _link(
    request: Request, action: ConceptAction, name: str, other: Project, values: Sequence[str]
) -> CorrectionsAnswer:
    def marked(asking: Request, typed: str) -> ConceptMark:
        def query(runner: Runner, checkout: Checkout) -> ConceptMark:
            concept_map = runner.get(Concepts).concept_map(checkout.id)
            return concept_map.mark(concept_map.named(typed))

        return asking.ask(query)

    far = marked(turned_to(request, other), values[0])
    decision = Decision(action, marked(request, name), relation_of(values), other=far)
    project = request.checkout().project
    later = (each.at + timedelta(microseconds=1) for each in project_links.decided(request, project))
    at = max([datetime.now(UTC), *later])
    [made] = record_decisions(request.app.log, project, request.actor, at, [decision], other.id)
    return CorrectionsAnswer([describe_decision(made, other.name)])


def decide(
    request: Request, runner: Runner, checkout: Checkout, decisions: Sequence[Decision]
) -> CorrectionsAnswer:
    at = runner.get(Concepts).next_time(datetime.now(UTC))
    made = record_decisions(request.app.log, checkout.project, request.actor, at, decisions)
    return CorrectionsAnswer(list(map(describe_decision, made)))
