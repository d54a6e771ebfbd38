"""What resolving keeps in memory: a checkout's files with what they offer, and files' decoded facts."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping
from sys import intern

from msgspec.structs import replace

from lodemap.domain.facts import FileFacts, decode_facts
from lodemap.domain.files import FileEntry
from lodemap.projections.links.index import LinkIndex, MappedFile, changed_marks, offered_mark
from lodemap.projections.links.interface import Interface, describe
from lodemap.projections.links.resolver import offers
from lodemap.projections.projection import Sources

KEPT_INTERFACES = 400
_MOST_HELD = 8000
"""Of payloads and of interfaces, in the middle of a large build. All of them could take gigabytes."""


class FactsCache:
    """Holds what was read until `trim`. `given` has payloads that the log may lack."""

    def __init__(self, sources: Sources, given: Mapping[str, bytes] | None = None) -> None:
        self._sources = sources
        self._given = given or {}
        self._payloads: dict[str, bytes | None] = {}
        self._interfaces: OrderedDict[str, Interface] = OrderedDict()

    def payload(self, digest: str) -> bytes | None:
        if digest not in self._payloads:
            if len(self._payloads) >= _MOST_HELD:
                self._payloads.clear()
            self._payloads[digest] = self._given.get(digest) or (
                self._sources.payload(digest) if digest else None
            )
        return self._payloads[digest]

    def facts(self, digest: str) -> FileFacts:
        return decode_facts(self.payload(digest))

    def interface(self, digest: str) -> Interface:
        if interface := self._interfaces.get(digest):
            self._interfaces.move_to_end(digest)
        else:
            interface = self._interfaces[digest] = describe(self.facts(digest))
            self._keep(_MOST_HELD)
        return interface

    def mapped(self, entry: FileEntry) -> MappedFile:
        file = MappedFile(entry.path, entry.role, entry.language, entry.facts, blob=entry.blob)
        return replace(file, offers=offers(file, self.interface(entry.facts)))

    def trim(self) -> None:
        self._payloads.clear()
        self._keep(KEPT_INTERFACES)

    def _keep(self, interfaces: int) -> None:
        while len(self._interfaces) > interfaces:
            self._interfaces.popitem(last=False)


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

    def change(self, old: MappedFile | None, new: MappedFile | None, facts: FactsCache) -> list[int]:
        """Replace a file, and return the marks of the questions that are now answered differently."""
        keys = set(old.offers if old else ()).symmetric_difference(new.offers if new else ())
        offered = {key for key in keys if self._offers.get(key)}
        self.replace(old, new)
        offered ^= {key for key in keys if self._offers.get(key)}
        return [*changed_marks(old, new, facts.interface), *map(offered_mark, offered)]

    def index(self, facts: FactsCache) -> LinkIndex:
        return LinkIndex(self.by_path, self._offers, facts.interface)
