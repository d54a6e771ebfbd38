"""After an erasure, removes every other copy of the text from the home. A crash only postpones it."""

import os
import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Protocol

from lodemap.cli.app.readers import Readers
from lodemap.cli.resident.wire import LOG
from lodemap.domain.errors import LodemapError
from lodemap.domain.payloads import Forgotten, PayloadsErased
from lodemap.domain.progress import Reporter
from lodemap.domain.projects import Checkout
from lodemap.ingest.atomic_write import atomic_file
from lodemap.ingest.forget.completion import complete_erasures
from lodemap.ingest.forget.outbox import forgotten_records, outbox_spools
from lodemap.ingest.hooks.spool import DRAFT, HELD, REJECTED, TROUBLE, Spool
from lodemap.ingest.log import EventLog
from lodemap.ingest.log.backups import Backups
from lodemap.ingest.log.recovery import DAMAGED_FOLDER
from lodemap.ingest.projects import Projects
from lodemap.ingest.scan import Scanner
from lodemap.ingest.settings import read_settings
from lodemap.ingest.tasks.intake import Intake
from lodemap.ingest.vault.exports import OWN_FOLDER, exported_folders
from lodemap.ingest.vault.folder import VaultFolder
from lodemap.projections.past import Past
from lodemap.projections.registry import PROJECTIONS
from lodemap.projections.runner import Runner
from lodemap.projections.vault.notes import write_notes
from lodemap.projections.vectors.projection import Vectors

PENDING = "scrub.pending"
"""Holds the log's position before the erasure, from then until its scrub has ended."""


class OpenHome(Protocol):
    """What a scrub needs of the application."""

    home: Path
    log: EventLog
    projects: Projects
    intake: Intake
    scanner: Scanner
    readers: Readers
    erasing: "threading.RLock"

    def runner(self, project: str, reporter: Reporter) -> Runner: ...

    def past(self, project: str) -> Past: ...


@contextmanager
def erasing(app: OpenHome, reporter: Reporter) -> Iterator[None]:
    """Append erasures, or merge another log's events, inside this."""
    with app.erasing:
        note = app.home / PENDING
        is_first = not note.exists()
        position = app.log.head().position
        if is_first:
            with atomic_file(note) as draft:
                draft.write_text(str(position))
        try:
            yield
        except Exception:
            if is_first and app.log.head().position == position:
                note.unlink()
            raise
        try:
            scrub(app, reporter)
        except (LodemapError, OSError) as error:
            raise LodemapError(
                f"The erasure is recorded, but copies of the text remain in the home: {error}",
                f"{getattr(error, 'hint', '')} Lodemap removes them when it next starts.".strip(),
            ) from error


def resume(app: OpenHome, reporter: Reporter) -> None:
    try:
        scrub(app, reporter)
    except (LodemapError, OSError) as error:
        reporter.notice(f"Copies of forgotten text remain in the home: {error}")


def scrub(app: OpenHome, reporter: Reporter) -> None:
    """For the erasures since the pending note's position. Each step can be done again."""
    note, log = app.home / PENDING, app.log
    noted = note.read_bytes()
    since = int(noted) if noted.isdigit() else 0
    complete_erasures(log, since)
    projects: set[str] = set()
    for each in log.read(after=since, names=[PayloadsErased.NAME, Forgotten.NAME]):
        if not isinstance(each.event, PayloadsErased) or each.event.is_forgetting:
            projects.add(each.envelope.project)
        if isinstance(each.event, Forgotten):
            app.intake.abandon(each.event.tasks)
            for file in forgotten_records(app.home, log, each.envelope.project, each.event):
                file.unlink(missing_ok=True)
    if projects:
        _clear_litter(app.home)
        drop_derived(app, projects - {""}, reporter)
        for project in projects - {""}:
            _rewrite_vaults(app, project, reporter)
        log.store.compact()
        _renew_backups(app)
    note.unlink()


def drop_derived(app: OpenHome, projects: Iterable[str], reporter: Reporter) -> None:
    """Projections keep old rows in free pages, so they go whole, and the next query builds them again."""
    listed = {project.id for project in app.projects.list()}
    for project in projects:
        app.readers.stop(project)
        runner = app.runner(project, reporter)
        with runner.rebuilding:
            app.past(project).drop()
            runner.answer(_empty if project in listed else _empty_wholly, first_use=True)
        app.scanner.drop_scan_state(project)


def _empty(runner: Runner) -> None:
    """But for the vectors, which are slow to make and erase their own rows."""
    keeps = runner.label(Vectors) is not None
    if keeps:
        runner.get(Vectors)
    _empty_wholly(runner, Vectors.NAME if keeps else "")


def _empty_wholly(runner: Runner, spared: str = "") -> None:
    for kind in PROJECTIONS:
        if spared != kind.NAME:
            runner.discard(kind, quietly=True)
    for entry in runner.folder.iterdir() if runner.folder.is_dir() else ():
        if entry.name in (spared, f"{spared}.built"):
            continue
        if entry.is_dir():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def _clear_litter(home: Path) -> None:
    """What cannot be searched for the text, and that nothing depends on."""
    spools = [Spool(str(home)), *outbox_spools(home)]
    for spool, ending in product(spools, (REJECTED, HELD, TROUBLE, DRAFT)):
        for file in spool.files(ending):
            with suppress(FileNotFoundError):
                # A hook may be writing a fresh draft just now, and then renames it.
                if ending != DRAFT or _is_abandoned(file):
                    os.unlink(file)
    with suppress(FileNotFoundError):
        os.truncate(home / LOG, 0)
    for folder in (home / DAMAGED_FOLDER, home / "benchmark", home / "projections" / "cypher"):
        if folder.exists():
            shutil.rmtree(folder)


def _is_abandoned(draft: str) -> bool:
    time.sleep(min(2.0, max(0.0, os.stat(draft).st_mtime + 2 - time.time())))
    return os.path.exists(draft)


def _renew_backups(app: OpenHome) -> None:
    backups, settings = Backups(app.home), read_settings(app.home).log
    if settings.backups and backups.are_kept(app.log):
        backups.take(app.log, 1, files=settings.backup_files)
    else:
        backups.clear()


def follow_erasures(app: OpenHome, reporter: Reporter) -> None:
    if app.log.is_local:
        return
    note, since = app.home / "erasures-followed", 0
    with app.erasing:
        with suppress(FileNotFoundError, ValueError):
            position, chain = note.read_text().split()
            since = int(position) if app.log.hash_at(int(position)) == chain else 0
        erasures = list(app.log.read(after=since, names=[PayloadsErased.NAME, Forgotten.NAME]))
        projects = {
            each.envelope.project
            for each in erasures
            if each.envelope.origin != app.log.origin
            and (not isinstance(each.event, PayloadsErased) or each.event.is_forgetting)
        }
        drop_derived(app, projects - {""}, reporter)
        if projects:
            shutil.rmtree(app.home / DAMAGED_FOLDER, ignore_errors=True)
        if erasures:
            with atomic_file(note) as draft:
                draft.write_text(f"{erasures[-1].position} {erasures[-1].hash}")


def _rewrite_vaults(app: OpenHome, project: str, reporter: Reporter) -> None:
    """Take erased text out of every vault that was exported. Edits there wait for the next export."""
    checkouts = [c for each in app.projects.list() if each.id == project for c in each.checkouts]
    for place in filter(Path.is_dir, exported_folders(app.home, project)):
        folder = VaultFolder(place)
        edited = {edit.key for edit in folder.edits()}
        folder.held |= edited
        if checkouts:
            app.runner(project, reporter).answer(
                partial(write_vault, folder, place, checkouts[0]), first_use=True
            )
        else:
            folder.write({})
        for problem in folder.problems:
            reporter.notice(f"In the vault {place}: {problem}")


def write_vault(folder: VaultFolder, place: Path, checkout: Checkout, runner: Runner) -> tuple[int, int, int]:
    notes = write_notes(runner, checkout.id, f"{OWN_FOLDER}/{place.name}", folder.moved)
    return len(notes), *folder.write(notes)
