"""The links that a compiler's SCIP index gives, each file's tied to the contents that were indexed."""

import msgspec
from msgspec import Struct

from lodemap.domain.events import Event
from lodemap.domain.log import Payloads


class CompiledLink(Struct, frozen=True, array_like=True, gc=False):
    """From a symbol of the indexed file to a symbol of `path`. A symbol of "" is the file."""

    source: str
    kind: str
    path: str
    symbol: str
    line: int


class ResolvedName(Struct, frozen=True, array_like=True, gc=False):
    """A name of which the compiler resolved every call within one symbol."""

    source: str
    name: str
    lines: tuple[int, ...]


class CompiledFile(Struct, frozen=True, array_like=True):
    path: str
    blob: str
    """Git's id for the contents that were indexed."""
    links: tuple[CompiledLink, ...]
    resolved: tuple[ResolvedName, ...]


class ScipImported(Event, frozen=True):
    """A SCIP index was taken in. It replaces what earlier ones said of the same files."""

    NAME = "scip.imported"
    checkout: str
    files: str
    """The payload that holds the list of `CompiledFile`."""

    def payloads(self) -> tuple[str, ...]:
        return (self.files,)

    def read(self, log: Payloads) -> list[CompiledFile]:
        payload = log.payload(self.files)
        return msgspec.msgpack.decode(payload, type=list[CompiledFile]) if payload else []


class ScipReport(Struct, frozen=True):
    indexer: str
    files: int
    """How many of the index's files were taken."""
    links: int
    changed: list[str]
    """The files left out because the index does not fit their contents."""
    unknown: list[str]
    """The files left out because the map does not have their code."""
