"""A task is one request to an agent: what was asked, what was done for it, and how it ended."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, Protocol

from msgspec import Struct

from lodemap.domain.events import Event

TaskAction = Literal["read", "modified", "searched", "ran", "tested"]
TaskResult = Literal["completed", "failed", "cancelled", "interrupted"]
Fate = Literal["kept", "committed", "reverted", "rejected"]
"""What became of a change. A rejected one was turned down by the next prompt."""

LONGEST_TITLE = 100
OVERVIEW = "overview"
"""The key of what a session is told first, which names recent tasks."""
THREAD = "thread"
"""Begins the key of a thread, which may quote any of its tasks."""


class TaskStarted(Event, frozen=True):
    """An agent was given a prompt, or a script began a task."""

    NAME = "task.started"
    task: str
    checkout: str
    prompt: str = ""
    """The payload that holds the prompt, if one was seen."""
    session: str = ""
    """`client:id`, or "" for a script's task."""
    order: float = 0
    """Set only if the clock had been put back: the time, in seconds, at which it sorts among tasks."""

    def payloads(self) -> tuple[str, ...]:
        return (self.prompt,) if self.prompt else ()


class TaskActed(Event, frozen=True):
    """Files were read, modified or searched for a task, or a command or tests were run."""

    NAME = "task.acted"
    task: str
    action: TaskAction
    paths: tuple[str, ...] = ()
    detail: str = ""
    """The payload that holds the command or the search pattern."""
    ok: bool | None = None
    """Whether the command succeeded or the tests passed, where that is known."""
    agent: str = ""
    """The subagent that did it."""
    inferred: bool = False
    """No tool named the paths: they changed on disk while one of the task's commands ran."""

    def payloads(self) -> tuple[str, ...]:
        return (self.detail,) if self.detail else ()


class TaskClosed(Event, frozen=True):
    """A task ended. If an agent goes on after that, the last result counts."""

    NAME = "task.closed"
    task: str
    result: TaskResult
    summary: str = ""
    """The payload that holds what is kept of the agent's closing message."""

    def payloads(self) -> tuple[str, ...]:
        return (self.summary,) if self.summary else ()


class ChangesReverted(Event, frozen=True):
    """Files that a task modified were found without its change."""

    NAME = "task.reverted"
    task: str
    paths: tuple[str, ...]


class ContextGiven(Event, frozen=True):
    """A hook put text before an agent."""

    NAME = "context.given"
    session: str
    text: str
    """The payload that holds the very words."""
    task: str = ""
    files: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    """One for each thing that it told, so that the session is not told again."""

    def payloads(self) -> tuple[str, ...]:
        return (self.text,)


class SessionCompacted(Event, frozen=True):
    """A session's conversation was summarised or cleared, so it no longer holds what it was given."""

    NAME = "session.compacted"
    session: str


class HookTried(Event, frozen=True):
    """A trial by `doctor` went through a client's installed hook."""

    NAME = "hook.tried"
    session: str


def title_of(prompt: str) -> str:
    line = " ".join(prompt.strip().partition("\n")[0].split())
    return line if len(line) <= LONGEST_TITLE else line[: LONGEST_TITLE - 1] + "…"


class Task(Struct, array_like=True):
    id: str
    position: int
    started: datetime
    actor: str
    checkout: str
    session: str
    prompt: str
    order: float
    """When it started, in seconds; or later, if the clock had been put back."""
    ended: datetime | None = None
    status: str = "open"
    summary: str = ""
    tests_passed: bool | None = None
    """As of the last run whose result is known."""
    modified: list[str] = []
    read: list[str] = []
    given: list[str] = []
    """The files that its session had been pointed to."""


class TaskStep(Struct, array_like=True):
    time: datetime
    event: TaskActed


class TaskLookup(Protocol):
    """What the write side asks of the tasks that are recorded."""

    def by_id(self) -> Mapping[str, Task]: ...

    def newest_first(self) -> list[Task]: ...

    def steps(self, task: str) -> list[TaskStep]: ...

    def text(self, digest: str) -> str: ...
