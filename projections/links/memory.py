"""What resolving keeps in memory: a checkout's files with what they offer, and files' decoded facts."""

from collections import defaultdict
from collections.abc import Iterable
from sys import intern

from msgspec.structs import replace

from lodemap.domain.facts import FileFacts, decode_facts
from lodemap.domain.files import FileEntry
from lodemap.projections.links.index import LinkIndex, MappedFile
from lodemap.projections.links.interface import Interface, describe
from lodemap.projections.links.resolver import offers
from lodemap.projections.projection import Sources

KEPT_INTERFACES = 400


class FactsCache:
    """Reads each payload of facts once, until `trim`."""

    def __init__(self, sources: Sources) -> None:
        self.payloads: dict[str, bytes | None] = {}
        self._sources = sources
        self._interfaces: dict[str, Interface] = {}

    def payload(self, digest: str) -> bytes | None:
        if digest not in self.payloads:
            self.payloads[digest] = self._sources.payload(digest) if digest else None
        return self.payloads[digest]

    def facts(self, digest: str) -> FileFacts:
        return decode_facts(self.payload(digest))

    def interface(self, digest: str) -> Interface:
        # Put back at the end, so that the least recently used are the ones dropped.
        interface = self._interfaces.pop(digest, None) or describe(self.facts(digest))
        self._interfaces[digest] = interface
        return interface

    def mapped(self, entry: FileEntry) -> MappedFile:
        file = MappedFile(entry.path, entry.role, entry.language, entry.facts, blob=entry.blob)
        return replace(file, offers=offers(file, self.interface(entry.facts)))

    def trim(self) -> None:
        self.payloads.clear()
        self._interfaces = dict(list(self._interfaces.items())[-KEPT_INTERFACES:])


class MappedFiles:
    """One state of a checkout."""

    def __init__(self, files: Iterable[MappedFile]) -> None:
        self.by_path: dict[str, MappedFile] = {}
        self._offers: dict[str, list[str]] = defaultdict(list)
        for file in files:
            self.replace(None, file)

    def replace(self, old: MappedFile | None, new: MappedFile | None) -> None:
        if old:
            del self.by_path[old.path]
            for key in old.offers:
                self._offers[key].remove(old.path)
        if new:
            path, language, facts, blob = map(intern, (new.path, new.language, new.facts, new.blob))
            new = MappedFile(path, new.role, language, facts, tuple(map(intern, new.offers)), blob)
            self.by_path[new.path] = new
            for key in new.offers:
                self._offers[key].append(new.path)

    def index(self, facts: FactsCache) -> LinkIndex:
        return LinkIndex(self.by_path, self._offers, facts.interface)
