"""Reads `config.toml` in the home folder. A new table goes in `_TABLES` and `Settings`."""

import re
import tomllib
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from lodemap.domain.errors import LodemapError
from lodemap.domain.settings import (
    ConceptSettings,
    ExploreSettings,
    HookSettings,
    LogSettings,
    ServerSettings,
    SignalSettings,
    SyncSettings,
)
from lodemap.ingest.text import decode

T = TypeVar("T")


_TABLES: dict[str, type[Struct]] = {
    "hooks": HookSettings,
    "signals": SignalSettings,
    "explore": ExploreSettings,
    "concepts": ConceptSettings,
    "log": LogSettings,
    "sync": SyncSettings,
    "server": ServerSettings,
}
_KNOWN = [f"{table}.{name}" for table, kind in _TABLES.items() for name in kind.__struct_fields__]
_HEADER = re.compile(r"^(?=[ \t]*\[[ \t]*[A-Za-z])", re.M)


class SettingsInvalid(LodemapError):
    """A table of `config.toml` cannot be read."""


class Settings:
    """A mistake in one table is raised only by a use of that table."""

    def __init__(self, file: Path, text: str) -> None:
        self._file = file
        self._values: dict[str, Any] = {}
        self._mistakes: dict[str, str] = {}
        try:
            self._values = tomllib.loads(text)
        except ValueError as error:
            self._read_apart(text, str(error))
        for name in sorted(self._values.keys() - _TABLES.keys()):
            self._blame(name, f"`{name}` is not one of the tables")

    @cached_property
    def server(self) -> ServerSettings:
        return self._table("server", ServerSettings)

    @cached_property
    def hooks(self) -> HookSettings:
        return self._table("hooks", HookSettings)

    @cached_property
    def signals(self) -> SignalSettings:
        return self._table("signals", SignalSettings)

    @cached_property
    def explore(self) -> ExploreSettings:
        return self._table("explore", ExploreSettings)

    @cached_property
    def concepts(self) -> ConceptSettings:
        return self._table("concepts", ConceptSettings)

    @cached_property
    def log(self) -> LogSettings:
        return self._table("log", LogSettings)

    @cached_property
    def sync(self) -> SyncSettings:
        return self._table("sync", SyncSettings)

    def check(self) -> None:
        """Raise the first mistake anywhere in the file."""
        for name in self._mistakes:
            raise self._error(self._mistakes[name])
        for name, kind in _TABLES.items():
            self._table(name, kind)

    def _table(self, name: str, kind: type[T]) -> T:
        if name in self._mistakes:
            raise self._error(self._mistakes[name])
        try:
            return msgspec.convert(self._values.get(name, {}), kind)
        except msgspec.ValidationError as error:
            reason = str(error).replace("$", name)
            raise self._error(reason if "$" in str(error) else f"{reason} in [{name}]") from error

    def _read_apart(self, text: str, reason: str) -> None:
        """Read each table alone, in place, so that an error still has the right line number."""
        above, tables = 0, dict[str, str]()
        for part in _HEADER.split(text):
            name = next(iter(re.findall(r"^[\s\[]*(\w+)", re.sub(r"#.*", "", part))), "")
            before = tables.get(name, "")
            tables[name] = before + "\n" * (above - before.count("\n")) + part
            above += part.count("\n")
        for name, part in tables.items():
            try:
                self._values |= tomllib.loads(part)
            except ValueError as error:
                self._blame(name, str(error))
        self._mistakes.setdefault("", reason)

    def _blame(self, name: str, reason: str) -> None:
        """A misspelt table, or a setting outside its table, counts against the table that was meant."""
        meant = [each.partition(".")[0] for each in _KNOWN if each.endswith(f".{name}")]
        for table in meant or get_close_matches(name.lower(), _TABLES, 1) or [""]:
            self._mistakes.setdefault(table, reason)

    def _error(self, reason: str) -> SettingsInvalid:
        return SettingsInvalid(
            f"Cannot read {self._file}: {reason}.",
            f"Mend it or delete it. The settings are {', '.join(_KNOWN)}.",
        )


def read_settings(home: Path) -> Settings:
    """Read on each use, so that an edit needs no restart."""
    file = home / "config.toml"
    try:
        return Settings(file, decode(file.read_bytes()))
    except FileNotFoundError:
        return Settings(file, "")
