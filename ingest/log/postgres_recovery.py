"""Recovers a log in PostgreSQL: its readable rows and its backups replace its tables, all or none."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from psycopg.rows import tuple_row

from lodemap.domain.errors import InvalidInput, LodemapError
from lodemap.domain.progress import Reporter
from lodemap.ingest.log.backups import Backups, position_of
from lodemap.ingest.log.opening import home_origin, open_log
from lodemap.ingest.log.postgres import BEGIN, create_tables
from lodemap.ingest.log.postgres_copy import COLUMNS, Connection, copy_in, copy_out
from lodemap.ingest.log.postgres_datastore import PooledDatastore
from lodemap.ingest.log.recovery import (
    LOG_NAME,
    Recovery,
    gather,
    new_damaged_folder,
    rebuild,
    verified_head,
)
from lodemap.ingest.log.salvage import Salvage

_SOURCE = "the database"


def recover_database(home: Path, url: str, others: Sequence[Path], reporter: Reporter) -> Recovery:
    """Other homes' writers wait meanwhile, so nothing that they were told is stored can be lost."""
    backups = Backups(home).files()
    sound = verified_head(lambda: open_log(home), reporter)
    if sound and not others and sound.position >= max(map(position_of, backups), default=0):
        return Recovery(False, sound.position, sound)
    with closing(PooledDatastore(url)) as datastore, datastore.get_connection() as connection:
        connection.execute(f"{BEGIN}; SET LOCAL idle_in_transaction_session_timeout = 0")
        _refuse_foreign_schema(connection, datastore.name)
        origin, kept = home_origin(home), new_damaged_folder(home)
        work = kept / "work"
        work.mkdir()
        try:
            damaged = copy_out(connection, kept / LOG_NAME, origin)
            with closing(Salvage(work / "salvage.db")) as salvage:
                sources = {_SOURCE: kept / LOG_NAME} | {str(file): file for file in (*others, *backups)}
                problems = gather(salvage, sources, reporter) + _leave_out_other_logs(salvage, others)
                report = rebuild(salvage, work / LOG_NAME, origin, problems, reporter)
            report.end_known = not damaged >= {"events", "event_index"}
            for backup in backups:  # Their positions are those of the old chain.
                shutil.copy(backup, kept)
            _replace_tables(datastore, connection, work / LOG_NAME)
        except BaseException as error:
            shutil.rmtree(kept)
            if isinstance(error, sqlite3.Error):
                hint = "Make room on the disk, and run it again."
                raise LodemapError(f"Recovery stopped: {error}.", hint) from error
            raise
        shutil.rmtree(work)
        connection.execute("COMMIT")
    Backups(home).clear()
    report.original = str(kept)
    return report


def _refuse_foreign_schema(connection: Connection, name: str) -> None:
    statement = (
        "SELECT to_regproc('lodemap.refuse') IS NULL AND to_regclass('lodemap.event_index') IS NULL"
        " AND EXISTS (SELECT FROM pg_tables WHERE schemaname = 'lodemap')"
    )
    if connection.cursor(row_factory=tuple_row).execute(statement).fetchone() == (True,):
        raise InvalidInput(
            f"The schema lodemap of the database {name} is not a Lodemap log.", "Use another database."
        )


def _leave_out_other_logs(salvage: Salvage, named: Sequence[Path]) -> list[str]:
    """Any of the homes that share a log may have taken its backup, so the first event tells logs apart."""
    firsts, problems = salvage.first_events(), []
    for name, first in firsts.items():
        if first == next(iter(firsts.values())) or name not in salvage.origins:
            continue
        if Path(name) in named:
            raise InvalidInput(
                f"{name} is a backup of another log than {next(iter(firsts))} holds.",
                "Nothing was changed. Set LODEMAP_DATABASE_URL to an empty database, and restore it there.",
            )
        salvage.drop_events(name)
        problems.append(f"{name} is of another log, and was left out.")
    return problems


def _replace_tables(datastore: PooledDatastore, connection: Connection, file: Path) -> None:
    tables = ", ".join(f"lodemap.{table}" for table in (*COLUMNS, "settings"))
    connection.execute(f"DROP TABLE IF EXISTS {tables}; DROP FUNCTION IF EXISTS lodemap.refuse")
    create_tables(datastore, connection, 0)
    copy_in(connection, file)
    connection.execute(f"ANALYZE {tables}")
