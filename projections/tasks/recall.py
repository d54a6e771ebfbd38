"""Finds the earlier tasks that are like a new one, and the files that they lead to."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from lodemap.domain.commits import Commit
from lodemap.domain.tasks import Task
from lodemap.projections.ranking.files import Lead
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.topics import likeness, topic_of

_RECALLED = 5000
_ALIKE = 0.4
_REPEATED = 0.7
_MOST_RELATED = 5
# For an exact repeat: its modified files become 400 times likelier, and those it found and read 3 times.
_MODIFIED_LOG_ODDS = 6.0
_READ_LOG_ODDS = 1.1
_FOCUSED_FILES = 5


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


class RelatedTask(Struct):
    task: Task
    title: str
    likeness: float
    is_repeat: bool
    """So alike, in so many words, that its files are the answer even if the map finds none."""


def summarise(tasks: Tasks, task: Task) -> TaskSummary:
    return TaskSummary(
        id=task.id,
        title=tasks.subject(task).title or "(no prompt on record)",
        status=task.status,
        time=task.started,
        actor=task.actor,
        files=list(task.modified),
        tests=None if task.tests_passed is None else "passed" if task.tests_passed else "failed",
        summary=tasks.text(task.summary),
    )


def related_tasks(tasks: Tasks, prompt: str) -> list[RelatedTask]:
    """The most alike first, and of equals the newest. A task that touched no file has nothing to tell."""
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
        if (alike := likeness(asked, subject.terms)) >= _ALIKE:
            is_repeat = alike >= _REPEATED and len(asked) >= 2 and bool(task.modified)
            found.append(RelatedTask(task, subject.title, alike, is_repeat))
    found.reverse()
    return sorted(found, key=lambda each: -each.likeness - 0.2 * bool(each.task.modified))[:_MOST_RELATED]


def load_topics(tasks: Tasks) -> None:
    """Read now the prompts that `related_tasks` will compare."""
    for task in _recalled(tasks):
        tasks.subject(task)


def _recalled(tasks: Tasks) -> list[Task]:
    return tasks.newest_first()[:_RECALLED]


def leads_from(
    tasks: Tasks, related: Sequence[RelatedTask], files: Collection[str], commits: Sequence[Commit]
) -> list[Lead]:
    """One lead a file, the strongest first. They do not add up, so repetition cannot drown the map."""
    best: dict[str, Lead] = {}
    for each in related:
        task = each.task
        trust = each.likeness**2 * (
            1 if task.status == "completed" and task.tests_passed is not False else 0.6
        )
        # An agent reads what it is pointed to, which says nothing about whether that was right.
        pointed = {path for t in tasks.by_id().values() if t.session == task.session for path in t.given}
        found = [path for path in task.read if path not in pointed]
        for verb, paths, odds in (
            ("modified", task.modified, _MODIFIED_LOG_ODDS),
            ("read", found, _READ_LOG_ODDS),
        ):
            log_odds = odds * trust * min(1.0, _FOCUSED_FILES / max(1, len(paths))) ** 0.5
            for path in paths[: 10 * _FOCUSED_FILES]:
                path = path if path in files else name_today(path, commits)
                if path in files and (path not in best or best[path].log_odds < log_odds):
                    best[path] = Lead(path, log_odds, f"{verb} by a similar task ({task.id})")
    return sorted(best.values(), key=lambda lead: -lead.log_odds)


def name_today(path: str, commits: Sequence[Commit]) -> str:
    for commit in reversed(commits):
        if commit.renames:
            path = dict(commit.renames).get(path, path)
    return path


def outcome(task: TaskSummary) -> str:
    return task.status + (f", tests {task.tests}" if task.tests else "")
