"""Checks of the installation and the home. A feature adds its own to `CHECKS`."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Annotated

from msgspec import Struct

from lodemap.cli.app.doctor.agent_checks import check_agents, check_hooks, check_settings
from lodemap.cli.app.doctor.findings import CheckState, Finding
from lodemap.cli.app.doctor.repair import repair_home
from lodemap.cli.app.operation import Arg, operation
from lodemap.cli.app.request import Request
from lodemap.domain.errors import LodemapError
from lodemap.domain.projects import Project
from lodemap.ingest.extractors.registry import missing_extras, registry
from lodemap.ingest.git import git_program
from lodemap.ingest.installation import install_command
from lodemap.ingest.log.opening import database_url
from lodemap.ingest.reading import Content
from lodemap.ingest.scan.workers import Workers
from lodemap.projections.registry import PROJECTIONS
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables

_LOW_DISK_BYTES = 500 * 1024**2


class CheckResult(Struct):
    name: str
    state: CheckState
    message: str
    hint: str


class DoctorAnswer(Struct):
    ok: bool
    """False if a check failed. Warnings leave it true."""
    checks: list[CheckResult]
    repaired: list[str] = []


@operation(command="doctor", repeatable=True)
def doctor(
    request: Request,
    repair: Annotated[bool, Arg("First mend all that can be rebuilt from the log or the files.")] = False,
) -> DoctorAnswer:
    """Check the installation and the home folder, and say how to mend what is wrong.

    Examples:
      lodemap doctor
      lodemap doctor --repair
    """
    checks: list[CheckResult] = []
    repaired: list[str] = []
    try:
        for done in repair_home(request) if repair else ():
            repaired.append(done)
    except LodemapError as error:
        checks.append(CheckResult("repair", "failed", error.message, error.hint))
    for name, check in CHECKS.items():
        try:
            finding = check(request)
        except LodemapError as error:
            finding = Finding("failed", error.message, error.hint)
            if any(earlier.message == error.message for earlier in checks):
                continue
        except OSError as error:
            finding = Finding("failed", str(error), "Check the free space and permissions there.")
        message = finding.message.encode(errors="replace").decode()  # A path need not be UTF-8.
        checks.append(CheckResult(name, finding.state, message, finding.hint))
    return DoctorAnswer(all(each.state != "failed" for each in checks), checks, repaired)


def _git(_: Request) -> Finding:
    if program := git_program():
        return Finding("ok", program)
    return Finding("warning", "Git is not installed.", "Install it to have history, and clones recognised.")


def _parsers(_: Request) -> Finding:
    with closing(Workers()) as workers:
        (reading,) = workers.read([Content("trial.py", "", b"def trial(): pass\n")])
    if reading.entry.facts and not reading.entry.problem:
        return Finding("ok", "A worker parsed a trial file.")
    reason = reading.entry.problem or "nothing was found in it"
    return Finding("failed", f"A trial file was not parsed: {reason}.", "Reinstall Lodemap.")


def _formats(request: Request) -> Finding:
    if failures := registry().failures:
        return Finding(
            "warning", f"An added format does not load: {failures[0]}", "Upgrade or remove its package."
        )
    if not (missing := missing_extras()):
        return Finding("ok", "Every format's library is installed.")
    for project in _projects_in_question(request):
        runner = request.app.runner(project.id, request.reporter)
        held = runner.answer(partial(_languages, project), first_use=True)
        if needed := [extra for extra, languages in missing.items() if any(held[each] for each in languages)]:
            files = ", ".join(
                f"{held[each]:,} {each}" for extra in needed for each in missing[extra] if held[each]
            )
            return Finding(
                "warning",
                f"{project.name} has files that only an extra can read: {files}.",
                f"After `{install_command(needed)}` the next scan reads them.",
            )
    return Finding("ok", "No mapped file needs an extra that is not installed.")


def _projects_in_question(request: Request) -> Sequence[Project]:
    """The one that was named or lies around this folder, or else all."""
    projects, folder = request.app.projects.list(), request.folder.resolve()
    if request.project:
        named = request.checkout().project
        return [each for each in projects if each.id == named]
    return [p for p in projects if any(folder.is_relative_to(c.root) for c in p.checkouts)] or projects


def _languages(project: Project, runner: Runner) -> Counter[str]:
    """How many files of each language it had when it was last scanned."""
    files = [runner.get(Tables).files(checkout.id) for checkout in project.checkouts]
    return Counter({path: entry.language for each in files for path, entry in each.items()}.values())


def _home(request: Request) -> Finding:
    home = request.app.home
    free = shutil.disk_usage(home).free
    if free < _LOW_DISK_BYTES:
        return Finding("warning", f"{home} has only {free // 1024**2} MB free.", "Make room on its disk.")
    if os.name == "posix" and home.stat().st_mode & 0o077:
        return Finding("warning", f"Other users may enter {home}.", "Restrict it with `chmod 700`.")
    return Finding("ok", f"{home}, with {free / 1024**3:,.1f} GB free.")


def _log(request: Request) -> Finding:
    verification = request.app.log.verify(request.reporter)
    if verification.ok:
        return Finding("ok", f"Its {verification.events:,} events are intact.")
    return Finding("failed", verification.problems[0].message, "`lodemap log verify` tells more.")


def _projects(request: Request) -> Finding:
    projects = request.app.projects.list()
    expected = [p for p in projects if p.checkouts or not database_url()]  # A server needs no folders.
    if lost := [p.name for p in expected if not any(os.path.isdir(c.root) for c in p.checkouts)]:
        return Finding(
            "warning",
            f"No folder is left of {', '.join(lost)}.",
            "`lodemap project add PATH` finds a moved one again; `lodemap project remove NAME` drops it.",
        )
    return Finding("ok", f"{len(projects):,} registered.")


def _projections(request: Request) -> Finding:
    for project in request.app.projects.list():
        runner = request.app.runner(project.id, request.reporter)
        for kind in PROJECTIONS:
            if (label := runner.label(kind)) and label.set_aside:
                return Finding(
                    "warning",
                    f"{project.name}'s {kind.NAME} projection is incomplete: {label.set_aside[0].reason}",
                    "Run `lodemap doctor --repair`.",
                )
    return Finding("ok", "None has set an event aside.")


CHECKS: dict[str, Callable[[Request], Finding]] = {
    "git": _git,
    "parsers": _parsers,
    "formats": _formats,
    "home": _home,
    "log": _log,
    "projects": _projects,
    "projections": _projections,
    "settings": check_settings,
    "hooks": check_hooks,
    "agents": check_agents,
}
