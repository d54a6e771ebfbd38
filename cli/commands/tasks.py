"""`lodemap task` and `lodemap history`."""

from collections.abc import Sequence
from typing import get_args

import click

from lodemap.cli.arguments import LONGEST_TASK
from lodemap.cli.call import Call, as_of_option, with_call
from lodemap.cli.commands.family import Family
from lodemap.cli.operations import tasks
from lodemap.cli.operations.sections import outcome, some_files
from lodemap.domain.tasks import TaskAction, TaskResult
from lodemap.projections.tasks.recall import TaskSummary

_limit_option = click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="The most to list."
)


@click.command("history")
@click.argument("text", nargs=-1, metavar="[TARGET|TEXT]")
@_limit_option
@as_of_option
@with_call
def history_command(call: Call, text: tuple[str, ...], limit: int) -> None:
    """Show the tasks and commits that changed a file, a folder or a symbol's file, or that match words.

    \b
    Examples:
      lodemap history
      lodemap history src/cart.py
      lodemap history Cart.total
      lodemap history "session expiry"
    """
    answer = tasks.history(call.request, " ".join(text), limit)
    call.show(answer, lambda _: _listing(answer.tasks) or "No task or commit matches.")


@click.group("task", cls=Family)
def task_command() -> None:
    """Record tasks from a script, and look at any task. Hooks record an agent's by themselves."""


@task_command.command("start")
@click.argument("text", nargs=-1, required=True, metavar="TEXT|-")
@with_call
def start_command(call: Call, text: tuple[str, ...]) -> None:
    """Open a task, and print its id.

    \b
    Examples:
      id=$(lodemap task start "raise the session limit")
      lodemap task event $id modified src/sessions.py
      lodemap task event $id tested --detail pytest --ok
      lodemap task close $id --summary "Two hours now."
    """
    prompt = call.terminal.stdin.read(LONGEST_TASK + 1) if text == ("-",) else " ".join(text)
    call.show(tasks.start_task(call.request, prompt), lambda task: task.id)


@task_command.command("event")
@click.argument("task", metavar="ID")
@click.argument("action", type=click.Choice(get_args(TaskAction)))
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--detail", default="", help="The command or the search pattern.")
@click.option("--ok/--failed", default=None, help="How the command or the tests came out.")
@with_call
def event_command(
    call: Call, task: str, action: TaskAction, paths: tuple[str, ...], detail: str, ok: bool | None
) -> None:
    """Record one step of a task.

    \b
    Examples:
      lodemap task event 3f9a1c modified src/sessions.py
      lodemap task event 3f9a1c tested --detail pytest --failed
    """
    call.show(tasks.add_step(call.request, task, action, paths, detail, ok), lambda _: "")


@task_command.command("close")
@click.argument("task", metavar="ID")
@click.option(
    "--status",
    type=click.Choice(get_args(TaskResult)),
    default="completed",
    show_default=True,
    help="The result.",
)
@click.option("--summary", default="", help="What came of it, for whoever meets a similar task.")
@with_call
def close_command(call: Call, task: str, status: TaskResult, summary: str) -> None:
    """Close a task with its result. Closing it again corrects the result.

    \b
    Examples:
      lodemap task close 3f9a1c --summary "Two hours now."
      lodemap task close 3f9a1c --status failed
    """
    call.show(tasks.close_task(call.request, task, status, summary), lambda closed: _listing([closed]))


@task_command.command("list")
@click.option(
    "--status", type=click.Choice(["open", *get_args(TaskResult)]), help="Only those in this state."
)
@_limit_option
@as_of_option
@with_call
def list_command(call: Call, status: str | None, limit: int) -> None:
    """List the project's tasks, the newest first.

    \b
    Examples:
      lodemap task list
      lodemap task list --status failed --limit 5
    """
    call.show(
        tasks.list_tasks(call.request, status, limit), lambda found: _listing(found.tasks) or "No tasks."
    )


@task_command.command("show")
@click.argument("task", metavar="ID")
@as_of_option
@with_call
def show_command(call: Call, task: str) -> None:
    """Show a task's prompt, the files that it was given, and every step. The start of an id will do.

    \b
    Examples:
      lodemap task show 3f9a1c
    """
    call.show(tasks.show_task(call.request, task), _story)


def _listing(found: Sequence[TaskSummary]) -> str:
    lines = []
    for task in found:
        lines.append(f"{task.id}  {task.time.astimezone():%Y-%m-%d}  {task.title}  ({outcome(task)})")
        if task.files:
            lines.append(
                f"{'':<14}{some_files(task.files)}" + f"  [{some_files(task.affects)}]" * bool(task.affects)
            )
    return "\n".join(line.replace("\n", "\\n") for line in lines)


def _story(task: tasks.TaskDetails) -> str:
    rows = [
        ("Task", f"{task.id} ({outcome(task)})"),
        ("Started", f"{task.time.astimezone():%Y-%m-%d %H:%M} by {task.actor}"),
        ("Prompt", task.prompt or task.title),
        ("Affects", ", ".join(task.affects)),
        ("Given", ", ".join(task.given)),
    ]
    for step in task.steps:
        notes = [
            "" if step.ok is None else "ok" if step.ok else "failed",
            step.agent and f"subagent {step.agent}",
            "inferred" * step.inferred,
        ]
        noted = f"({', '.join(filter(None, notes))})" if any(notes) else ""
        words = filter(None, [step.action, step.detail, ", ".join(step.paths), noted])
        rows.append((f"{step.time.astimezone():%H:%M:%S}", " ".join(words)))
    rows.append(("Summary", task.summary))
    return "\n".join(f"{title:<9} {text}".replace("\n", "\n" + " " * 10) for title, text in rows if text)
