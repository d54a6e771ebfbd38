"""Sums a task up with what became of it, and finds the earlier tasks that are like a new one."""

from collections.abc import Collection
from datetime import datetime
from itertools import islice
from typing import Literal

from msgspec import Struct

from lodemap.domain.closing import closing_parts
from lodemap.domain.paths import some_files
from lodemap.domain.tasks import Fate, Task
from lodemap.projections.tasks.fates import fates_of
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.threads import threads_of
from lodemap.projections.tasks.topics import likeness, subject_terms, topic_of

_RECALLED = 5000
_ALIKE = 0.4
_REPEATED = 0.7
_MOST_RELATED = 5
_LONGEST_REJECTION = 300
_CORRECTIONS = 4


class TaskSummary(Struct, kw_only=True):
    id: str
    kind: Literal["task", "commit"] = "task"
    title: str
    status: str
    """open, completed, failed, cancelled or interrupted; committed for a commit."""
    time: datetime
    actor: str
    files: list[str]
    """Those that it modified."""
    tests: Literal["passed", "failed"] | None = None
    summary: str = ""
    affects: list[str] = []
    """The names of its files' concepts."""
    thread: str = ""
    fate: Fate | None = None
    """What became of its changes, if it made any."""
    undone: list[str] = []
    """Those of `files` in which its change was rejected or reverted."""
    took_back: list[str] = []
    """Those in which it only undid an earlier change."""
    rejection: str = ""
    """The user's words."""
    rejected_in: str = ""
    """The task whose prompt they are."""
    still_in_files: bool = False
    """It was rejected, and never taken out."""


class RelatedTask(Struct):
    task: Task
    title: str
    likeness: float
    is_repeat: bool
    """So alike, in so many words, that its files are the answer even if the map finds none."""


def summarise(tasks: Tasks, task: Task) -> TaskSummary:
    fates = fates_of(tasks, task)
    rejecting = fates.rejected_in
    return TaskSummary(
        id=task.id,
        title=tasks.subject(task).title or "(no prompt on record)",
        status=task.status,
        time=task.started,
        actor=task.actor,
        files=list(task.modified),
        tests=None if task.tests_passed is None else "passed" if task.tests_passed else "failed",
        summary=tasks.text(task.summary),
        thread=threads_of(tasks).of(task).id,
        fate=fates.overall,
        undone=fates.undone,
        took_back=sorted(fates.undoing),
        rejection=clipped(tasks.text(rejecting.prompt), _LONGEST_REJECTION) if rejecting else "",
        rejected_in=rejecting.id if rejecting else "",
        still_in_files=fates.remains,
    )


def related_tasks(tasks: Tasks, prompt: str, known: Collection[str] = ()) -> list[RelatedTask]:
    """The most alike first, and of equals the newest; each with the corrections that followed it.

    A task that touched no file has nothing to tell, and neither have the `known` ones.
    """
    asked = topic_of(prompt).terms
    found: list[RelatedTask] = []
    unanswered: dict[str, Task] = {}
    for task in reversed(_recalled(tasks) if asked else []):
        subject = tasks.subject(task)
        # "Yes, do that" carries out what the session asked before and has changed nothing for yet.
        if len(subject.terms) < 2 and (plan := unanswered.get(task.session)):
            subject = tasks.subject(plan)
        elif task.session:
            unanswered[task.session] = task
        if task.modified:
            unanswered.pop(task.session, None)
        elif not task.read or task.status == "open":
            continue
        if (alike := likeness(asked, subject.terms)) >= _ALIKE and task.id not in known:
            is_repeat = alike >= _REPEATED and len(asked) >= 2 and bool(task.modified)
            found.append(RelatedTask(task, subject.title, alike, is_repeat))
    found.reverse()
    found.sort(key=lambda each: -each.likeness - 0.2 * bool(each.task.modified))
    related: dict[str, RelatedTask] = {}
    for each in found[:_MOST_RELATED]:
        for task in (each.task, *_corrections(tasks, each.task)):
            title = each.title if task is each.task else tasks.subject(task).title
            related.setdefault(task.id, RelatedTask(task, title, each.likeness, each.is_repeat))
    return [each for each in related.values() if each.task.id not in known]


def failed_attempts(tasks: Tasks, prompt: str, paths: Collection[str]) -> list[Task]:
    """The last undone change to these files that shares a word with the prompt, and what followed it."""
    asked = subject_terms(prompt)
    near = (task for task in _recalled(tasks) if paths and any(path in task.modified for path in paths))
    for task in islice(near, _MOST_RELATED):
        if any(path in paths for path in fates_of(tasks, task).undone) and asked & (
            tasks.subject(task).terms | subject_terms(tasks.text(task.summary))
        ):
            return [task, *_corrections(tasks, task)]
    return []


def _corrections(tasks: Tasks, task: Task) -> list[Task]:
    """The next changes of its thread, up to the first that lasted. They answer the same request."""
    thread, found = threads_of(tasks).of(task).tasks, []
    fates = fates_of(tasks, task)
    is_settled = fates.lasting and not fates.undone and task.tests_passed is not False
    for later in () if is_settled or not task.modified else thread[thread.index(task) + 1 :]:
        if later.modified:
            found.append(later)
            if fates_of(tasks, later).lasting or len(found) == _CORRECTIONS:
                break
    return found


def load_topics(tasks: Tasks) -> None:
    """Read now the prompts that `related_tasks` will compare."""
    for task in _recalled(tasks):
        tasks.subject(task)
    threads_of(tasks)


def _recalled(tasks: Tasks) -> list[Task]:
    return tasks.newest_first()[:_RECALLED]


def outcome(task: TaskSummary) -> str:
    """Tests that passed say nothing for a change that is gone."""
    if task.fate == "rejected":
        return f'rejected{", but still in the files" * task.still_in_files}; the user said "{task.rejection}"'
    if task.fate == "reverted":
        return "reverted" + ", tests failed" * (task.tests == "failed")
    words = (
        task.status
        + (f", tests {task.tests}" if task.tests else "")
        + ", committed" * (task.fate == "committed")
    )
    if task.undone:
        words += f"; {'rejected' if task.rejection else 'reverted'} in {some_files(task.undone)}"
    return words + f', where the user said "{task.rejection}"' * bool(task.rejection)


def task_line(task: TaskSummary, longest: int) -> str:
    """For an agent. Of a change that is gone, the closing message's reasons and claims are left out."""
    line = f'{task.time:%Y-%m-%d} "{task.title}" ({outcome(task)})'
    if files := [path for path in task.files if path not in task.took_back]:
        line += f" modified {some_files(files)}"
    if task.took_back:
        line += f"{' and' * bool(files)} undid the change to {some_files(task.took_back)}"
    opening, why, _ = closing_parts(task.summary)
    if task.fate in ("rejected", "reverted"):
        return line + f". It had tried: {clipped(opening, longest)}" * bool(opening)
    gist = clipped(opening, longest)
    return line + f": {gist}" * bool(gist) + f" Why: {clipped(why, longest)}" * (why not in gist)


def clipped(text: str, longest: int) -> str:
    """On one line."""
    text = " ".join(text.split())
    return text[:longest] + "…" * (len(text) > longest)
