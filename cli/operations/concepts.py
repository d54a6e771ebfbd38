"""Showing concepts, correcting them, and reviewing what is uncertain."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import get_args

import msgspec
from msgspec import Struct

from lodemap.cli.application import Request
from lodemap.cli.memory import links
from lodemap.cli.memory.links import Linked
from lodemap.cli.operations import signals
from lodemap.cli.operations.impact import spellings
from lodemap.cli.signals.telling import signal_line
from lodemap.domain.concepts import (
    DEPENDS_ON,
    LONGEST_NAME,
    Action,
    ConceptDecided,
    ConceptMark,
    ConceptsLinked,
    ConceptsProposed,
    Decision,
    DecisionUndone,
    FileMark,
    slug,
)
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.projects import Checkout, Project
from lodemap.ingest.payloads import Payload
from lodemap.projections.concepts.chart import Chart, Concept
from lodemap.projections.concepts.edges import Edge
from lodemap.projections.concepts.projection import Concepts, Decided
from lodemap.projections.concepts.review import Kind, ReviewItem, pending
from lodemap.projections.documents.projection import Documents
from lodemap.projections.runner import Runner
from lodemap.projections.tasks.projection import Tasks

CORRECTIONS: dict[str, str] = {
    "create": "NAME [PATH]...",
    "rename": "CONCEPT NAME",
    "alias": "CONCEPT ALIAS",
    "merge": "CONCEPT INTO",
    "map": "CONCEPT PATH...",
    "unmap": "CONCEPT PATH...",
    "relate": "CONCEPT OTHER [RELATION]",
    "unrelate": "CONCEPT OTHER [RELATION]",
}
_SENT_FILES = 3000


class ConceptShown(Struct):
    id: str
    name: str
    files: list[str]
    source: str
    aliases: list[str]
    summary: str


class ConceptDetails(ConceptShown):
    edges: list[Edge]
    documents: list[str]
    """The ids of the saved documents that name it or its files."""
    tasks: list[str]
    """The ids of the tasks that affected it, the newest first."""
    links: list[Linked] = []
    """With concepts of other projects."""


class ConceptsAnswer(Struct):
    concepts: Sequence[ConceptShown]


class Correction(Struct):
    id: str
    time: datetime
    action: Action
    concept: str
    values: list[str]


class CorrectionsAnswer(Struct):
    corrections: list[Correction]


class ReviewAnswer(Struct):
    items: list[ReviewItem]
    total: int
    corrections: list[Correction] = []
    """What a verdict recorded. Removing them undoes it."""


def list_concepts(request: Request) -> ConceptsAnswer:
    def query(runner: Runner, checkout: Checkout) -> ConceptsAnswer:
        every = runner.get(Concepts).chart(checkout.id).concepts.values()
        return ConceptsAnswer([_shown(each) for each in sorted(every, key=lambda c: (-len(c.files), c.id))])

    return request.ask(query)


def show_concept(request: Request, name: str) -> ConceptsAnswer:
    def query(runner: Runner, checkout: Checkout) -> ConceptDetails:
        concepts = runner.get(Concepts)
        concept = concepts.chart(checkout.id).named(name)
        naming = runner.get(Documents).library().naming
        names = (concept.id, concept.name, *concept.aliases, *concept.files)
        documents = sorted({key for each in names for key, _ in naming.get(slug(each), ())})
        tasks = [
            t.id for t in runner.get(Tasks).newest_first() if not concept.files.keys().isdisjoint(t.modified)
        ]
        own = msgspec.structs.asdict(_shown(concept))
        edges = concepts.edges(checkout.id)[concept.id]
        return ConceptDetails(**own, edges=edges, documents=documents, tasks=tasks)

    details = request.ask(query)
    details.links = links.linked(request, [details.id])
    return ConceptsAnswer([details])


def propose_concepts(request: Request) -> ReviewAnswer:
    from lodemap.cli.memory.provider import ask_provider  # Nothing else here needs an HTTP client.

    def question(runner: Runner, checkout: Checkout) -> tuple[bytes, set[str]]:
        chart = runner.get(Concepts).chart(checkout.id)
        share = max(3, _SENT_FILES // max(1, len(chart.concepts)))
        groups = [{"name": c.name, "files": sorted(c.files)[:share]} for c in chart.concepts.values()]
        loose = sorted(
            p for p, e in chart.moves.files.items() if e.role == "source" and p not in chart.owners
        )
        return msgspec.json.encode({"concepts": groups, "ungrouped": loose[:_SENT_FILES]}), set(
            chart.moves.files
        )

    payload = Payload.salted(msgspec.json.encode(ask_provider(request, *request.ask(question))))

    def record(runner: Runner, checkout: Checkout) -> None:
        event = ConceptsProposed(runner.get(Concepts).next_time(datetime.now(UTC)), payload.digest)
        request.app.log.record(checkout.project, [event], [payload], "provider")

    request.ask(record)
    return list_review(request, ["proposal"])


def add_correction(request: Request, action: Action, name: str, values: Sequence[str]) -> CorrectionsAnswer:
    usage = CORRECTIONS[action]
    least, most = (0 if action == "create" else 1), (len(values) if "..." in usage else usage.count(" "))
    if not least <= len(values) <= most:
        raise InvalidInput(f"{action} takes {usage}.", f"lodemap correction add {action} {usage}")
    for project in links.readable(request) if action in ("relate", "unrelate") else ():
        if values[0].startswith(f"{project.name}:"):
            values = [values[0].removeprefix(f"{project.name}:"), *values[1:]]
            if project.id != request.checkout().project:
                return _link(request, action, name, project, values)

    def decide(runner: Runner, checkout: Checkout) -> CorrectionsAnswer:
        chart = runner.get(Concepts).chart(checkout.id)
        files = _files(request, checkout, chart, values) if "PATH" in usage else ()
        return record_decisions(request, runner, checkout, [correction(chart, action, name, values, files)])

    return request.ask(decide)


def _link(
    request: Request, action: Action, name: str, other: Project, values: Sequence[str]
) -> CorrectionsAnswer:
    def marked(asking: Request, typed: str) -> ConceptMark:
        def query(runner: Runner, checkout: Checkout) -> ConceptMark:
            chart = runner.get(Concepts).chart(checkout.id)
            return chart.mark(chart.named(typed))

        return asking.ask(query)

    far = marked(links.turned_to(request, other), values[0])
    decision = Decision(action, marked(request, name), _relation(values), other=far)
    project, payload = request.checkout().project, Payload.salted(msgspec.json.encode(decision))
    later = (each.at + timedelta(microseconds=1) for each in links.decided(request, project))
    event = ConceptsLinked(uuid.uuid4().hex[:12], max([datetime.now(UTC), *later]), payload.digest, other.id)
    request.app.log.record(project, [event], [payload], request.actor)
    return CorrectionsAnswer([_correction(Decided(event.decision, event.at, decision), other.name)])


def _relation(values: Sequence[str]) -> str:
    return slug(_checked(values[1])).replace("-", "_") if values[1:] else DEPENDS_ON


def correction(
    chart: Chart, action: Action, name: str, values: Sequence[str], files: tuple[FileMark, ...] = ()
) -> Decision:
    if action == "create":
        name = _free_name(chart, name, None)
        return Decision(action, ConceptMark(slug(name), name), files=files)
    concept = chart.named(name)
    mark = chart.mark(concept)
    if action in ("map", "unmap"):
        return Decision(action, mark, files=files)
    if action in ("rename", "alias"):
        return Decision(action, mark, _free_name(chart, values[0], concept))
    other = chart.named(values[0])
    if other is concept:
        raise InvalidInput(f"Both names mean the concept {concept.name}.", "Name two concepts.")
    return Decision(action, mark, "" if action == "merge" else _relation(values), other=chart.mark(other))


def record_decisions(
    request: Request, runner: Runner, checkout: Checkout, decisions: Sequence[Decision]
) -> CorrectionsAnswer:
    at = runner.get(Concepts).next_time(datetime.now(UTC))
    made = [
        Decided(uuid.uuid4().hex[:12], at + timedelta(microseconds=n), d) for n, d in enumerate(decisions)
    ]
    payloads = [Payload.salted(msgspec.json.encode(each)) for each in decisions]
    events = [
        ConceptDecided(each.id, each.at, payload.digest) for each, payload in zip(made, payloads, strict=True)
    ]
    request.app.log.record(checkout.project, events, payloads, request.actor)
    return CorrectionsAnswer(list(map(_correction, made)))


def list_corrections(request: Request) -> CorrectionsAnswer:
    made = request.ask(lambda runner, _: list(map(_correction, runner.get(Concepts).decisions())))
    project = request.checkout().project
    made += [
        _correction(Decided(link.id, link.at, link.decision), link.target.name)
        for link in links.decided(request, project)
        if link.source.id == project
    ]
    return CorrectionsAnswer(sorted(made, key=lambda each: (each.time, each.id)))


def remove_corrections(request: Request, names: Sequence[str]) -> CorrectionsAnswer:
    made = {each.id: each for each in list_corrections(request).corrections}
    keys = dict.fromkeys(_one(name, list(made), "correction") for name in names)
    request.app.log.record(request.checkout().project, map(DecisionUndone, keys), actor=request.actor)
    return CorrectionsAnswer([made[key] for key in keys])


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
    chosen = {key: waiting[key] for key in (_one(name, list(waiting), "review") for name in names)}

    def decide(runner: Runner, checkout: Checkout) -> CorrectionsAnswer:
        found = [each for each in pending(runner.get(Concepts), checkout.id) if each.item.id in chosen]
        return record_decisions(
            request, runner, checkout, [each.accept if accept else each.reject for each in found]
        )

    made = request.ask(decide)
    if marks := [key for key, each in chosen.items() if each.kind == "signal"]:
        signals.review(request, marks, "accepted" if accept else "rejected")
    return ReviewAnswer(list(chosen.values()), len(chosen), made.corrections)


def _one(name: str, keys: Sequence[str], command: str) -> str:
    found = [key for key in keys if name and key.startswith(name)]
    if len(found) > 1:
        raise InvalidInput(f"{len(found)} ids start with {name}.", "Give more of the id.")
    if not found:
        raise NotFound(f"Nothing has the id {name[:40]}.", f"`lodemap {command} list` shows the ids.")
    return found[0]


def _shown(concept: Concept) -> ConceptShown:
    return ConceptShown(
        concept.id, concept.name, sorted(concept.files), concept.source, concept.aliases, concept.summary
    )


def _correction(decided: Decided, other_project: str = "") -> Correction:
    decision = decided.decision
    values = [
        f"{other_project}:" * bool(other_project) + decision.other.name if decision.other else "",
        decision.words,
        *(file.path for file in decision.files),
    ]
    return Correction(
        decided.id, decided.at, decision.action, decision.concept.name, list(filter(None, values))
    )


def _checked(name: str) -> str:
    name = " ".join(name.encode(errors="replace").decode().split())
    if not slug(name) or len(name) > LONGEST_NAME:
        raise InvalidInput(
            f"A name needs a letter or digit, and at most {LONGEST_NAME} characters.", "Choose another."
        )
    return name


def _free_name(chart: Chart, name: str, owner: Concept | None) -> str:
    name = _checked(name)
    if (holder := chart.find(name)) and holder is not owner:
        raise InvalidInput(
            f"{name} already means the concept {holder.name}.",
            "Choose another name, or use `map` or `merge`.",
        )
    return name


def _files(request: Request, checkout: Checkout, chart: Chart, typed: Sequence[str]) -> tuple[FileMark, ...]:
    files, found = chart.moves.files, list[str]()
    for name in typed:
        for path in spellings(checkout.root, request.folder, name):
            if inside := [path] if path in files else sorted(p for p in files if p.startswith(f"{path}/")):
                found += inside
                break
        else:
            raise NotFound(f"The project has no file or folder {name}.", "Ignored files are not mapped.")
    return chart.file_marks(dict.fromkeys(found))
