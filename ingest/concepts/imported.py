"""Turns AgentNavi's corrections into decisions about this project's concepts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Protocol

import msgspec

from lodemap.domain.concepts import (
    DEPENDS_ON,
    LONGEST_NAME,
    ConceptAction,
    ConceptDecided,
    ConceptMark,
    Decision,
    DecisionUndone,
    FileMark,
    slug,
)
from lodemap.domain.events import Envelope, Event
from lodemap.domain.files import FileEntry, Role
from lodemap.domain.redaction import redact
from lodemap.ingest.importers.agentnavi import CorrectionEntry, JournalCorrection
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload
from lodemap.ingest.tasks.records import derived_id

_ACTIONS: dict[str, ConceptAction] = {
    "create_concept": "create",
    "rename_concept": "rename",
    "add_alias": "alias",
    "merge_concept": "merge",
    "accept_concept": "accept",
    "reject_concept": "reject",
    "add_edge": "relate",
    "accept_edge": "relate",
    "reject_edge": "unrelate",
    "map_file": "map",
    "unmap_file": "unmap",
}
_TICK = timedelta(microseconds=1)


class ConceptLookup(Protocol):
    @property
    def files(self) -> Mapping[str, FileEntry]: ...

    def mark_named(self, name: str) -> ConceptMark | None: ...

    def file_marks(self, paths: Iterable[str]) -> tuple[FileMark, ...]: ...


class CorrectionImport:
    """The two tools group files differently. A concept that only AgentNavi has is made, from its folder."""

    def __init__(self, log: EventLog, project: str, concepts: ConceptLookup) -> None:
        self.bad_lines: dict[int, str] = {}
        self._log = log
        self._project = project
        self._concept_map = concepts
        decided = (each.event for each in log.read(project=project, names=[ConceptDecided.NAME]))
        self._held = {event.decision for event in decided if isinstance(event, ConceptDecided)}
        self._marks: dict[str, ConceptMark] = {}
        self._envelopes: list[Envelope] = []
        self._payloads: list[Payload] = []

    def take(self, corrections: Sequence[CorrectionEntry]) -> list[Event]:
        """Returns the events that were new."""
        start = min(each.time for each in corrections) - _TICK
        # As there, a concept is made before anything is said of it.
        ordered = sorted(corrections, key=lambda each: each.correction.action != "create_concept")
        for each in ordered:
            key = derived_id("agentnavi", each.event)[:12]
            if key in self._held and not each.in_force:
                self._add(f"{key} undone", each.time, DecisionUndone(key))
            elif each.in_force and key not in self._held:
                try:
                    for name, decision in list(self._decisions(each.correction)):
                        at = start if decision.action == "create" else each.time + each.line * _TICK
                        self._decide(derived_id("agentnavi", name)[:12] if name else key, at, decision)
                except ValueError as error:
                    self.bad_lines[each.line] = str(error)
        return [recorded.event for recorded in self._log.append(self._envelopes, self._payloads)]

    def _decisions(self, given: JournalCorrection) -> Iterator[tuple[str, Decision]]:
        """Those that make a missing concept come first, each with its name."""
        action = _ACTIONS[given.action]
        has_other = action in ("merge", "relate", "unrelate")
        keys = [_name(given.subject_key), *([_name(given.object_key)] if has_other else [])]
        words = ""
        if action in ("create", "rename", "alias"):
            words = _name(given.value.get("alias" if action == "alias" else "label"))
        elif action in ("relate", "unrelate"):
            words = slug(given.relation).replace("-", "_") or DEPENDS_ON
        for key in keys:
            if key not in self._marks:
                found = self._concept_map.mark_named(key)
                self._marks[key] = found or ConceptMark(slug(key), key)
                if not found and action != "create":
                    yield key, Decision("create", self._marks[key], files=self._files_of(key))
        files: tuple[FileMark, ...] = ()
        if action in ("map", "unmap"):
            entry = self._concept_map.files.get(given.object_key)
            files = (FileMark(given.object_key, entry.blob if entry else ""),)
        other = self._marks[keys[1]] if has_other else None
        summary = redact(given.note) if action == "create" else ""
        yield "", Decision(action, self._marks[keys[0]], words, files, other, summary=summary)

    def _files_of(self, key: str) -> tuple[FileMark, ...]:
        paths = [path for path, entry in self._concept_map.files.items() if entry.role == Role.SOURCE]
        return self._concept_map.file_marks(
            path
            for path in sorted(paths)
            if slug(key) in map(slug, PurePosixPath(path).with_suffix("").parts)
        )

    def _decide(self, key: str, at: datetime, decision: Decision) -> None:
        self._payloads.append(Payload.salted(msgspec.json.encode(decision)))
        self._add(key, at, ConceptDecided(key, at, self._payloads[-1].digest))

    def _add(self, key: str, time: datetime, event: Event) -> None:
        identity = derived_id(self._project, key)
        self._envelopes.append(Envelope(identity, time, self._project, self._log.origin, "agentnavi", event))


def _name(given: object) -> str:
    name = " ".join(redact(given).split()) if isinstance(given, str) else ""
    if not slug(name) or len(name) > LONGEST_NAME:
        raise ValueError(f"a name needs a letter or digit, and at most {LONGEST_NAME} characters")
    return name
