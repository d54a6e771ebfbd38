"""`lodemap task` and `lodemap history`."""

from collections.abc import Sequence

from lodemap.cli.app.tasks import add_step, close_task, history, list_tasks, show_task, start_task
from lodemap.cli.terminal.declare import wording
from lodemap.domain.paths import some_files
from lodemap.projections.tasks.details import TaskDetails
from lodemap.projections.tasks.recall import TaskSummary, outcome

wording(history)(lambda answer: _listing(answer.tasks) or "No task or commit matches.")
wording(list_tasks)(lambda answer: _listing(answer.tasks) or "No tasks.")
wording(start_task)(lambda task: task.id)
wording(add_step)(lambda task: "")
wording(close_task)(lambda task: _listing([task]))


def _listing(found: Sequence[TaskSummary]) -> str:
    lines = []
    for task in found:
        lines.append(f"{task.id}  {task.time.astimezone():%Y-%m-%d}  {task.title}  ({outcome(task)})")
        if task.files:
            lines.append(
                f"{'':<14}{some_files(task.files)}" + f"  [{some_files(task.affects)}]" * bool(task.affects)
            )
    return "\n".join(line.replace("\n", "\\n") for line in lines)


@wording(show_task)
def _details(task: TaskDetails) -> str:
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
