"""Which checkout answers a caller who has no folder on this machine."""

import os

from lodemap.domain.errors import NotFound
from lodemap.domain.projects import Checkout, Project
from lodemap.ingest.projects import Projects
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables


def served_checkout(
    projects: Projects, project: Project, runner: Runner, wanted: str | None = None
) -> Checkout:
    """The oldest on this machine; else the last that any home scanned into the log; else an empty one."""
    for checkout in project.checkouts:
        if wanted in (None, checkout.id) and os.path.isdir(checkout.root):
            # Another repository may have taken the folder, and the caller has no role in that.
            found = projects.locate(checkout.root)
            if found.project == project.id:
                return found
    scanned = runner.answer(lambda _: runner.get(Tables).checkouts(), first_use=True)
    if wanted is not None and wanted not in scanned:
        raise NotFound(f"{project.name} has no checkout {wanted[:40]}.", "Leave it out for the usual one.")
    chosen = wanted or max(scanned, key=lambda each: scanned[each].revision, default="")
    return Checkout(chosen, project.id, project.name, runner.folder / "no-folder", on_disk=False)
