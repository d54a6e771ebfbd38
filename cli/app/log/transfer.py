"""Verifies, exports, imports, backs up and recovers the log."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, Annotated

from msgspec import Struct

from lodemap.cli.app.application import Application, lock_home
from lodemap.cli.app.operation import Arg, Filter, Name, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.scrub import PENDING, erasing
from lodemap.domain.errors import InvalidInput, LodemapError, NotFound
from lodemap.domain.log import Head
from lodemap.domain.paths import storable
from lodemap.domain.progress import Reporter
from lodemap.domain.tokens import TokenCreated
from lodemap.ingest.atomic_write import atomic_file
from lodemap.ingest.log import EventLog, Verification, chain, jsonl
from lodemap.ingest.log.backups import Backups
from lodemap.ingest.log.exchange import EventPackage, export_events, merge
from lodemap.ingest.log.opening import database_url, need_driver, refuse_without_database
from lodemap.ingest.log.recovery import Recovery, recover
from lodemap.ingest.log.rotation import back_up_if_due
from lodemap.ingest.settings import read_settings


class ExportAnswer(Struct):
    file: str
    events: int
    bytes: int
    head: Head
    files: bool = True
    """Whether it holds the texts of the projects' files."""
    ok: bool = True
    problems: list[str] = []


class ImportAnswer(Struct):
    events: int
    """Those that were new."""
    held: int
    head: Head
    ok: bool = True
    problems: list[str] = []
    tokens: list[str] = []
    """The holders of the server tokens that were in the export, and not yet in this log."""
    took_tokens: bool = False


_Force = Annotated[bool, Arg("Replace FILE if it exists.")]


@operation(command="log verify", route="GET /log/verify verify", role="admin", over="all")
def verify_log(
    request: Request,
    head: Annotated[
        Filter | None, Arg("A head printed earlier, to catch a tail that was cut off.", "POSITION:HASH")
    ] = None,
) -> Verification:
    """Check that no event of any project was changed, lost or reordered, and that no payload is damaged.

    Examples:
      lodemap log verify
    """
    noted = None
    if head is not None:
        if not (parts := re.fullmatch(r"([1-9][0-9]{0,17}):([0-9a-f]{64})", head.strip().lower())):
            raise InvalidInput(
                f"{head[:100]!r} is not a head.", "Give POSITION:HASH, as `lodemap log verify` printed it."
            )
        noted = Head(int(parts[1]), parts[2])
    return request.app.log.verify(request.reporter, noted)


@operation(command="log export")
def export_log(
    request: Request, file: Annotated[Name, Arg(positional=True, terminal_default="-")], force: _Force = False
) -> ExportAnswer:
    """Write the log as JSON Lines, to FILE or to stdout. A name that ends in .zst is compressed.

    It covers every project, unless --project chooses one.

    Examples:
      lodemap log export memory.jsonl.zst
      lodemap log export --project shop > shop.jsonl
    """
    return export_to(request, file, force=force)


def export_to(request: Request, to: str | Callable[[str], object], *, force: bool = False) -> ExportAnswer:
    """To a file, or to a function that takes text."""
    log, count = request.app.log, 0
    project = request.checkout().project if request.project else None
    request.take_in(settling=False)
    head = log.head()

    def counted() -> Iterator[EventPackage]:
        nonlocal count
        for count, parcel in enumerate(export_events(log, until=head.position, project=project), 1):  # noqa: B007
            request.reporter.progress("Exporting", parcel.row.position, head.position)
            yield parcel

    if not isinstance(to, str):
        size = 0
        for line in jsonl.encode(counted()):
            to(line.decode())
            size += len(line)
        return ExportAnswer("-", count, size, head)
    file = _destination(request, to, force)
    with atomic_file(file) as draft:
        jsonl.write_lines(jsonl.encode(counted()), draft, compressed=file.suffix == ".zst")
    return ExportAnswer(storable(str(file)), count, file.stat().st_size, head)


@operation(command="log import")
def import_log(
    request: Request,
    file: Annotated[Name, Arg(positional=True)],
    tokens: Annotated[bool, Arg("Take its server tokens too, so that they work here.")] = False,
) -> ImportAnswer:
    """Merge an export into this log, all or none. A second run adds nothing. - reads stdin.

    Examples:
      lodemap log import memory.jsonl.zst
    """
    if not (path := request.file(file)).is_file():
        raise NotFound(f"There is no file {path}.", "Name what `lodemap log export` wrote, or - for stdin.")
    with path.open("rb") as stream:
        return import_from(request, stream, file, tokens=tokens)


def import_from(request: Request, stream: IO[bytes], name: str, *, tokens: bool) -> ImportAnswer:
    """A token would let its holder into this home's server, so it must be asked for."""
    app, holders = request.app, list[str]()
    known = [each.made for each in app.tokens.all()]

    def is_wanted(parcel: EventPackage) -> bool:
        if chain.split_topic(parcel.row.topic)[0] != TokenCreated.NAME:
            return True
        made = chain.decode_row(parcel.row).event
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
        merged = merge(app.log, filter(is_wanted, jsonl.decode(jsonl.read_lines(stream, name), name)))
    return ImportAnswer(merged.added, merged.held, app.log.head(), tokens=holders, took_tokens=tokens)


@operation(command="log backup")
def back_up_log(
    request: Request,
    to: Annotated[Name | None, Arg(metavar="[FILE]", positional=True)] = None,
    force: _Force = False,
) -> ExportAnswer:
    """Copy the log to a SQLite FILE, even while others write. Without FILE, take a rotating backup now.

    Examples:
      lodemap log backup
      lodemap log backup ~/backups/lodemap.db --force
    """
    log, home = request.app.log, request.app.home
    request.take_in(settling=False)
    if to is None:
        settings, head = read_settings(home).log, log.head()
        file = Backups(home).take(log, max(settings.backups, 1), files=settings.backup_files)
        return ExportAnswer(
            storable(str(file)), head.position, file.stat().st_size, head, settings.backup_files
        )
    file = _destination(request, to, force)
    with atomic_file(file) as draft:
        log.store.copy_to(draft)
        with EventLog.open(draft) as copy:
            found = copy.verify(request.reporter)
        if not found.ok:
            raise LodemapError(
                f"The log is damaged, so no backup was made: {found.problems[0].message}",
                "Run `lodemap log recover`.",
            )
    return ExportAnswer(storable(str(file)), found.events, file.stat().st_size, found.head)


def recover_log(home: Path, others: Sequence[Path], reporter: Reporter) -> Recovery:
    """It takes no request, because the application cannot open a damaged log."""
    for file in others:
        if not file.is_file():
            raise NotFound(f"There is no file {file}.", "Name what `log backup` or `log export` wrote.")
    lock = lock_home(home, reporter, resident=False)
    try:
        if url := database_url():
            need_driver()
            from lodemap.ingest.log.postgres_recovery import recover_database

            report = recover_database(home, url, others, reporter)
        else:
            refuse_without_database(home)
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
    file = request.file(typed).resolve()
    if file.is_relative_to(request.app.home.resolve()):
        raise InvalidInput(
            f"{file} is in the home folder, where `forget` would miss it.", "Choose another place."
        )
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise InvalidInput(f"Cannot write {file}.", "Name a plain file in a folder that exists.")
    if file.exists() and not force:
        raise InvalidInput(f"{file} already exists.", "Choose another name, or pass --force to replace it.")
    return file
