"""The files that similar tasks lead to, and how much likelier that makes each."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from importlib.resources import files as package_files
from typing import Literal

import msgspec
from msgspec import Struct

from lodemap.domain.commits import Commit
from lodemap.projections.ranking.files import Lead
from lodemap.projections.tasks.fates import fates_of
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import RelatedTask
from lodemap.projections.tasks.threads import threads_of

_FOCUSED_FILES = 5


class PastUse(Struct, frozen=True):
    """A similar task modified a file for good, or found it and read it."""

    path: str
    task: str
    verb: Literal["modified", "read"]
    likeness: float
    files: int
    """How many it did that to."""
    is_repeat: bool
    is_sound: bool
    """It was completed, and its tests did not fail."""


class LeadWeights(Struct, frozen=True):
    """Fitted on real transcripts by `tests/benchmarks/fit_memory.py`."""

    modified: float
    read: float
    """These two are log odds, for a task with the same words."""
    repeated: float
    """Added to `modified` if the request is nearly the same."""
    likeness_power: float
    spread_power: float
    unsound: float

    def log_odds(self, use: PastUse) -> float:
        odds = (self.modified + self.repeated * use.is_repeat if use.verb == "modified" else self.read) * (
            1 if use.is_sound else self.unsound
        )
        focus = min(1.0, _FOCUSED_FILES / use.files)
        return float(odds * use.likeness**self.likeness_power * focus**self.spread_power)


@cache
def shipped_weights() -> LeadWeights:
    return msgspec.json.decode((package_files(__package__) / "weights.json").read_bytes(), type=LeadWeights)


def past_uses(
    tasks: Tasks, related: Sequence[RelatedTask], files: Collection[str], commits: Sequence[Commit]
) -> Iterator[PastUse]:
    """Work that was rejected or reverted leads nowhere, and neither does what was read for it."""
    for each in related:
        task, fates = each.task, fates_of(tasks, each.task)
        if task.modified and not fates.lasting:
            continue
        # An agent reads what it is pointed to, which says nothing about whether that was right.
        known = {path for t in threads_of(tasks).session(task.session) for path in t.given}
        found = [path for path in task.read if path not in known and path not in task.modified]
        is_sound = task.status == "completed" and task.tests_passed is not False
        for paths in (fates.lasting, found):
            for path in paths[: 10 * _FOCUSED_FILES]:
                if (path := path if path in files else name_today(path, commits)) in files:
                    verb: Literal["modified", "read"] = "read" if paths is found else "modified"
                    yield PastUse(path, task.id, verb, each.likeness, len(paths), each.is_repeat, is_sound)


def leads_from(
    tasks: Tasks, related: Sequence[RelatedTask], files: Collection[str], commits: Sequence[Commit]
) -> list[Lead]:
    """One lead a file, the strongest first. They do not add up, so repetition cannot drown the map."""
    best: dict[str, Lead] = {}
    for use in past_uses(tasks, related, files, commits):
        log_odds = shipped_weights().log_odds(use)
        if use.path not in best or best[use.path].log_odds < log_odds:
            best[use.path] = Lead(use.path, log_odds, f"{use.verb} by a similar task ({use.task})")
    return sorted(best.values(), key=lambda lead: -lead.log_odds)


def name_today(path: str, commits: Sequence[Commit]) -> str:
    for commit in reversed(commits):
        if commit.renames:
            path = dict(commit.renames).get(path, path)
    return path
