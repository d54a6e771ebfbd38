"""What waits for a person's verdict: uncertain concepts, a provider's proposals, and proposed signals."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import get_args

import msgspec
from msgspec import Struct

from lodemap.cli.operations import signals
from lodemap.cli.operations.corrections import Correction, CorrectionsAnswer, record_decisions, whole_id
from lodemap.cli.request import Request
from lodemap.domain.concepts import (
    ConceptsProposed,
)
from lodemap.domain.projects import Checkout
from lodemap.ingest.payloads import Payload
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.concepts.review import Kind, ReviewItem, pending
from lodemap.projections.runner import Runner
from lodemap.projections.signals.formatting import signal_line

_SENT_FILES = 3000


class ReviewAnswer(Struct):
    items: list[ReviewItem]
    total: int
    corrections: list[Correction] = []
    """What a verdict recorded. Removing them undoes it."""


def propose_concepts(request: Request) -> ReviewAnswer:
    from lodemap.cli.concepts.provider import ask_provider  # Nothing else here needs an HTTP client.

    def question(runner: Runner, checkout: Checkout) -> tuple[bytes, set[str]]:
        concept_map = runner.get(Concepts).concept_map(checkout.id)
        share = max(3, _SENT_FILES // max(1, len(concept_map.concepts)))
        groups = [{"name": c.name, "files": sorted(c.files)[:share]} for c in concept_map.concepts.values()]
        loose = sorted(
            p
            for p, e in concept_map.moves.files.items()
            if e.role == "source" and p not in concept_map.owners
        )
        return msgspec.json.encode({"concepts": groups, "ungrouped": loose[:_SENT_FILES]}), set(
            concept_map.moves.files
        )

    payload = Payload.salted(msgspec.json.encode(ask_provider(request, *request.ask(question))))

    def record(runner: Runner, checkout: Checkout) -> None:
        event = ConceptsProposed(runner.get(Concepts).next_time(datetime.now(UTC)), payload.digest)
        request.app.log.record(checkout.project, [event], [payload], "provider")

    request.ask(record)
    return list_review(request, ["proposal"])


def list_review(request: Request, kinds: Sequence[str] = (), limit: int | None = None) -> ReviewAnswer:
    items = [
        ReviewItem(
            each.id,
            "signal",
            signal_line(each),
            each.strength,
            ["an edit failed the tests and was undone"],
            files=[each.path],
        )
        for each in signals.proposals(request).signals
    ]
    items += request.ask(
        lambda runner, checkout: [each.item for each in pending(runner.get(Concepts), checkout.id)]
    )
    items = [each for each in items if not kinds or each.kind in kinds]
    items.sort(key=lambda each: (get_args(Kind).index(each.kind), -each.confidence))
    return ReviewAnswer(items[:limit], len(items))


def review(request: Request, names: Sequence[str], *, accept: bool) -> ReviewAnswer:
    """Every id is checked before anything is decided."""
    waiting = {each.id: each for each in list_review(request).items}
    chosen = {key: waiting[key] for key in (whole_id(name, list(waiting), "review") for name in names)}

    def decide(runner: Runner, checkout: Checkout) -> CorrectionsAnswer:
        found = [each for each in pending(runner.get(Concepts), checkout.id) if each.item.id in chosen]
        return record_decisions(
            request, runner, checkout, [each.accept if accept else each.reject for each in found]
        )

    made = request.ask(decide)
    if marks := [key for key, each in chosen.items() if each.kind == "signal"]:
        signals.review(request, marks, "accepted" if accept else "rejected")
    return ReviewAnswer(list(chosen.values()), len(chosen), made.corrections)
