"""Tasks for scripts, and the history of tasks and commits."""

import uuid
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import TypeVar

from msgspec import Struct, structs

from lodemap.cli.arguments import checked_text, path_candidates
from lodemap.cli.request import Request
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.events import Event
from lodemap.domain.projects import Checkout
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.tasks import TaskActed, TaskAction, TaskClosed, TaskResult, TaskStarted
from lodemap.ingest.hooks.clients import LONGEST_PROMPT
from lodemap.ingest.hooks.spool import Spool
from lodemap.ingest.payloads import Payload
from lodemap.ingest.tasks.records import project_paths
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.tasks.history import HistoryAnswer, find_history, with_concepts
from lodemap.projections.tasks.projection import Task, Tasks
from lodemap.projections.tasks.recall import TaskSummary, summarise

T = TypeVar("T")
S = TypeVar("S", bound=TaskSummary)

_LONGEST_NOTE = 2000


class StepShown(Struct):
    time: datetime
    action: TaskAction
    paths: tuple[str, ...]
    detail: str
    ok: bool | None
    agent: str
    inferred: bool


class TaskDetails(TaskSummary, kw_only=True):
    prompt: str
    session: str
    ended: datetime | None
    read: list[str]
    given: list[str]
    steps: list[StepShown]


class TasksAnswer(Struct):
    tasks: list[TaskSummary]


def history(request: Request, text: str = "", limit: int = 20) -> HistoryAnswer:
    text = text and checked_text(text, "lodemap history src/cart.py")
    return request.ask(
        lambda runner, checkout: find_history(
            runner, checkout.id, text, partial(path_candidates, checkout.root, request.folder), limit
        )
    )


def start_task(request: Request, text: str) -> TaskSummary:
    text = checked_text(text, 'lodemap task start "raise the session limit"')
    checkout, task = request.checkout(), uuid.uuid4().hex[:12]
    prompt = Payload.salted(redact_and_trim(text, LONGEST_PROMPT).encode())
    now, order = Spool(str(request.app.home)).stamp()
    started = TaskStarted(task, checkout.id, prompt.digest, order=order / 1e9 if order > now else 0)
    return _record(request, task, started, [prompt])


def add_step(
    request: Request, name: str, action: TaskAction, paths: Sequence[str], detail: str, ok: bool | None
) -> TaskSummary:
    if action in ("read", "modified") and not paths:
        raise InvalidInput(f"Name the files that were {action}.", f"lodemap task event {name} {action} PATH")
    task, root = _with_tasks(request, lambda tasks: named_task(tasks, name).id), request.checkout().root
    inside: list[str] = []
    for path in paths:
        found = project_paths(root, [str(request.folder / path)]) or project_paths(root, [str(root / path)])
        if not found:
            raise InvalidInput(f"{path} is not in the project.", f"Name a file under {root}.")
        inside += found
    digest, payloads = _note(detail)
    return _record(request, task, TaskActed(task, action, tuple(inside), digest, ok), payloads)


def close_task(request: Request, name: str, result: TaskResult, summary: str) -> TaskSummary:
    task = _with_tasks(request, lambda tasks: named_task(tasks, name).id)
    digest, payloads = _note(summary)
    return _record(request, task, TaskClosed(task, result, digest), payloads)


def list_tasks(request: Request, status: str | None, limit: int) -> TasksAnswer:
    def query(tasks: Tasks) -> TasksAnswer:
        chosen = [task for task in tasks.newest_first() if status in (None, task.status)]
        return TasksAnswer([summarise(tasks, task) for task in chosen[:limit]])

    return TasksAnswer(_affecting(request, _with_tasks(request, query).tasks))


def show_task(request: Request, name: str) -> TaskDetails:
    def query(tasks: Tasks) -> TaskDetails:
        task = named_task(tasks, name)
        steps = [
            StepShown(time, e.action, e.paths, tasks.text(e.detail), e.ok, e.agent, e.inferred)
            for time, e in map(structs.astuple, tasks.steps(task.id))
        ]
        return TaskDetails(
            **structs.asdict(summarise(tasks, task)),
            prompt=tasks.text(task.prompt),
            session=task.session,
            ended=task.ended,
            read=list(task.read),
            given=list(task.given),
            steps=steps,
        )

    return _affecting(request, [_with_tasks(request, query)])[0]


def _affecting(request: Request, found: list[S]) -> list[S]:
    if not any(task.files for task in found):
        return found
    concept_map = request.ask(lambda runner, checkout: runner.get(Concepts).concept_map(checkout.id))
    return [with_concepts(concept_map, task) for task in found]


def tasks_of(request: Request, checkout: Checkout, query: Callable[[Tasks], T]) -> T:
    """Tasks do not depend on the files, so this needs no scan."""
    if request.as_of:
        return request.look(lambda runner, _: query(runner.get(Tasks)))
    runner = request.app.runner(checkout.project, request.reporter)
    return runner.answer(lambda _: query(runner.get(Tasks)), first_use=True)


def _with_tasks(request: Request, query: Callable[[Tasks], T]) -> T:
    request.take_in()
    return tasks_of(request, request.checkout(), query)


def named_task(tasks: Tasks, name: str) -> Task:
    found = [task for key, task in tasks.by_id().items() if name and key.startswith(name)]
    if len(found) > 1:
        raise InvalidInput(f"{len(found)} tasks have an id that starts with {name}.", "Give more of the id.")
    if not found:
        raise NotFound(f"This project has no task {name}.", "`lodemap task list` shows its tasks.")
    return found[0]


def _note(text: str) -> tuple[str, list[Payload]]:
    payload = Payload.salted(redact_and_trim(text, _LONGEST_NOTE).encode())
    return (payload.digest, [payload]) if text else ("", [])


def _record(request: Request, task: str, event: Event, payloads: list[Payload]) -> TaskSummary:
    checkout = request.checkout()
    request.app.log.record(checkout.project, [event], payloads, request.actor)
    return tasks_of(request, checkout, lambda tasks: summarise(tasks, tasks.by_id()[task]))
