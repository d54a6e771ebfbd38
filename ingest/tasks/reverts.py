"""After a task stops: records the changes of recent tasks that are no longer in the files."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from lodemap.domain.paths import native
from lodemap.domain.projects import Checkout
from lodemap.domain.tasks import ChangesReverted
from lodemap.ingest.log import EventLog


def record_reverts(
    log: EventLog, checkout: Checkout, task: str, seen: Collection[str], unseen: Mapping[str, float]
) -> None:
    """Scans saw the files in `seen` go back. One in `unseen` did if it was written since, and is the same."""
    paths = set(seen)
    for path, since in unseen.items():
        with suppress(OSError):
            paths.update([path] * ((checkout.root / native(path)).stat().st_mtime > since))
    if paths:
        log.record(checkout.project, [ChangesReverted(task, tuple(sorted(paths)))])
