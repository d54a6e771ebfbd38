"""After a task stops: finds the files that its commands changed without naming them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from lodemap.domain.paths import ExcludedPaths, native
from lodemap.domain.projects import Checkout
from lodemap.domain.scans import FilesScanned
from lodemap.domain.tasks import Task, TaskActed, TaskLookup
from lodemap.ingest.log import EventLog

_SWEEPING = 50
"""More files than this is a checkout or a reformatting, which says nothing about any of them."""


def record_side_effects(
    log: EventLog, tasks: TaskLookup, checkout: Checkout, stopped: Collection[str], excluded: ExcludedPaths
) -> None:
    """A scanned file is a task's if it changed while one of its commands ran, and no other task's did."""

    own = [task for key in stopped if (task := tasks.by_id().get(key)) and _command_spans(tasks, task)]
    if not own:
        return
    scanned = {
        entry.path: recorded.position
        for recorded in log.read(
            after=min(task.position for task in own), project=checkout.project, names=[FilesScanned.NAME]
        )
        if isinstance(scan := recorded.event, FilesScanned) and scan.checkout == checkout.id
        for entry in scan.read(log).changed
        if not excluded.covers(entry.path)
    }
    changes = sorted((_changed_at(checkout.root / native(path)), path) for path in scanned)
    times, earliest = [time for time, _ in changes], min(task.started for task in own).timestamp()
    running: dict[str, set[str]] = {}
    claimed_until: dict[str, float] = {}
    for task in tasks.by_id().values():
        ended = task.ended.timestamp() if task.ended else math.inf
        if task.checkout == checkout.id and (ended > earliest or task.id in stopped):
            claimed_until |= {path: max(ended, claimed_until.get(path, 0)) for path in task.modified}
            for start, end in _command_spans(tasks, task):
                for _, path in changes[bisect_left(times, start) : bisect_right(times, end)]:
                    running.setdefault(path, set()).add(task.id)
    found: dict[str, list[str]] = {}
    for path, (key, *others) in sorted(running.items()):
        task = tasks.by_id()[key]
        is_free = not others and claimed_until.get(path, 0) <= task.started.timestamp()
        if is_free and key in stopped and scanned[path] > task.position:
            found.setdefault(key, []).append(path)
    log.append(
        log.envelope(
            checkout.project,
            TaskActed(key, "modified", (*paths,), inferred=True),
            tasks.by_id()[key].actor,
        )
        for key, paths in found.items()
        if len(paths) <= _SWEEPING
    )


def _command_spans(tasks: TaskLookup, task: Task) -> list[tuple[float, float]]:
    """From the step before each command to its end. What Git puts on disk is nobody's edit."""
    steps = tasks.steps(task.id)
    times = [task.started, *(step.time for step in steps)]
    return [
        (start.timestamp(), end.timestamp())
        for step, (start, end) in zip(steps, pairwise(times), strict=True)
        if step.event.action in ("ran", "tested") and not _moves_head(tasks.text(step.event.detail))
    ]


def _moves_head(command: str) -> bool:
    verbs = ("checkout", "switch", "pull", "merge", "rebase", "reset", "stash", "restore")
    return any(f"git {verb}" in command for verb in verbs)


def _changed_at(file: Path) -> float:
    try:
        return file.lstat().st_mtime
    except OSError:
        return 0
