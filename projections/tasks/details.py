"""One task with all its steps."""

from datetime import datetime

from msgspec import Struct, structs

from lodemap.domain.arguments import whole_id
from lodemap.domain.tasks import Task, TaskAction
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import TaskSummary, summarise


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


def named_task(tasks: Tasks, name: str) -> Task:
    return tasks.by_id()[whole_id(name, tasks.by_id(), "task", "task list")]


def task_details(tasks: Tasks, task: Task) -> TaskDetails:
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
