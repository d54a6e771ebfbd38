"""Tasks."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from lodemap.cli.http.route import Filter, Limit, Name, Names, Text, route
from lodemap.cli.operations import tasks
from lodemap.cli.operations.remote_hooks import HookAnswer, SandboxRecord, SandboxWrite, answer_hook
from lodemap.cli.request import Request
from lodemap.domain.tasks import TaskAction, TaskResult
from lodemap.projections.tasks.history import HistoryAnswer
from lodemap.projections.tasks.recall import TaskSummary


@route("GET", "/history", "reader")
def history(request: Request, query: Filter = "", limit: Limit = 20) -> HistoryAnswer:
    """Past tasks and commits for a target or some words."""
    return tasks.history(request, query, limit)


@route("GET", "/tasks", "reader")
def list_tasks(
    request: Request, status: Literal["open", TaskResult] | None = None, limit: Limit = 50
) -> tasks.TasksAnswer:
    """The tasks, the newest first."""
    return tasks.list_tasks(request, status, limit)


@route("POST", "/tasks", "writer")
def start_task(request: Request, text: Text) -> TaskSummary:
    """Start a task."""
    return tasks.start_task(request, text)


@route("GET", "/tasks/{task}", "reader")
def show_task(request: Request, task: Name) -> tasks.TaskDetails:
    """A task with all that it read, changed, ran and tested."""
    return tasks.show_task(request, task)


@route("POST", "/tasks/{task}/steps", "writer")
def add_step(
    request: Request,
    task: Name,
    action: TaskAction,
    paths: Names = (),
    detail: Text = "",
    ok: bool | None = None,
) -> TaskSummary:
    """Record a step."""
    return tasks.add_step(request, task, action, paths, detail, ok)


@route("POST", "/tasks/{task}/close", "writer")
def close_task(
    request: Request, task: Name, result: TaskResult = "completed", summary: Text = ""
) -> TaskSummary:
    """Close a task."""
    return tasks.close_task(request, task, result, summary)


@route("POST", "/hook", "writer")
def hook(
    request: Request,
    records: Annotated[tuple[dict[str, Any], ...], Meta(max_length=200)] = (),
    brief: SandboxRecord | None = None,
    write: SandboxWrite | None = None,
) -> HookAnswer:
    """For `lodemap hook` in a sandbox: take its records, then answer a prompt or rule on a write."""
    return answer_hook(request, records, brief, write)
