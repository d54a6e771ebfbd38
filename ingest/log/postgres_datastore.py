"""Connections to PostgreSQL that come back after it restarts, and errors that never show the password."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import psycopg
from eventsourcing.postgres import PostgresDatastore
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row, tuple_row
from psycopg.types.composite import register_composite
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.pool import QueuePool

from lodemap.domain.errors import LodemapError, LogDamaged, LogUnavailable
from lodemap.ingest.log.store import BUSY_SECONDS

MOST_CONNECTIONS = 8
_DEFAULTS = {"connect_timeout": 10, "application_name": "lodemap", "keepalives_idle": 30}


class ConnectionLost(LogUnavailable):
    """A connection that had worked is broken. A new one may work."""


class PooledDatastore(PostgresDatastore):
    """With its own pool: the library's takes no URL, and reports any failure to connect as a time-out."""

    def __init__(self, url: str) -> None:
        settings: dict[str, Any] = (
            _DEFAULTS | _parsed(url) | {"client_encoding": "UTF8", "row_factory": dict_row}
        )
        super().__init__(
            "", "", "", "", "", lock_timeout=BUSY_SECONDS, schema="lodemap", originator_id_type="text"
        )
        self.name = f"{settings.get('dbname', '')} on {settings.get('host', 'this machine')}"
        self.enable_db_functions = True  # The recorder then appends with one statement, not five.
        connect: Any = lambda: _connect(settings)  # noqa: E731
        self._connections = QueuePool(
            connect, MOST_CONNECTIONS, 0, BUSY_SECONDS, use_lifo=True, reset_on_return=None
        )
        self._thread = threading.local()

    @contextmanager
    def joining(self, connection: psycopg.Connection[Any]) -> Iterator[None]:
        """Meanwhile, what this thread asks of the recorder runs in that connection's transaction."""
        self._thread.connection = connection
        try:
            yield
        finally:
            del self._thread.connection

    @contextmanager
    def get_connection(self) -> Iterator[psycopg.Connection[Any]]:
        if joined := getattr(self._thread, "connection", None):
            yield joined
            return
        with self._explained():
            lent = self._connections.connect()
            connection = cast(psycopg.Connection[Any], lent.driver_connection)
            try:
                for info in self.psycopg_type_adapters.values():
                    if not connection.adapters.types.get(info.oid):
                        register_composite(info, connection)
                yield connection
            except psycopg.Error as error:
                if not connection.broken:
                    raise
                self._connections.dispose()  # The idle ones were most likely lost with it.
                raise self._unavailable(ConnectionLost, error) from None
            finally:
                # Closing one that is still in a transaction rolls that back.
                if connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
                    lent.invalidate()
                lent.close()

    def follow_type(self, oid: int | None) -> None:
        """The recorder sends events as a type of its own, which has another id in a restored database."""
        if oid and oid not in (info.oid for info in self.psycopg_type_adapters.values()):
            self.psycopg_type_adapters = {}
            self.register_type_adapters()

    def close(self) -> None:
        if hasattr(self, "_connections"):  # The library also calls this on one that was never set up.
            self._connections.dispose()

    def _unavailable(self, kind: type[LogUnavailable], error: Exception) -> LogUnavailable:
        return kind(
            f"The database {self.name} cannot be used: {_reason(error)}.",
            "Check that PostgreSQL runs, and that LODEMAP_DATABASE_URL names a database and its owner.",
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, PoolTimeout) as error:
            state = getattr(error, "sqlstate", None) or ""
            # Corruption, a broken constraint, or a table or column that is gone.
            if state.startswith(("XX", "23")) or state in ("42P01", "42703", "58P01"):
                raise LogDamaged(
                    f"The log in the database {self.name} is damaged: {_reason(error)}.",
                    "Run `lodemap log recover`, with --from if you have a backup elsewhere.",
                ) from None
            raise self._unavailable(LogUnavailable, error) from None


def _connect(settings: dict[str, Any]) -> psycopg.Connection[Any]:
    """A pooler may run each transaction in another session, which lacks what the last one prepared."""
    connection = psycopg.connect(autocommit=True, **settings)
    try:
        cursor = connection.cursor(row_factory=tuple_row).execute("SELECT pg_backend_pid()")
        # A pooler greets a client with a process id of its own making.
        if cursor.fetchone() != (connection.info.backend_pid,):
            connection.prepare_threshold = None
    except BaseException:
        connection.close()
        raise
    return connection


def _reason(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")


def _parsed(url: str) -> dict[str, Any]:
    try:
        settings: dict[str, Any] = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        settings = {}
    # An unescaped `@` or `/` would leave a part of the password in a field that messages show.
    shown = "".join(settings.get(key, "") for key in ("host", "port", "dbname"))
    if not settings or "@" in shown or settings.get("port", "").strip("0123456789,"):
        raise LodemapError(
            "LODEMAP_DATABASE_URL is not a PostgreSQL address.",
            "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with a password's @ as %40 and / as %2F.",
        )
    return settings
