"""Takes in the spool, the sessions that agents had before their hooks, and what other tools stored."""

import os
import time
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.app.operation import Arg, Names, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.tasks import tasks_of
from lodemap.cli.integrations.clients import all_clients
from lodemap.cli.integrations.history import read_history, writer_of
from lodemap.cli.integrations.parts import Setup
from lodemap.domain.concepts import ConceptDecided
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.paths import storable
from lodemap.domain.projects import Checkout
from lodemap.domain.tasks import TaskClosed, TaskResult
from lodemap.ingest.concepts.imported import CorrectionImport
from lodemap.ingest.importers.agentnavi import CorrectionEntry, Journal, is_journal
from lodemap.ingest.importers.docnexus import find_store, index_rows, read_document
from lodemap.ingest.tasks.intake import SILENT_SECONDS
from lodemap.ingest.tasks.records import EventBatch, HookRecord
from lodemap.ingest.tasks.transcripts import turns_of
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.documents.projection import Documents
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks

_NAMED_LINES = 5
_MOST_PROBLEMS = 100
_SAME_MOMENT = 10
"""Seconds between a hook's and a transcript's word of one prompt, where the client gave it no id."""


class BackfillAnswer(Struct):
    ok: bool = True
    events: int = 0
    tasks: int = 0
    transcripts: int = 0
    skipped: int = 0
    """Tasks in a folder that is gone, excluded or not the chosen project's, or that may still be running."""
    problems: list[str] = []
    corrections: int = 0
    documents: int = 0


@operation(command="log backfill")
def backfill(
    request: Request,
    sources: Annotated[
        Names,
        Arg(
            "A transcript or a folder of them, AgentNavi's home or journal, or a DocNexus project.",
            "PATH",
            flag="--from",
        ),
    ] = (),
) -> BackfillAnswer:
    """Take in the spool, and the tasks in the coding agents' transcripts. A second run adds nothing.

    It covers every project that they name, unless --project chooses one. With --from, it also
    brings along the tasks and corrections that AgentNavi stored, and the documents that DocNexus manages.

    Examples:
      lodemap log backfill
      lodemap log backfill --from ~/.agentnavi
    """
    work = _Backfill(request)
    places = history_places(request, sources)
    for done, place in enumerate(places, 1):
        try:
            if place.is_dir():
                work.take_documents(place)
            elif not writer_of(place) and is_journal(place):
                work.take_journal(place)
            else:
                work.take_transcript(place)
        except OSError as error:
            work.note(place, error.strerror or str(error))
        except InvalidInput as error:
            work.note(place, f"{error.message} {error.hint}")
        request.reporter.progress("Reading history", done, len(places))
    work.answer.ok = not work.answer.problems
    return work.answer


class _Backfill:
    def __init__(self, request: Request) -> None:
        self.answer = BackfillAnswer(events=request.take_in())
        self._request = request
        self._chosen = request.checkout() if request.project else None
        self._locate = cache(partial(request.app.hooked_checkout, refused=self._refused))

    def note(self, place: Path, problem: str) -> None:
        self.answer.problems.append(storable(f"{place}: {problem}"))

    def _refused(self, error: InvalidInput) -> None:
        if self._chosen is None:
            self._request.reporter.notice(
                f"{error.message} To take its tasks, run `lodemap project add` in it."
            )

    def take_transcript(self, file: Path) -> None:
        history = read_history(file)
        if bad := history.bad_lines:
            lines = ", ".join(map(str, bad[:_NAMED_LINES])) + " and more" * (len(bad) > _NAMED_LINES)
            self.note(file, f"cannot read line {lines}")
        self.answer.transcripts += 1
        for records in history.sessions:
            turns = list(turns_of(records))
            for turn in turns:
                self._take_task(self._checkout(turn[0].folder), turn, is_last=turn is turns[-1])

    def take_journal(self, file: Path) -> None:
        journal = Journal(file)
        projects = journal.tasks.keys() | journal.corrections.keys()
        for project in sorted(projects, key=lambda each: (each.root, each.name)):
            checkout = self._checkout(project.root)
            if self._chosen and not os.path.isdir(project.root):
                is_meant = len({each.root for each in projects}) == 1 or project.name == self._chosen.name
                checkout = self._chosen if is_meant else None
            elif not os.path.isdir(project.root):
                self.note(file, f"{project.root} is gone; name its new place with --project")
            for turn in journal.tasks.get(project, ()):
                here = [replace(record, folder=str(checkout.root)) for record in turn] if checkout else turn
                self._take_task(checkout, here, is_last=True)
            if checkout and project in journal.corrections:
                journal.bad_lines |= self._take_corrections(checkout, journal.corrections[project])
        for number, reason in sorted(journal.bad_lines.items())[:_MOST_PROBLEMS]:
            self.note(file, f"line {number}: {reason}")
        if (more := len(journal.bad_lines) - _MOST_PROBLEMS) > 0:
            self.note(file, f"{more:,} more lines cannot be read")

    def take_documents(self, store: Path) -> None:
        """A document that was saved or deleted here since then stays as it is."""

        def take(runner: Runner, checkout: Checkout) -> None:
            for number, row in enumerate(rows, 1):
                try:
                    saved, bundle = read_document(
                        checkout.root, store, row, runner.get(Tables).files(checkout.id)
                    )
                except (InvalidInput, NotFound) as error:
                    self.note(store, f"document {number}: {error.message}")
                    continue
                event, payloads = bundle.saved(saved)
                if runner.get(Documents).next_time(event.document, saved) == saved:
                    self._request.app.log.record(checkout.project, [event], payloads, "docnexus")
                    self.answer.documents += 1
                    self.answer.events += 1

        if self._request.app.exclusion().covers(str(store)):
            return
        rows = index_rows(store)
        checkout = self._request.app.projects.locate(store.parent)
        if self._chosen is None or self._chosen.project == checkout.project:
            self._in(checkout).ask(take)

    def _take_corrections(self, checkout: Checkout, corrections: list[CorrectionEntry]) -> dict[int, str]:
        def take(runner: Runner, checkout: Checkout) -> dict[int, str]:
            work = CorrectionImport(
                self._request.app.log, checkout.project, runner.get(Concepts).concept_map(checkout.id)
            )
            events = work.take(corrections)
            self.answer.events += len(events)
            self.answer.corrections += sum(isinstance(event, ConceptDecided) for event in events)
            return work.bad_lines

        return self._in(checkout).ask(take)

    def _take_task(self, checkout: Checkout | None, turn: list[HookRecord], *, is_last: bool) -> None:
        running = is_last and turn[-1].kind != "stop" and time.time() - turn[-1].time < SILENT_SECONDS
        if checkout is None or running:
            self.answer.skipped += 1
        elif added := _take(self._request, checkout, turn, "interrupted" if is_last else "cancelled"):
            self.answer.events += added
            self.answer.tasks += 1

    def _checkout(self, folder: str) -> Checkout | None:
        checkout = self._locate(folder) if os.path.isabs(folder) else None
        return checkout if checkout and (self._chosen or checkout).project == checkout.project else None

    def _in(self, checkout: Checkout) -> Request:
        return replace(self._request, folder=checkout.root, project=None)


def history_places(request: Request, sources: Sequence[str]) -> list[Path]:
    """Files of lines, and DocNexus's folders."""
    places = [Path(os.path.realpath(request.folder / os.path.expanduser(source))) for source in sources]
    if missing := [place for place in places if not place.exists()]:
        raise NotFound(f"{missing[0]} does not exist.", "Name a transcript, a journal, or a folder of them.")
    if not places:
        setup = Setup(request.environment, request.app.home)
        places = [place for client in all_clients() for place in client.histories(setup)]
    found: list[Path] = []
    for place in places:
        if store := find_store(place):
            found.append(store)
        else:
            found += [place] if place.is_file() else filter(Path.is_file, place.rglob("*.jsonl"))
    return sorted(file for file in found if "subagents" not in file.parts[-3:])


def _take(request: Request, checkout: Checkout, turn: list[HookRecord], unfinished: TaskResult) -> int:
    prompt, last = turn[0], turn[-1]

    def is_known(tasks: Tasks) -> bool:
        return prompt.task in tasks.by_id() or any(
            task.session == prompt.session
            and abs(task.started.timestamp() - prompt.time) < _SAME_MOMENT
            and tasks.text(task.prompt) == prompt.text
            for task in tasks.by_id().values()
        )

    if tasks_of(request, checkout, is_known):
        return 0
    batch, task, project = (
        EventBatch(request.app.log, exclusion=request.app.exclusion()),
        prompt.task,
        checkout.project,
    )
    batch.add_start(project, checkout.id, prompt)
    for record in turn:
        if record.kind == "tool":
            batch.add_tool(project, task, checkout.root, record)
    stop = next((record for record in reversed(turn) if not record.agent), last)
    closed = (
        TaskClosed(task, stop.result, batch.summary(stop, checkout.root)) if stop.kind == "stop" else None
    )
    batch.add(f"{task} closed", project, last, closed or TaskClosed(task, unfinished))
    return batch.append()
