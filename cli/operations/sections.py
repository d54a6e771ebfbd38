"""The parts of a context answer beside its files. A feature adds its own kind in `context.draft_answer`."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from lodemap.domain.token_count import count_tokens
from lodemap.projections.tasks.recall import TaskSummary

_NAMED_FILES = 3
_LONGEST_OUTCOME = 160


class Item(Struct, frozen=True):
    key: str
    """Changes when there is something new to tell a session that was told of it."""
    line: str
    value: object
    """Its form in JSON."""


class Section(Struct, frozen=True):
    name: str
    """The answer's field that lists it."""
    heading: str
    share: float
    """The most of the budget that it may take. What it leaves goes to the files."""
    items: Sequence[Item]

    def fitted(self, budget: int) -> "Section":
        """With as many of its first items as its share pays for."""
        kept = self
        while count_tokens(kept.text) + 1 > self.share * budget and kept.items:
            kept = replace(kept, items=kept.items[:-1])
        return kept

    def without(self, keys: Collection[str]) -> "Section":
        return replace(self, items=[item for item in self.items if item.key not in keys])

    @property
    def text(self) -> str:
        lines = [f"  {' '.join(item.line.split())}" for item in self.items]
        return "\n".join([self.heading, *lines]) if lines else ""


def task_section(heading: str, tasks: Sequence[TaskSummary]) -> Section:
    return Section("tasks", heading, 0.3, [Item(f"task:{t.id}:{t.status}", _task_line(t), t) for t in tasks])


def outcome(task: TaskSummary) -> str:
    return task.status + (f", tests {task.tests}" if task.tests else "")


def some_files(paths: Sequence[str], unlisted: int = 0) -> str:
    more = len(paths) + unlisted - _NAMED_FILES
    return ", ".join(paths[:_NAMED_FILES]) + (f" and {more} more" if more > 0 else "")


def _task_line(task: TaskSummary) -> str:
    line = f'{task.time:%Y-%m-%d} "{task.title}" ({outcome(task)})'
    if task.files:
        line += f" modified {some_files(task.files)}"
    if task.summary:
        line += f": {task.summary[:_LONGEST_OUTCOME]}" + "…" * (len(task.summary) > _LONGEST_OUTCOME)
    return line
