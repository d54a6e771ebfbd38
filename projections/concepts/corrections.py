"""Checks a correction against the present concepts and makes it a decision; and lists decisions."""

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec import Struct

from lodemap.domain.concepts import (
    BY_FEATURES,
    DEPENDS_ON,
    LONGEST_NAME,
    ConceptAction,
    ConceptMark,
    Decision,
    FileMark,
    RecordedDecision,
    slug,
)
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.projections.concepts.concept_map import Concept, ConceptMap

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


def decision_for(
    concept_map: ConceptMap,
    action: ConceptAction,
    name: str,
    values: Sequence[str],
    files: tuple[FileMark, ...] = (),
) -> Decision:
    if action == "create":
        name = _free_name(concept_map, name, None)
        return Decision(action, ConceptMark(slug(name), name, grouping=BY_FEATURES), files=files)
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
        action, mark, "" if action == "merge" else relation_of(values), other=concept_map.mark(other)
    )


def relation_of(values: Sequence[str]) -> str:
    return slug(_checked(values[1])).replace("-", "_") if values[1:] else DEPENDS_ON


def describe_decision(decided: RecordedDecision, other_project: str = "") -> Correction:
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


def marked_files(
    concept_map: ConceptMap, spelled: Callable[[str], list[str]], typed: Sequence[str]
) -> tuple[FileMark, ...]:
    files, found = concept_map.moves.files, list[str]()
    for name in typed:
        for path in spelled(name):
            if inside := [path] if path in files else sorted(p for p in files if p.startswith(f"{path}/")):
                found += inside
                break
        else:
            raise NotFound(f"The project has no file or folder {name}.", "Ignored files are not mapped.")
    return concept_map.file_marks(dict.fromkeys(found))
