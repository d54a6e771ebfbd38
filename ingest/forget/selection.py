"""Finds, from the log alone, the payloads that hold the text of what is to be forgotten."""

from collections.abc import Iterator
from datetime import datetime
from typing import TypeVar

import msgspec
from msgspec import Struct

from lodemap.domain.anchors import Anchor
from lodemap.domain.documents import DocumentAdded, DocumentHeader
from lodemap.domain.events import Envelope, Event
from lodemap.domain.explore import Explored
from lodemap.domain.rules import RuleAdded, RuleProposed
from lodemap.domain.scip import ScipImported
from lodemap.domain.signals import Change, SignalProposed, fold
from lodemap.domain.tasks import OVERVIEW, THREAD, ContextGiven, TaskActed, TaskClosed, TaskStarted
from lodemap.ingest.log.event_log import EventLog

T = TypeVar("T")
TaskEvent = TaskStarted | TaskActed | TaskClosed


class ForgetSelection(Struct):
    """What to forget in one project. `expand_selection` adds related items, `digests` and `sources`."""

    tasks: set[str] = set()
    documents: set[str] = set()
    signals: set[str] = set()
    rules: set[str] = set()
    paths: set[str] = set()
    """Files and folders."""
    before: datetime | None = None
    everything: bool = False
    digests: set[str] = set()
    sources: set[str] = set()
    """The files that its documents were added from."""
    former: set[str] = set()
    """The earlier names of its files, but for those that another file has now."""

    def covers(self, path: str) -> bool:
        return path in self.former or self.names(path)

    def names(self, path: str) -> bool:
        return any(path == each or path.startswith(f"{each}/") for each in self.paths)

    def is_old(self, time: datetime) -> bool:
        return self.before is not None and time < self.before


def expand_selection(log: EventLog, project: str, choice: ForgetSelection) -> None:
    words = _PayloadFinder(log, project, choice)
    if choice.everything:
        choice.digests.update(d for each in log.read(project=project) for d in each.event.payloads())
    words.of_said_rules()
    words.of_tasks()
    words.of_rules()
    words.of_documents()
    words.of_signals()
    words.of_answers()
    words.of_indexes()


class _PayloadFinder:
    def __init__(self, log: EventLog, project: str, choice: ForgetSelection) -> None:
        self._log = log
        self._project = project
        self._choice = choice
        self._spans: dict[str, tuple[datetime, datetime]] = {}
        self._prompts: set[bytes] = set()

    def of_tasks(self) -> None:
        choice, spans = self._choice, self._spans
        for each, event in self._read(TaskStarted, TaskActed, TaskClosed):
            assert isinstance(event, TaskEvent)
            first, last = spans.get(event.task, (each.time, each.time))
            spans[event.task] = min(first, each.time), max(last, each.time)
        choice.tasks.update(t for t, (_, last) in spans.items() if choice.everything or choice.is_old(last))
        for _, event in self._read(TaskStarted, TaskActed, TaskClosed):
            assert isinstance(event, TaskEvent)
            if event.task in choice.tasks:
                choice.digests.update(event.payloads())
                if isinstance(event, TaskStarted) and (prompt := self._content(event.prompt)):
                    self._prompts.add(prompt.strip())
            elif isinstance(event, TaskActed) and self._names_a_path(event.detail):
                choice.digests.add(event.detail)  # The command may be the one that wrote the file.

    def of_said_rules(self) -> None:
        """The prompt in which a rule was said holds its words too."""
        for _, event in self._read(RuleProposed):
            assert isinstance(event, RuleProposed)
            self._choice.tasks.update([event.task] * (event.rule in self._choice.rules))

    def of_rules(self) -> None:
        choice = self._choice
        stated = [
            e for _, e in self._read(RuleProposed, RuleAdded) if isinstance(e, RuleProposed | RuleAdded)
        ]
        for each in stated:
            quotes = isinstance(each, RuleProposed) and each.task in choice.tasks
            if choice.everything or quotes or choice.is_old(each.at) or self._names_a_path(each.wording):
                choice.rules.update([each.rule] * bool(self._content(each.wording)))
        choice.digests.update(each.wording for each in stated if each.rule in choice.rules)

    def of_documents(self) -> None:
        choice = self._choice
        versions: dict[str, list[DocumentAdded]] = {}
        for _, event in self._read(DocumentAdded):
            assert isinstance(event, DocumentAdded)
            versions.setdefault(event.document, []).append(event)
        for document, added in versions.items():
            cards = [card for each in added if (card := self._decoded(each.card, DocumentHeader))]
            sources = {path for card in cards for path in (card.name, *card.beside)}
            if document in choice.documents:
                choice.sources |= sources
            is_old = all(choice.is_old(each.at) for each in added)
            if cards and (choice.everything or is_old or any(map(choice.covers, sources))):
                choice.documents.add(document)
            for each in added:
                if document in choice.documents or choice.is_old(each.at):
                    choice.digests.update(each.payloads())

    def of_signals(self) -> None:
        choice = self._choice
        changes: dict[str, list[tuple[str, Change]]] = {}
        for each, event in self._read(*Change.__args__):
            assert isinstance(event, Change)
            changes.setdefault(event.signal, []).append((each.id, event))
        for signal, made in changes.items():
            state = fold(made)
            anchor = self._decoded(state.anchor, Anchor) if state else None
            # A proposal quotes its task's prompt and command.
            quotes = any(isinstance(c, SignalProposed) and c.task in choice.tasks for _, c in made)
            is_old = all(choice.is_old(change.at) for _, change in made)
            if anchor and (choice.everything or quotes or is_old or choice.covers(anchor.path.rstrip("/"))):
                choice.signals.add(signal)
            for _, change in made:
                if signal in choice.signals:
                    choice.digests.update(change.payloads())
                elif state and choice.is_old(change.at):
                    choice.digests.update({*change.payloads()} - {state.note, state.anchor})

    def of_answers(self) -> None:
        """What agents were told and what they asked, which may quote any of the rest."""
        choice = self._choice
        ids = choice.tasks | choice.documents | choice.signals | choice.rules
        spans = [self._spans[task] for task in choice.tasks if task in self._spans]
        has_begun = False  # By the order of the log, since a clock can step back.
        for each, event in self._read(ContextGiven, Explored, TaskStarted):
            if isinstance(event, TaskStarted):
                has_begun |= event.task in choice.tasks
                continue
            if choice.everything or choice.is_old(each.time):
                quotes = True
            elif isinstance(event, ContextGiven):
                told = {part for key in event.keys for part in key.split(":")}
                quotes = (
                    not ids.isdisjoint({event.task, *told})
                    or (has_begun and not told.isdisjoint({OVERVIEW, THREAD}))
                    or any(map(choice.covers, event.files))
                    or self._names_a_path(event.text)
                )
            else:
                assert isinstance(event, Explored)
                quotes = (
                    any(first <= each.time <= last for first, last in spans)
                    or any(choice.covers(path) for path, _, _ in event.cited)
                    or self._content(event.question).strip() in self._prompts
                    or self._names_a_path(event.question)
                )
            choice.digests.update(event.payloads() if quotes else ())

    def of_indexes(self) -> None:
        """A SCIP index goes whole, since the links of its other files name the symbols of a forgotten one."""
        choice = self._choice
        for each, event in self._read(ScipImported):
            assert isinstance(event, ScipImported)
            paths = (file.path for file in event.read(self._log))
            if choice.is_old(each.time) or any(choice.covers(p) or p in choice.sources for p in paths):
                choice.digests.add(event.files)

    def _read(self, *kinds: type[Event]) -> Iterator[tuple[Envelope, Event]]:
        for recorded in self._log.read(project=self._project, names=[kind.NAME for kind in kinds]):
            yield recorded.envelope, recorded.event

    def _content(self, digest: str) -> bytes:
        return (self._log.payload(digest) if digest else None) or b""

    def _decoded(self, digest: str, kind: type[T]) -> T | None:
        content = self._content(digest)
        return msgspec.json.decode(content, type=kind) if content else None

    def _names_a_path(self, digest: str) -> bool:
        text = self._content(digest) if self._choice.paths else b""
        return any(path.encode() in text for path in self._choice.paths | self._choice.former)
