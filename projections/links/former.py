"""A checkout's routes and links as they were before a diff, worked out from the files' former facts."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from lodemap.domain.files import FileEntry
from lodemap.projections.links.edges import Link
from lodemap.projections.links.index import key_mark
from lodemap.projections.links.memory import FactsCache, MappedFiles
from lodemap.projections.links.projection import Links
from lodemap.projections.links.resolver import Resolver
from lodemap.projections.links.routes.table import BY_FILE, RouteTable


class FormerLinks:
    """As when some files had these entries and facts, and those in `added` were not there."""

    def __init__(
        self,
        links: Links,
        checkout: str,
        formers: Sequence[tuple[FileEntry, bytes]],
        added: Collection[str] = (),
    ) -> None:
        self._links, self._checkout = links, checkout
        self._files = links.files(checkout)
        self._facts = FactsCache(links.sources, {entry.facts: facts for entry, facts in formers})
        self._restored = {entry.path for entry, _ in formers}
        changes = [(self._files.get(entry.path), self._facts.mapped(entry)) for entry, _ in formers]
        former = MappedFiles(self._files.values())
        self._marks: set[int] = set()
        for old, new in (*((self._files[path], None) for path in self._files.keys() & added), *changes):
            self._marks.update(former.change(old, new, self._facts))
        self._resolver = Resolver(former.index(self._facts))
        now = links.routes(checkout)
        self.routes = now if self._marks.isdisjoint(now.consulted) else self._resolver.route_table()

    def lost(self) -> list[tuple[str, Link]]:
        """The links to files and symbols that are gone, each with the file that it starts in."""
        links, checkout = self._links, self._checkout
        rerouted = set(self.routes.routes).difference(links.routes(checkout).routes)
        marks = self._marks | {key_mark(key) for each in rerouted for key in each.index_keys()}
        gone = {(each.path, each.symbol) for each in rerouted}
        gone -= {(each.path, each.symbol) for each in links.routes(checkout).routes}
        added = {(path, each.name) for path, found in links.added_symbols(checkout).items() for each in found}
        paths = sorted(links.consulting(checkout, marks))
        # The lines of the former routes are not those of the files as they are now.
        requested = RouteTable(tuple(replace(each, number=BY_FILE) for each in self.routes.routes))
        compiled = links.compiled(checkout, paths)
        return [
            (path, link)
            for path in paths
            for link in self._resolver.resolve(
                self._files[path], self._facts.facts(self._files[path].facts), requested, compiled.get(path)
            ).links
            if (link.path in self._restored or (link.path, link.symbol) in gone)
            and not ((link.path, link.symbol) in added or self._exists(link.path, link.symbol))
        ]

    def _exists(self, path: str, symbol: str) -> bool:
        file = self._files.get(path)
        entry = file and self._facts.interface(file.facts).entries.get(symbol)
        return bool(entry and entry.kind) if symbol else file is not None
