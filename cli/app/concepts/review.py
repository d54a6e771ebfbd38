"""What waits for a person's verdict: uncertain concepts, a provider's proposals, signals and rules."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, get_args

import msgspec
from msgspec import Struct

from lodemap.cli.app.concepts.corrections import decide
from lodemap.cli.app.operation import Arg, Ids, Limit, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.rules import accept_rules, list_rules, remove_rules
from lodemap.cli.app.signals.operations import proposed_signals, review_signals
from lodemap.domain.arguments import whole_id
from lodemap.domain.concepts import (
    ConceptsProposed,
)
from lodemap.domain.located_signals import signal_line
from lodemap.domain.projects import Checkout
from lodemap.ingest.payloads import Payload
from lodemap.projections.concepts.corrections import Correction, CorrectionsAnswer
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.concepts.review import Kind, ReviewItem, pending, provider_question
from lodemap.projections.runner import Runner

_RULE_CONFIDENCE = 0.9


class ReviewAnswer(Struct):
    items: list[ReviewItem]
    total: int
    corrections: list[Correction] = []
    """What a verdict recorded. Removing them undoes it."""


@operation(command="concept propose")
def propose_concepts(request: Request) -> ReviewAnswer:
    """Send the source files' paths to the provider that you set up, and list its concepts for review.

    Examples:
      lodemap concept propose
    """
    from lodemap.ingest.concepts.provider import ask_provider  # Nothing else here needs an HTTP client.

    question = request.ask(lambda runner, at: provider_question(runner.get(Concepts).concept_map(at.id)))
    proposals = ask_provider(request.app.home, request.environment, request.cancelled, *question)
    payload = Payload.salted(msgspec.json.encode(proposals))

    def record(runner: Runner, checkout: Checkout) -> None:
        event = ConceptsProposed(runner.get(Concepts).next_time(datetime.now(UTC)), payload.digest)
        request.app.log.record(checkout.project, [event], [payload], "provider")

    request.ask(record)
    return list_review(request, ("proposal",))


@operation(command="review list", route="GET /review", role="reader")
def list_review(
    request: Request,
    kind: Annotated[tuple[Kind, ...], Arg("Only this kind. Repeatable.")] = (),
    limit: Annotated[Limit | None, Arg("The most to list.", terminal_default=30)] = None,
) -> ReviewAnswer:
    """List what awaits a decision, with the evidence.

    Examples:
      lodemap review list
      lodemap review list --kind signal --limit 5
    """
    items = [
        ReviewItem(
            each.id,
            "signal",
            signal_line(each),
            each.strength,
            ["an edit failed the tests and was undone"],
            files=[each.path],
        )
        for each in proposed_signals(request).signals
    ]
    items += [
        ReviewItem(
            rule.id,
            "rule",
            " ".join(rule.text.split()),
            _RULE_CONFIDENCE,
            [f"said on {rule.said:%Y-%m-%d} in task {rule.task}", f"scope: {rule.scope}"],
        )
        for rule in list_rules(request).rules
        if rule.status == "proposed"
    ]
    items += request.ask(
        lambda runner, checkout: [each.item for each in pending(runner.get(Concepts), checkout.id)]
    )
    items = [each for each in items if not kind or each.kind in kind]
    items.sort(key=lambda each: (get_args(Kind).index(each.kind), -each.confidence))
    return ReviewAnswer(items[:limit], len(items))


@operation(command="review accept", route="POST /review/accept accept", role="writer")
def accept_items(request: Request, ids: Ids) -> ReviewAnswer:
    """Accept items. `correction remove` undoes it, or `signal reject`, or `rule remove`.

    Examples:
      lodemap review accept 3f9a1c 77b0e2
    """
    return _review(request, ids, accept=True)


@operation(command="review reject", route="POST /review/reject reject", role="writer")
def reject_items(request: Request, ids: Ids) -> ReviewAnswer:
    """Reject items. `correction remove` undoes it, or `signal accept`. A rule is removed.

    Examples:
      lodemap review reject 3f9a1c
    """
    return _review(request, ids, accept=False)


def _review(request: Request, names: Sequence[str], *, accept: bool) -> ReviewAnswer:
    """Every id is checked before anything is decided."""
    waiting = {each.id: each for each in list_review(request).items}
    chosen = {
        key: waiting[key]
        for key in (whole_id(name, waiting, "item to review", "review list") for name in names)
    }

    def work(runner: Runner, checkout: Checkout) -> CorrectionsAnswer:
        found = [each for each in pending(runner.get(Concepts), checkout.id) if each.item.id in chosen]
        return decide(request, runner, checkout, [each.accept if accept else each.reject for each in found])

    made = request.ask(work)
    if marks := [key for key, each in chosen.items() if each.kind == "signal"]:
        review_signals(request, tuple(marks), "accepted" if accept else "rejected")
    if rules := tuple(key for key, each in chosen.items() if each.kind == "rule"):
        (accept_rules if accept else remove_rules)(request, rules)
    return ReviewAnswer(list(chosen.values()), len(chosen), made.corrections)
