"""Puts the links of a SCIP index in place of the resolver's guesses, in a file that it still fits."""

from collections.abc import Iterable

from msgspec import structs

from lodemap.domain.scip import CompiledFile, CompiledLink
from lodemap.projections.links.edges import CALLS, OVERRIDES, USES, Link
from lodemap.projections.links.index import LinkIndex

ResolverLinks = dict[tuple[str, str, str, str, int, bool], tuple[bool, int]]
"""From a link's source, kind, path, symbol, overloads and exactness, to its certainty and line."""


class CompiledLinks:
    def __init__(self, index: LinkIndex, file: CompiledFile) -> None:
        self._lines: dict[tuple[str, str, str, str], int] = {}
        lapsed = set()
        for link in file.links:
            if _is_there(index, link):
                self._lines[link.source, link.kind, link.path, link.symbol] = link.line
            else:
                lapsed.add((link.source, link.symbol.rpartition(".")[2]))
        # A symbol that is gone may have moved, so its name is open to guesses again.
        self._resolved = [each for each in file.resolved if (each.source, each.name) not in lapsed]

    def replace_guesses(self, links: ResolverLinks, unfollowed: dict[str, set[int]]) -> None:
        resolved = {(each.source, each.name) for each in self._resolved}
        missing = {key: line for key, line in self._lines.items() if key[1] != OVERRIDES}
        for key, (certain, line) in list(links.items()):
            source, kind, _, symbol = key[:4]
            if key[:4] in self._lines:
                links[key] = True, line if certain else self._lines[key[:4]]
                missing.pop(key[:4], None)
            elif not certain and kind in (CALLS, USES) and (source, symbol.rpartition(".")[2]) in resolved:
                del links[key]
        links.update({(*key, 0, False): (True, line) for key, line in missing.items()})
        for each in self._resolved:
            unfollowed.get(each.name, set()).difference_update(each.lines)

    def with_overrides(self, found: Iterable[Link]) -> list[Link]:
        """Those that the resolver found stay, since an indexer may leave out interfaces met by shape."""
        links = [structs.replace(each, certain=True) if _key(each) in self._lines else each for each in found]
        known = set(map(_key, links))
        added = (key for key in self._lines if key[1] == OVERRIDES and key not in known)
        return links + [Link(*key, True, self._lines[key]) for key in added]


def _is_there(index: LinkIndex, link: CompiledLink) -> bool:
    return index.exists(link.path) and (not link.symbol or bool(index.entry(link.path, link.symbol).kind))


def _key(link: Link) -> tuple[str, str, str, str]:
    return link.source, link.kind, link.path, link.symbol
