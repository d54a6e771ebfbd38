"""People's corrections to concepts: making, listing and undoing them."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec import Struct

from lodemap.cli.arguments import path_candidates
from lodemap.cli.concepts import links
from lodemap.cli.request import Request
from lodemap.domain.concepts import (
    DEPENDS_ON,
    LONGEST_NAME,
    ConceptAction,
    ConceptDecided,
    ConceptMark,
    ConceptsLinked,
    Decision,
    DecisionUndone,
    FileMark,
    slug,
)
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.projects import Checkout, Project
from lodemap.ingest.payloads import Payload
from lodemap.projections.concepts.concept_map import Concept, ConceptMap
from lodemap.projections.concepts.projection import Concepts, Decided
from lodemap.projections.runner import Runner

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


class Correction(Struct):
    id: str
    time: datetime
    action: ConceptAction
    concept: str
    values: list[str]


class CorrectionsAnswer(Struct):
    corrections: list[Correction]


def add_correction(
    request: Request, action: ConceptAction, name: str, values: Sequence[str]
) -> CorrectionsAnswer:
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
        concept_map = runner.get(Concepts).concept_map(checkout.id)
        files = _files(request, checkout, concept_map, values) if "PATH" in usage else ()
        return record_decisions(
            request, runner, checkout, [correction(concept_map, action, name, values, files)]
        )

    return request.ask(decide)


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
    keys = dict.fromkeys(whole_id(name, list(made), "correction") for name in names)
    request.app.log.record(request.checkout().project, map(DecisionUndone, keys), actor=request.actor)
    return CorrectionsAnswer([made[key] for key in keys])


def correction(
    concept_map: ConceptMap,
    action: ConceptAction,
    name: str,
    values: Sequence[str],
    files: tuple[FileMark, ...] = (),
) -> Decision:
    if action == "create":
        name = _free_name(concept_map, name, None)
        return Decision(action, ConceptMark(slug(name), name), files=files)
    concept = concept_map.named(name)
    mark = concept_map.mark(concept)
    if action in ("map", "unmap"):
        return Decision(action, mark, files=files)
    if action in ("rename", "alias"):
        return Decision(action, mark, _free_name(concept_map, values[0], concept))
    other = concept_map.named(values[0])
    if other is concept:
        raise InvalidInput(f"Both names mean the concept {concept.name}.", "Name two concepts.")
    return Decision(
        action, mark, "" if action == "merge" else _relation(values), other=concept_map.mark(other)
    )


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


def whole_id(name: str, keys: Sequence[str], command: str) -> str:
    found = [key for key in keys if name and key.startswith(name)]
    if len(found) > 1:
        raise InvalidInput(f"{len(found)} ids start with {name}.", "Give more of the id.")
    if not found:
        raise NotFound(f"Nothing has the id {name[:40]}.", f"`lodemap {command} list` shows the ids.")
    return found[0]


def _link(
    request: Request, action: ConceptAction, name: str, other: Project, values: Sequence[str]
) -> CorrectionsAnswer:
    def marked(asking: Request, typed: str) -> ConceptMark:
        def query(runner: Runner, checkout: Checkout) -> ConceptMark:
            concept_map = runner.get(Concepts).concept_map(checkout.id)
            return concept_map.mark(concept_map.named(typed))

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


def _free_name(concept_map: ConceptMap, name: str, owner: Concept | None) -> str:
    name = _checked(name)
    if (holder := concept_map.find(name)) and holder is not owner:
        raise InvalidInput(
            f"{name} already means the concept {holder.name}.",
            "Choose another name, or use `map` or `merge`.",
        )
    return name


def _files(
    request: Request, checkout: Checkout, concept_map: ConceptMap, typed: Sequence[str]
) -> tuple[FileMark, ...]:
    files, found = concept_map.moves.files, list[str]()
    for name in typed:
        for path in path_candidates(checkout.root, request.folder, name):
            if inside := [path] if path in files else sorted(p for p in files if p.startswith(f"{path}/")):
                found += inside
                break
        else:
            raise NotFound(f"The project has no file or folder {name}.", "Ignored files are not mapped.")
    return concept_map.file_marks(dict.fromkeys(found))
