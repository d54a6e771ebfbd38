"""Mends all that can be made again: from the files on disk, and from the log."""

import os
from collections.abc import Iterator

from lodemap.cli.app.request import Request
from lodemap.domain.projects import Project
from lodemap.projections.rebuilding import compare, rebuild
from lodemap.projections.registry import PROJECTIONS


def repair_home(request: Request) -> Iterator[str]:
    """Says each thing that it mended."""
    app = request.app
    if os.name == "posix" and app.home.stat().st_mode & 0o077:
        app.home.chmod(0o700)
        yield f"Closed {app.home} to other users."
    yield from _restore_payloads(request)
    for project in app.projects.list():
        yield from _mend_projections(request, project)


def _restore_payloads(request: Request) -> Iterator[str]:
    def damaged() -> set[str]:
        return {each.payload for each in request.app.log.verify(request.reporter).problems if each.payload}

    if before := damaged():
        for project in request.app.projects.list():
            for checkout in project.checkouts:
                if os.path.isdir(checkout.root):
                    request.app.scan(checkout, request.reporter, full=True)
        if before - damaged():
            yield "Restored damaged payloads from the files on disk."


def _mend_projections(request: Request, project: Project) -> Iterator[str]:
    runner = request.app.runner(project.id, request.reporter)
    request.app.past(project.id).drop()
    built = [kind for kind in PROJECTIONS if (runner.folder / kind.NAME).exists()]
    comparisons = compare(runner, built)
    incomplete = [kind for kind in built if (label := runner.label(kind)) and label.set_aside]
    if faulty := [kind for kind in built if comparisons[kind.NAME].differing or kind in incomplete]:
        rebuild(runner, faulty)
        yield f"Rebuilt {project.name}'s projections: {', '.join(kind.NAME for kind in faulty)}."
