"""The tables of `config.toml`, with their defaults and limits."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from lodemap.domain.signals import TypeName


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


class ServerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    readers: Annotated[int, Meta(ge=0, le=64)] | None = None
    """The most processes that answer costly reads side by side. By default one for each core, up to 4."""
