"""Describes events in plain text, with whatever their payloads still hold."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct

from lodemap.domain import signals
from lodemap.domain.anchors import Anchor
from lodemap.domain.commits import CommitsRecorded
from lodemap.domain.concepts import ConceptDecided, ConceptsLinked, Decision, DecisionUndone
from lodemap.domain.documents import DocumentAdded, DocumentDeleted, DocumentHeader
from lodemap.domain.errors import LogDamaged
from lodemap.domain.events import Event, Recorded
from lodemap.domain.explore import Explored
from lodemap.domain.log import LogReader
from lodemap.domain.payloads import Forgotten, PayloadsErased
from lodemap.domain.projects import CheckoutAdded, ProjectRegistered
from lodemap.domain.rules import RuleAdded, RuleEvent, RuleProposed, RuleRemoved, RuleWording
from lodemap.domain.scans import FilesScanned, ScanFinished
from lodemap.domain.scip import ScipImported
from lodemap.domain.tasks import ChangesReverted, ContextGiven, TaskActed, TaskClosed, TaskStarted
from lodemap.projections import redacted

T = TypeVar("T")

ERASED = "(erased)"
_SUBJECTS = ("signal", "rule", "decision")
_VERBS = {"secreted": "left", "reviewed": "reviewed", "cleansed": "removed"}


class EventDescription(Struct, frozen=True):
    did: str
    """A few words with a verb in the past tense."""
    paths: tuple[str, ...] = ()
    words: str = ""
    """What was said: a prompt, a command, a message, the context."""
    subject: str = ""
    """The id of the signal, rule, document or decision."""
    more_paths: int = 0
    """How many were left out of `paths`."""


class EventEntry(EventDescription, frozen=True, kw_only=True):
    position: int
    time: datetime
    type: str
    actor: str
    task: str
    id: str
    project: str
    origin: str
    event: dict[str, Any]


class EventDescriber:
    """For one project's events, in any order."""

    def __init__(self, log: LogReader, project: str) -> None:
        self._log = log
        self._project = project

    def entry(self, recorded: Recorded, told: EventDescription | None = None) -> EventEntry:
        envelope, event = recorded.envelope, recorded.event
        return EventEntry(
            *msgspec.structs.astuple(told or self.tell(event)),
            position=recorded.position,
            time=envelope.time,
            type=event.NAME,
            actor=envelope.actor,
            task=task_of(event),
            id=envelope.id,
            project=envelope.project,
            origin=envelope.origin,
            event=msgspec.to_builtins(event),
        )

    def payload(self, digest: str) -> bytes | None:
        """A damaged payload must not hide the events around it."""
        try:
            return self._log.payload(digest)
        except LogDamaged:
            return None

    def tell(self, event: Event) -> EventDescription:
        match event:
            case TaskStarted():
                return EventDescription("started a task", words=self._text(event.prompt))
            case TaskActed():
                how = {None: "", True: " (passed)", False: " (failed)"}[event.ok]
                how += " (inferred)" * event.inferred + f" (subagent {event.agent})" * bool(event.agent)
                return EventDescription(event.action + how, event.paths, self._text(event.detail))
            case TaskClosed():
                return EventDescription(f"closed the task as {event.result}", words=self._text(event.summary))
            case ChangesReverted():
                return EventDescription("found the task's change reverted in", event.paths)
            case RuleProposed() | RuleAdded() | RuleRemoved():
                return self._rule(event)
            case ContextGiven():
                return EventDescription("was given context", event.files, self._text(event.text))
            case Explored():
                paths = tuple(dict.fromkeys(path for path, _, _ in event.cited))
                return EventDescription("explored", paths, self._text(event.question))
            case FilesScanned():
                delta = event.read(self)
                return EventDescription(
                    "saw changes in", (*(entry.path for entry in delta.changed), *delta.removed)
                )
            case ScipImported():
                return EventDescription("took a SCIP index of", tuple(each.path for each in event.read(self)))
            case ScanFinished():
                return EventDescription("finished a scan", words=f"{event.branch} {event.head[:10]}".strip())
            case CommitsRecorded():
                commits = event.read(self)
                words = commits[0].subject if len(commits) == 1 else ""
                return EventDescription(f"recorded {_counted(len(commits), 'commit')}", words=words)
            case Forgotten(everything=True):
                return EventDescription("forgot the whole project")
            case Forgotten():
                named = [*event.tasks, *event.documents, *event.signals]
                return EventDescription(
                    f"forgot all before {event.before}" if event.before else "forgot",
                    event.paths,
                    " ".join(named),
                )
            case PayloadsErased():
                return EventDescription(
                    f"erased {_counted(len(event.digests), 'payload')}", words=event.reason
                )
            case ProjectRegistered():
                return EventDescription("registered the project", words=event.name)
            case CheckoutAdded():
                return EventDescription("added a checkout", words=event.path)
            case ConceptDecided() | ConceptsLinked():
                return self._decision("decided to", event.decision, event.content)
            case DecisionUndone():
                made = self._beginnings.get(event.decision)
                if isinstance(made, ConceptsLinked):
                    return EventDescription("undid a decision", subject=event.decision)
                return self._decision(
                    "undid", event.decision, made.content if isinstance(made, ConceptDecided) else ""
                )
            case DocumentAdded() | DocumentDeleted():
                return self._document(event)
        return (
            self._signal(event)
            if isinstance(event, signals.Change)
            else EventDescription(event.NAME.replace(".", " ").replace("_", " "))
        )

    def _signal(self, event: signals.Change) -> EventDescription:
        first = self._beginnings.get(event.signal)

        def field(name: str) -> str:
            return getattr(event, name, None) or getattr(first, name, None) or ""

        note, anchor = self._read(field("note"), signals.Note), self._read(field("anchor"), Anchor)
        verb = getattr(event, "verdict", None) or event.NAME.partition(".")[2]
        paths = (anchor.path,) if anchor else ()
        kind = field("type")
        did = f"{_VERBS.get(verb, verb)} {'an' if kind.startswith(tuple('AEIOU')) else 'a'} {kind} signal"
        return EventDescription(did, paths, note.message if note else ERASED, event.signal)

    def _rule(self, event: RuleEvent) -> EventDescription:
        first = self._beginnings.get(event.rule)
        said = self._read(getattr(event, "wording", "") or getattr(first, "wording", ""), RuleWording)
        verb = event.NAME.partition(".")[2]
        verb = "accepted" if isinstance(event, RuleAdded) and isinstance(first, RuleProposed) else verb
        return EventDescription(
            f"{verb} a rule", said.paths if said else (), said.text if said else ERASED, event.rule
        )

    def _decision(self, verb: str, key: str, content: str) -> EventDescription:
        made = self._read(content, Decision)
        if made is None:
            return EventDescription(f"{verb} correct a concept", words=ERASED, subject=key)
        named = (made.concept.name or made.concept.id, made.words, made.other.name if made.other else "")
        paths = tuple(file.path for file in made.files or made.concept.files)
        return EventDescription(f"{verb} {made.action}", paths, " → ".join(filter(None, named)), key)

    def _document(self, event: DocumentAdded | DocumentDeleted) -> EventDescription:
        card = self._read(event.card, DocumentHeader) if isinstance(event, DocumentAdded) else None
        did = "saved a document" if isinstance(event, DocumentAdded) else "deleted a document"
        if card is None:
            return EventDescription(did, words=ERASED, subject=event.document)
        return EventDescription(did, (card.name, *card.described), card.metadata.title or "", event.document)

    @cached_property
    def _beginnings(self) -> dict[str, Event]:
        """The event that made each signal, rule and decision, for later ones that give only its id."""
        kinds = (*get_args(signals.Change), ConceptDecided, ConceptsLinked, RuleProposed, RuleAdded)
        found: dict[str, Event] = {}
        for event in (each.event for each in self._events([kind.NAME for kind in kinds])):
            found.setdefault(next(filter(None, (getattr(event, name, "") for name in _SUBJECTS))), event)
        return found

    def _events(self, names: list[str]) -> Iterator[Recorded]:
        return self._log.read(project=self._project, names=names)

    def _text(self, digest: str) -> str:
        content = self.payload(digest) if digest else b""
        return ERASED if content is None else redacted.words(content)

    def _read(self, digest: str, kind: type[T]) -> T | None:
        content = self.payload(digest) if digest else None
        return redacted.record(content, kind) if content else None


def task_of(event: Event) -> str:
    return getattr(event, "task", "")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)
