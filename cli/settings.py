"""`config.toml` in the home folder. A feature adds its table to `Settings`."""

import re
import tomllib
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from lodemap.domain.errors import LodemapError
from lodemap.domain.signals import TypeName
from lodemap.ingest.text import decode

T = TypeVar("T")


class HookSettings(Struct, frozen=True, forbid_unknown_fields=True):
    inject: bool = True
    """False records tasks, and tells the agent nothing."""
    budget: Annotated[int, Meta(ge=100, le=2000)] = 600
    """The most tokens that one prompt is given. Clients cut or divert much more than the highest."""
    exclude: tuple[str, ...] = ()
    """Folders in which hooks neither record nor answer."""


Count = Annotated[int, Meta(ge=1, le=100_000)]
Seconds = Annotated[float, Meta(gt=0, le=3600)]


class ExploreSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Each is described in docs/exploring.md."""

    base_url: str = ""
    model: str = ""
    key_variable: str = "OPENAI_EXPLORER_API_KEY"
    extra: dict[str, Any] = {}
    command: tuple[str, ...] = ()
    turns: Count = 6
    grep_hits: Count = 50
    paths: Count = 100
    read_lines: Count = 200
    citations: Count = 8
    output_tokens: Count = 1000
    call_seconds: Seconds = 60
    seconds: Seconds = 180
    retries: Annotated[int, Meta(ge=0, le=10)] = 2


class SignalSettings(Struct, frozen=True, forbid_unknown_fields=True):
    gate: Literal["hold", "ask", "warn", "block", "off"] = "hold"
    """What becomes of a write to code under a DANGER signal."""
    types: dict[TypeName, Literal["red", "yellow", "green", "blue", "magenta", "cyan", "white"]] = {}
    """Further types, each with its colour."""


class ConceptSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The provider; see docs/concepts.md."""

    base_url: str = ""
    model: str = ""
    key_variable: str = "LODEMAP_CONCEPTS_API_KEY"
    command: tuple[str, ...] = ()
    seconds: Seconds = 180


class LogSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """Each is described in docs/log.md."""

    backups: Annotated[int, Meta(ge=0, le=1000)] = 3
    backup_hours: Annotated[float, Meta(gt=0, le=100_000)] = 24
    backup_files: bool = False
    keep_days: Annotated[float, Meta(ge=0, le=36_500)] = 30


class SyncSettings(Struct, frozen=True, forbid_unknown_fields=True):
    tasks: bool = False
    """Whether `sync` also exchanges tasks, with their prompts."""


_TABLES: dict[str, type[Struct]] = {
    "hooks": HookSettings,
    "signals": SignalSettings,
    "explore": ExploreSettings,
    "concepts": ConceptSettings,
    "log": LogSettings,
    "sync": SyncSettings,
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
