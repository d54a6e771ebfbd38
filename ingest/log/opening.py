"""Opens a home's log: `log.db`, or the PostgreSQL database that the environment names."""

import os
import uuid
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from lodemap.domain.errors import LodemapError
from lodemap.ingest.installation import install_command
from lodemap.ingest.log.event_log import EventLog

DATABASE_VARIABLE = "LODEMAP_DATABASE_URL"


def database_url() -> str:
    return os.environ.get(DATABASE_VARIABLE, "").strip()


def refuse_without_database(home: Path) -> None:
    if (home / "origin").exists() and not (home / "log.db").exists():
        raise LodemapError(
            f"The home {home} keeps its log in PostgreSQL, but {DATABASE_VARIABLE} is not set.",
            "Set it, or set LODEMAP_HOME to another folder.",
        )


def need_driver() -> None:
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        raise LodemapError(
            f"{DATABASE_VARIABLE} is set, but PostgreSQL's driver is not installed.",
            f"Run `{install_command(['lodemap[postgres]'])}`, or unset it to use this home's own log.",
        )


def open_log(home: Path) -> EventLog:
    if not (url := database_url()):
        refuse_without_database(home)
        return EventLog.open(home / "log.db")
    need_driver()
    from lodemap.ingest.log.postgres import PostgresStore

    store = PostgresStore(url, "")
    store.origin = home_origin(home)  # Only now: a mistyped address must not tie the home to a database.
    return EventLog(store, home / "origin")


def home_origin(home: Path) -> str:
    """Read or create this home's id, which tells its checkouts from other homes' in a shared log."""
    file = home / "origin"
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        origin = uuid.uuid4().hex
        draft = file.with_suffix(f".{origin}")
        draft.write_text(origin)
        with suppress(FileExistsError):  # Of two that start together, the first one's holds.
            os.link(draft, file)
        draft.unlink()
    origin = file.read_text("utf-8-sig", "replace").strip()
    if not (origin.isascii() and origin.isalnum()):
        raise LodemapError(
            f"{file} does not hold this home's id.", "Delete it, and add this home's projects again."
        )
    return origin
