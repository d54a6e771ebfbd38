"""Tasks for scripts, and the history of tasks and commits."""

import uuid
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from msgspec import Struct

from lodemap.cli.app.operation import Arg, Limit, Name, Names, Text, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.arguments import checked_text
from lodemap.domain.errors import InvalidInput
from lodemap.domain.events import Event
from lodemap.domain.projects import Checkout
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.tasks import TaskActed, TaskAction, TaskClosed, TaskResult, TaskStarted
from lodemap.ingest.hooks.clients import LONGEST_PROMPT
from lodemap.ingest.hooks.spool import Spool
from lodemap.ingest.payloads import Payload
from lodemap.ingest.tasks.records import project_paths
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.tasks.details import TaskDetails, named_task, task_details
from lodemap.projections.tasks.history import HistoryAnswer, find_history, with_concepts
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import TaskSummary, summarise

T = TypeVar("T")
S = TypeVar("S", bound=TaskSummary)

_LONGEST_NOTE = 2000


class TasksAnswer(Struct):
    tasks: list[TaskSummary]


_TaskId = Annotated[Name, Arg(metavar="ID", positional=True)]


@operation(
    command="history",
    route="GET /history",
    role="reader",
    tool=Tool(
        "history", "Past tasks and commits for a path, symbol or words.", "query", most=10, worded=True
    ),
)
def history(
    request: Request,
    query: Annotated[Text, Arg(metavar="[TARGET|TEXT]", words=True)] = "",
    limit: Annotated[Limit, Arg("The most to list.")] = 20,
) -> HistoryAnswer:
    """Show the tasks and commits that changed a file, a folder or a symbol's file, or that match words.

    Examples:
      lodemap history
      lodemap history src/cart.py
      lodemap history Cart.total
      lodemap history "session expiry"
    """
    text = query and checked_text(query, "lodemap history src/cart.py")
    return request.ask(
        lambda runner, checkout: find_history(runner, checkout.id, text, request.paths(checkout), limit)
    )


@operation(command="task start", route="POST /tasks", role="writer")
def start_task(request: Request, text: Annotated[Text, Arg(metavar="TEXT|-", words=True)]) -> TaskSummary:
    """Open a task, and give its id.

    Examples:
      id=$(lodemap task start "raise the session limit")
      lodemap task event $id modified src/sessions.py
      lodemap task event $id tested --detail pytest --ok
      lodemap task close $id --summary "Two hours now."
    """
    text = checked_text(text, 'lodemap task start "raise the session limit"')
    checkout, task = request.checkout(), uuid.uuid4().hex[:12]
    prompt = Payload.salted(redact_and_trim(text, LONGEST_PROMPT).encode())
    now, order = Spool(str(request.app.home)).stamp()
    started = TaskStarted(task, checkout.id, prompt.digest, order=order / 1e9 if order > now else 0)
    return _record(request, task, started, [prompt])


@operation(command="task event", route="POST /tasks/{task}/steps", role="writer")
def add_step(
    request: Request,
    task: _TaskId,
    action: Annotated[TaskAction, Arg(positional=True)],
    paths: Annotated[Names, Arg(metavar="[PATH]...", positional=True)] = (),
    detail: Annotated[Text, Arg("The command or the search pattern.")] = "",
    ok: Annotated[bool | None, Arg("How the command or the tests came out.", flag="--ok/--failed")] = None,
) -> TaskSummary:
    """Record one step of a task.

    Examples:
      lodemap task event 3f9a1c modified src/sessions.py
      lodemap task event 3f9a1c tested --detail pytest --failed
    """
    if action in ("read", "modified") and not paths:
        raise InvalidInput(f"Name the files that were {action}.", f"lodemap task event {task} {action} PATH")
    task, root = _with_tasks(request, lambda tasks: named_task(tasks, task).id), request.checkout().root
    inside: list[str] = []
    for path in paths:
        found = project_paths(root, [str(request.folder / path)]) or project_paths(root, [str(root / path)])
        if not found:
            raise InvalidInput(f"{path} is not in the project.", f"Name a file under {root}.")
        inside += found
    digest, payloads = _note(detail)
    return _record(request, task, TaskActed(task, action, tuple(inside), digest, ok), payloads)


@operation(command="task close", route="POST /tasks/{task}/close", role="writer")
def close_task(
    request: Request,
    task: _TaskId,
    result: Annotated[TaskResult, Arg("The result.", flag="--status")] = "completed",
    summary: Annotated[Text, Arg("What came of it, for whoever meets a similar task.")] = "",
) -> TaskSummary:
    """Close a task with its result. Closing it again corrects the result.

    Examples:
      lodemap task close 3f9a1c --summary "Two hours now."
      lodemap task close 3f9a1c --status failed
    """
    task = _with_tasks(request, lambda tasks: named_task(tasks, task).id)
    digest, payloads = _note(summary)
    return _record(request, task, TaskClosed(task, result, digest), payloads)


@operation(command="task list", route="GET /tasks", role="reader")
def list_tasks(
    request: Request,
    status: Annotated[Literal["open", TaskResult] | None, Arg("Only those in this state.")] = None,
    limit: Annotated[Limit, Arg("The most to list.", terminal_default=20)] = 50,
) -> TasksAnswer:
    """List the project's tasks, the newest first.

    Examples:
      lodemap task list
      lodemap task list --status failed --limit 5
    """

    def query(tasks: Tasks) -> TasksAnswer:
        chosen = [task for task in tasks.newest_first() if status in (None, task.status)]
        return TasksAnswer([summarise(tasks, task) for task in chosen[:limit]])

    return TasksAnswer(_affecting(request, _with_fates(request, query).tasks))


@operation(command="task show", route="GET /tasks/{task}", role="reader")
def show_task(request: Request, task: _TaskId) -> TaskDetails:
    """Show a task's prompt, the files that it was given, and every step. The start of an id will do.

    Examples:
      lodemap task show 3f9a1c
    """
    return _affecting(
        request, [_with_fates(request, lambda tasks: task_details(tasks, named_task(tasks, task)))]
    )[0]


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


def _with_fates(request: Request, query: Callable[[Tasks], T]) -> T:
    """What became of a change is read from the files, so they are scanned if any task has made one."""
    if _with_tasks(request, lambda tasks: any(task.modified for task in tasks.by_id().values())):
        return request.ask(lambda runner, _: query(runner.get(Tasks)))
    return _with_tasks(request, query)


def _note(text: str) -> tuple[str, list[Payload]]:
    payload = Payload.salted(redact_and_trim(text, _LONGEST_NOTE).encode())
    return (payload.digest, [payload]) if text else ("", [])


def _record(request: Request, task: str, event: Event, payloads: list[Payload]) -> TaskSummary:
    checkout = request.checkout()
    request.app.log.record(checkout.project, [event], payloads, request.actor)
    return tasks_of(request, checkout, lambda tasks: summarise(tasks, tasks.by_id()[task]))
