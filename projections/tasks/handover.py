"""A thread as another agent needs it: its goal, its attempts with their outcomes, and what is left."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from lodemap.domain.closing import closing_parts
from lodemap.domain.paths import some_files
from lodemap.domain.tasks import Fate
from lodemap.projections.tasks.fates import fates_of
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import TaskSummary, clipped, summarise, task_line
from lodemap.projections.tasks.threads import Thread, threads_of

_LONGEST_GOAL = 400
_MOST_ATTEMPTS = 20
_NAMED_FILES = 10


class TestRun(Struct):
    command: str
    result: Literal["passed", "failed"]
    outdated: bool
    """Files were modified after it."""


class ThreadSummary(Struct, kw_only=True):
    id: str
    goal: str
    unfinished: bool
    started: datetime
    updated: datetime
    clients: list[str]
    tasks: int


class Handover(ThreadSummary, kw_only=True):
    files: dict[str, Fate]
    """Those that it modified, each with what became of the last change."""
    read: list[str]
    last_test: TestRun | None
    left: str
    attempts: list[TaskSummary]
    """The latest tasks that changed files or gave a reason, and the last one. The oldest first."""


def thread_summary(tasks: Tasks, thread: Thread) -> ThreadSummary:
    threads = threads_of(tasks)
    return ThreadSummary(
        id=thread.id,
        goal=clipped(tasks.text(threads.goal(thread).prompt), _LONGEST_GOAL) or "(no prompt on record)",
        unfinished=threads.is_unfinished(thread),
        started=thread.tasks[0].started,
        updated=thread.tasks[-1].ended or thread.tasks[-1].started,
        clients=list(dict.fromkeys(task.actor for task in thread.tasks)),
        tasks=len(thread.tasks),
    )


def hand_over(tasks: Tasks, thread: Thread) -> Handover:
    threads, summary = threads_of(tasks), thread_summary(tasks, thread)
    last = threads.last_work(thread)
    told = [t for t in thread.tasks if t.modified or t is last or closing_parts(tasks.text(t.summary))[1]]
    files: dict[str, Fate] = {}
    for task in told[-_MOST_ATTEMPTS:]:
        fates = fates_of(tasks, task)
        for path, fate in fates.by_path.items():
            # Taking back a later change leaves an earlier one in the file.
            if path not in fates.undoing and (
                path in fates.lasting or files.get(path) not in ("kept", "committed")
            ):
                files[path] = fate
    read = dict.fromkeys(path for task in reversed(thread.tasks) for path in task.read if path not in files)
    return Handover(
        **{name: getattr(summary, name) for name in summary.__struct_fields__},
        files=files,
        read=list(read)[:_NAMED_FILES],
        last_test=_last_test(tasks, thread),
        left=threads.left(thread),
        attempts=[summarise(tasks, task) for task in told[-_MOST_ATTEMPTS:]],
    )


def _last_test(tasks: Tasks, thread: Thread) -> TestRun | None:
    outdated = False
    for task in reversed(thread.tasks):
        for step in reversed(tasks.steps(task.id)) if task.tests_passed is not None else ():
            if step.event.action == "tested" and step.event.ok is not None:
                command = clipped(tasks.text(step.event.detail), 160)
                return TestRun(command, "passed" if step.event.ok else "failed", outdated)
            outdated |= step.event.action == "modified" and not step.event.inferred
        outdated |= bool(task.modified)
    return None


def handover_lines(
    handover: Handover, attempts: int = _MOST_ATTEMPTS, longest: int = _LONGEST_GOAL
) -> list[str]:
    """With this many of its last attempts. No stored text spans lines."""
    state = "unfinished" if handover.unfinished else "nothing known to be left"
    lines = [
        f"Thread {handover.id} ({state}; {', '.join(handover.clients)}; {handover.updated:%Y-%m-%d})",
        f'Goal: "{clipped(handover.goal, longest)}"',
    ]
    files = [f"{path} ({fate})" for path, fate in handover.files.items()]
    if more := files[_NAMED_FILES:]:
        files[_NAMED_FILES:] = [f"and {len(more)} more"]
    if files:
        lines.append(f"Files: {', '.join(files)}")
    elif handover.read:
        lines.append(f"Read, and nothing changed: {some_files(handover.read)}")
    if test := handover.last_test:
        lines.append(f"Last test: `{test.command}` {test.result}" + ", before the last edits" * test.outdated)
    elif files:
        lines.append("Last test: none on record")
    if handover.left:
        lines.append(f"Left to do: {clipped(handover.left, 2 * longest)}")
    if shown := list(enumerate(handover.attempts, 1))[
        len(handover.attempts) - min(attempts, len(handover.attempts)) :
    ]:
        lines.append("Attempts, in order:" if shown[0][0] == 1 else "The last attempts, in order:")
        lines += [f"{number}. {task_line(task, longest // 2)}" for number, task in shown]
    return [" ".join(line.split()) for line in lines]
