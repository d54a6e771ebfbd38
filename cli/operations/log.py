"""Work on the log itself: verifying, moving, backing up and recovering it."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO

from msgspec import Struct

from lodemap.cli.application import Application, lock_home
from lodemap.cli.keeping import PENDING
from lodemap.cli.keeping.rotation import back_up_if_due
from lodemap.cli.keeping.scrub import erasing
from lodemap.cli.request import Request
from lodemap.cli.settings import read_settings
from lodemap.domain.errors import InvalidInput, LodemapError, NotFound
from lodemap.domain.log import Head
from lodemap.domain.paths import storable
from lodemap.domain.progress import Reporter
from lodemap.domain.tokens import TokenCreated
from lodemap.ingest.drafts import drafted
from lodemap.ingest.log import EventLog, Verification, chain, lines
from lodemap.ingest.log.backups import Backups
from lodemap.ingest.log.exchange import Parcel, merge, parcels
from lodemap.ingest.log.opening import database_url
from lodemap.ingest.log.recovery import Recovery, recover
from lodemap.ingest.log.sqlite import SQLiteStore

_SERVER_HINT = "Use `pg_dump` and `pg_restore` for it, or `lodemap log export`."


class Written(Struct):
    file: str
    events: int
    bytes: int
    head: Head
    files: bool = True
    """Whether it holds the texts of the projects' files."""
    ok: bool = True
    problems: list[str] = []


class Imported(Struct):
    events: int
    """Those that were new."""
    held: int
    head: Head
    ok: bool = True
    problems: list[str] = []
    tokens: list[str] = []
    """The holders of the server tokens that were in the export, and not yet in this log."""
    took_tokens: bool = False


def verify_log(request: Request, head: str | None = None) -> Verification:
    """Check every event and payload of the home, whatever the project."""
    noted = None
    if head is not None:
        if not (parts := re.fullmatch(r"([1-9][0-9]{0,17}):([0-9a-f]{64})", head.strip().lower())):
            raise InvalidInput(
                f"{head[:100]!r} is not a head.", "Give POSITION:HASH, as `lodemap log verify` printed it."
            )
        noted = Head(int(parts[1]), parts[2])
    return request.app.log.verify(request.reporter, noted)


def export_log(request: Request, to: str | Callable[[str], object], *, force: bool = False) -> Written:
    """To a file, or to a function that takes text. Of the whole home, unless a project is named."""
    log, count = request.app.log, 0
    project = request.checkout().project if request.project else None
    request.take_in(settling=False)
    head = log.head()

    def counted() -> Iterator[Parcel]:
        nonlocal count
        for count, parcel in enumerate(parcels(log, until=head.position, project=project), 1):  # noqa: B007
            request.reporter.progress("Exporting", parcel.row.position, head.position)
            yield parcel

    if not isinstance(to, str):
        size = 0
        for line in lines.encode(counted()):
            to(line.decode())
            size += len(line)
        return Written("-", count, size, head)
    file = _destination(request, to, force)
    with drafted(file) as draft:
        lines.write_lines(lines.encode(counted()), draft, compressed=file.suffix == ".zst")
    return Written(storable(str(file)), count, file.stat().st_size, head)


def import_log(request: Request, stream: IO[bytes], name: str, *, tokens: bool = False) -> Imported:
    """All of it or none. A token would let its holder into this home's server, so it must be asked for."""
    app, holders = request.app, list[str]()
    known = [each.made for each in app.tokens.all()]

    def is_wanted(parcel: Parcel) -> bool:
        if chain.split_topic(parcel.row.topic)[0] != TokenCreated.NAME:
            return True
        made = chain.unseal(parcel.row).event
        if isinstance(made, TokenCreated) and made not in known:
            holders.append(made.holder)
        return tokens

    if stream.read(6) == b"SQLite":
        raise InvalidInput(
            f"{name} is a database, not an export.",
            "To restore a backup, run `lodemap log recover --from FILE`.",
        )
    stream.seek(0)
    with erasing(app, request.reporter):
        merged = merge(app.log, filter(is_wanted, lines.decode(lines.read_lines(stream, name), name)))
    return Imported(merged.added, merged.held, app.log.head(), tokens=holders, took_tokens=tokens)


def back_up(request: Request, to: str | None = None, *, force: bool = False) -> Written:
    """A whole copy of the database in a file; or, without one, the next rotating backup."""
    log, home = request.app.log, request.app.home
    if not isinstance(log.store, SQLiteStore):
        raise InvalidInput("This home's log is in PostgreSQL.", _SERVER_HINT)
    request.take_in(settling=False)
    if to is None:
        settings, head = read_settings(home).log, log.head()
        file = Backups(home).take(log, max(settings.backups, 1), files=settings.backup_files)
        return Written(storable(str(file)), head.position, file.stat().st_size, head, settings.backup_files)
    file = _destination(request, to, force)
    with drafted(file) as draft:
        log.store.copy_to(draft)
        with EventLog.open(draft) as copy:
            found = copy.verify(request.reporter)
        if not found.ok:
            raise LodemapError(
                f"The log is damaged, so no backup was made: {found.problems[0].message}",
                "Run `lodemap log recover`.",
            )
    return Written(storable(str(file)), found.events, file.stat().st_size, found.head)


def recover_log(home: Path, others: Sequence[Path], reporter: Reporter) -> Recovery:
    """It takes no request, because the application cannot open a damaged log."""
    if database_url():
        raise InvalidInput("This home's log is in PostgreSQL.", _SERVER_HINT)
    for file in others:
        if not file.is_file():
            raise NotFound(f"There is no file {file}.", "Name what `log backup` or `log export` wrote.")
    lock = lock_home(home, reporter, resident=False)
    try:
        report = recover(home, others, reporter)
        if report.recovered:
            shutil.rmtree(home / "projections", ignore_errors=True)
            if (home / PENDING).exists():
                (home / PENDING).write_text("0")  # Its position was one in the old chain.
    finally:
        lock.release()
    if report.recovered:
        with closing(Application(home, reporter)) as app:
            if not Path(report.original).exists():
                report.original = ""  # A scrub that was waiting has taken it.
            report.spooled = app.intake.drain()
            report.head = app.log.head()
            report.events = report.head.position
            back_up_if_due(home, app.log, reporter)
    return report


def _destination(request: Request, typed: str, force: bool) -> Path:
    file = (request.folder / Path(typed).expanduser()).resolve()
    if file.is_relative_to(request.app.home.resolve()):
        raise InvalidInput(
            f"{file} is in the home folder, where `forget` would miss it.", "Choose another place."
        )
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise InvalidInput(f"Cannot write {file}.", "Name a plain file in a folder that exists.")
    if file.exists() and not force:
        raise InvalidInput(f"{file} already exists.", "Choose another name, or pass --force to replace it.")
    return file
