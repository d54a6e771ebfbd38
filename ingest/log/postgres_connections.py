"""Connections to PostgreSQL that come back after it restarts, and errors that never show the password."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.pool import QueuePool

from lodemap.domain.errors import LodemapError, LogDamaged, LogUnavailable

Cursor = psycopg.Cursor[Any]

MOST_CONNECTIONS = 8
WAIT_SECONDS = 60
_DEFAULTS = {"connect_timeout": 10, "application_name": "lodemap", "keepalives_idle": 30}


class Connections:
    def __init__(self, url: str) -> None:
        self._settings: dict[str, Any] = _DEFAULTS | _parsed(url) | {"client_encoding": "UTF8"}
        self.name = f"{self._settings.get('dbname', '')} on {self._settings.get('host', 'this machine')}"
        self._pool = QueuePool(
            self._connect, MOST_CONNECTIONS, 0, WAIT_SECONDS, use_lifo=True, reset_on_return=None
        )

    def _connect(self) -> Any:
        return psycopg.connect(autocommit=True, **self._settings)

    @contextmanager
    def started(self, statement: str, parameters: Sequence[object] | None = None) -> Iterator[Cursor]:
        """A cursor that has run a statement which is safe to repeat: on a lost connection, it is."""
        with self._explained():
            for lost in range(MOST_CONNECTIONS + 1):
                lent = self._pool.connect()
                connection = cast(psycopg.Connection[Any], lent.driver_connection)
                try:
                    try:
                        cursor = connection.execute(statement, parameters, binary=parameters is not None)
                    except psycopg.Error:
                        if connection.broken and lost < MOST_CONNECTIONS:
                            continue
                        raise
                    yield cursor
                    return
                finally:
                    # Closing one that is still in a transaction rolls that back.
                    if connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
                        lent.invalidate()
                    lent.close()

    def select(self, statement: str, *parameters: object) -> list[Any]:
        with self.started(statement, parameters) as cursor:
            return cursor.fetchall()

    def close(self) -> None:
        self._pool.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, PoolTimeout) as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            state = getattr(error, "sqlstate", None) or ""
            # Corruption, a broken constraint, or a table or column that is gone.
            if state.startswith(("XX", "23")) or state in ("42P01", "42703"):
                raise LogDamaged(
                    f"The log in the database {self.name} is damaged: {reason}.", "Restore it from a backup."
                ) from None
            raise LogUnavailable(
                f"The database {self.name} cannot be used: {reason}.",
                "Check that PostgreSQL runs, and that LODEMAP_DATABASE_URL names a database and its owner.",
            ) from None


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
