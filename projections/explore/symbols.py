"""Finds a named symbol, and what calls, extends, tests or mentions it."""

import re
import sys
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from msgspec import Struct

from lodemap.domain.explore import Citation
from lodemap.domain.facts import PARTS, Symbol
from lodemap.domain.files import Role
from lodemap.projections.links import Links
from lodemap.projections.links.edges import CALLS, INHERITS, OVERRIDES, USES, Link
from lodemap.projections.projection import Sources
from lodemap.projections.text.index import TextIndex
from lodemap.projections.text.terms import Field, Terms, name_key, terms

_ROLE_ORDER = {Role.SOURCE: 0, Role.GENERATED: 1, Role.EXAMPLE: 2, Role.TEST: 2, Role.VENDORED: 3}
_MOST_FILES = 200
_LONGEST_TRACE = 4
_LONGEST_BLOCK = 30


class SymbolSite(Struct, frozen=True):
    path: str
    symbol: Symbol

    def cite(self, note: str) -> Citation:
        return Citation(self.path, self.symbol.start, self.symbol.end, note, self.symbol.name or None)

    def is_within(self, name: str) -> bool:
        """Whether a name is that of this symbol, of one around it, or of its file or a folder above."""
        path = f"/{self.path}/".replace(".", "/").lower()
        return f".{name}." in f".{self.symbol.name}." or f"/{name.replace('.', '/').lower()}/" in path


class Symbols:
    def __init__(self, sources: Sources, checkout: str) -> None:
        self.corpus = sources.get(TextIndex).corpus(checkout)
        self._links, self._checkout = sources.get(Links), checkout

    def role(self, path: str) -> Role:
        return self.corpus.entries[self.corpus.paths.number[path]].role

    def defined(self, name: str, kind: str = "", within: Sequence[str] = ()) -> list[SymbolSite]:
        """The likeliest meant first. Failing an exact name, one that differs in case or underscores."""
        *owners, own = name.split(".")
        exact = self._holders(np.array([name_key(own)], np.uint32), Field.DEFINES)
        places = [p for p in self._places(exact) if p.symbol.name.rpartition(".")[2] == own]
        if not places:
            alike = self._places(self._holders(terms(own)[:1], Field.NAMES))
            places = [p for p in alike if _plain(p.symbol.name.rpartition(".")[2]) == _plain(own)]
        # A heading or a key is a definition only of a name that no code has.
        places = [p for p in places if p.symbol.kind not in PARTS] or places
        if owners:
            places = [p for p in places if p.is_within(owners[-1])]
        reach = {path: len(self._links.dependents(self._checkout, path)) for path in {p.path for p in places}}
        return sorted(
            places,
            key=lambda p: (
                -sum(map(p.is_within, [*owners, *within])),
                _ROLE_ORDER.get(self.role(p.path), 4),
                bool(kind) and p.symbol.kind != kind,
                p.symbol.kind == "variable",
                p.symbol.name.count("."),
                -reach[p.path],
                p.symbol.start - p.symbol.end,
            ),
        )

    def users(
        self, target: SymbolSite, kinds: Collection[str] = (CALLS, USES, INHERITS)
    ) -> list[tuple[SymbolSite, Link]]:
        """What links to a symbol or to its members: source before tests, certain calls before the rest."""
        inside = f"{target.symbol.name}."
        # A call to a method that the target overrides may run the target.
        bases = {
            (link.path, link.symbol)
            for _, links in self._links.links(self._checkout, {target.path})
            for link in links
            if link.kind == OVERRIDES and link.source == target.symbol.name
        }
        files = {target.path, *(path for path, _ in bases)}
        files |= {edge.source for path in files for edge in self._links.dependents(self._checkout, path)}
        found = [
            (path, link)
            for path, links in self._links.links(self._checkout, files)
            for link in links
            if link.kind in kinds and not (path == target.path and f"{link.source}.".startswith(inside))
            if (link.path == target.path and f"{link.symbol}.".startswith(inside))
            or ((link.path, link.symbol) in bases and not link.exact)
        ]
        found.sort(
            key=lambda f: (
                _ROLE_ORDER.get(self.role(f[0]), 4),
                not f[1].source,
                f[1].kind != CALLS,
                not f[1].certain,
                (f[1].path, f[1].symbol) in bases,
                f[0],
                f[1].source,
            )
        )
        users: dict[SymbolSite, Link] = {}
        for path, link in found[: 2 * _MOST_FILES]:
            if place := self._site_of(path, link, target.symbol.name):
                users.setdefault(place, link)
        return list(users.items())

    def called_by(self, caller: SymbolSite) -> list[SymbolSite]:
        inside = f"{caller.symbol.name}."
        links = [link for _, links in self._links.links(self._checkout, {caller.path}) for link in links]
        called = [link for link in links if link.kind == CALLS and f"{link.source}.".startswith(inside)]
        return list(dict.fromkeys(filter(None, (self.named(link.path, link.symbol) for link in called))))

    def trace(self, callers: Sequence[SymbolSite], target: SymbolSite) -> list[SymbolSite]:
        """A shortest chain of calls from one of `callers` to the target, without the target; or none."""
        chains, seen = [[caller] for caller in callers], set(callers)
        for _ in range(_LONGEST_TRACE):
            longer = []
            for chain in chains[:40]:
                for called in self.called_by(chain[-1]):
                    if called == target:
                        return chain
                    if called not in seen:
                        seen.add(called)
                        longer.append([*chain, called])
            chains = longer
        return []

    def mentions(self, name: str, *roles: Role, as_call: bool = False) -> Iterator[SymbolSite]:
        """Where a name stands as a whole word, for what the links cannot see."""
        for file in self._holders(terms(name.rpartition(".")[2])[:1], Field.BODY, roles):
            yield from self._mentions_in(self.corpus.paths.all[file], name, as_call)

    def _mentions_in(self, path: str, name: str, as_call: bool = False) -> Iterator[SymbolSite]:
        """Calls first. A symbol of that very name is left out, since it defines it."""
        file, own = self.corpus.paths.number[path], name.rpartition(".")[2]
        word = re.compile(rf"(?<![\w$]){re.escape(own)}(?![\w$])(\((?!\) \w))?", re.ASCII)
        lines = self.corpus.lines(file)
        found = {
            n: any(hits) for n, line in enumerate(lines, 1) if own in line and (hits := word.findall(line))
        }
        symbols = self.corpus.outline(file).symbols if found else ()
        places: dict[SymbolSite, None] = {}
        # Otherwise the first mention comes last: it is usually just the import.
        for number in sorted(found, key=lambda n: (not found[n], n == next(iter(found))))[:_MOST_FILES]:
            around = next((s for s in reversed(symbols) if s.start <= number <= s.end), None)
            if (found[number] or not as_call) and not (around and around.name.rpartition(".")[2] == own):
                places[SymbolSite(path, around or _block(lines, number))] = None
        return iter(places)

    def _site_of(self, path: str, link: Link, name: str) -> SymbolSite | None:
        """The code that makes a link. Facts of the first format have no lines, so the text is searched."""
        if not link.line:
            return self.named(path, link.source) or next(self._mentions_in(path, name), None)
        file = self.corpus.paths.number[path]
        around = (
            s
            for s in self.corpus.outline(file).symbols
            if s.name == link.source and s.start <= link.line <= s.end
        )
        lines = self.corpus.lines(file)
        return SymbolSite(path, next(around, None) or _block(lines, min(link.line, len(lines))))

    def named(self, path: str, name: str) -> SymbolSite | None:
        symbols = self.corpus.outline(self.corpus.paths.number[path]).symbols
        named = [symbol for symbol in symbols if symbol.name == name]
        return SymbolSite(path, max(named, key=lambda symbol: symbol.end - symbol.start)) if named else None

    def _holders(self, keys: Terms, field: Field, roles: Sequence[Role] = ()) -> list[int]:
        found = self.corpus.find(keys, field)
        is_source = self.corpus.has_role(Role.SOURCE)[found.document]
        files = found.document[np.lexsort((found.document, -found.count, ~is_source))]
        kept: list[int] = files[self.corpus.has_role(*(roles or Role))[files]].tolist()
        return kept[:_MOST_FILES]

    def _places(self, files: list[int]) -> Iterator[SymbolSite]:
        for file in files:
            yield from (SymbolSite(self.corpus.paths.all[file], s) for s in self.corpus.outline(file).symbols)


def _block(lines: list[str], number: int) -> Symbol:
    """By indentation, the nameless block around a line, such as the callback of a JavaScript test."""

    def depth(at: int) -> int:
        line = lines[at - 1]
        return len(line) - len(line.lstrip()) if line.strip() else sys.maxsize

    near = range(max(1, number - _LONGEST_BLOCK), min(len(lines), number + _LONGEST_BLOCK) + 1)
    outer = [at for at in near if depth(at) < depth(number)]
    start = max((at for at in outer if at < number), default=number)
    return Symbol("", "", start, min((at for at in outer if at > number), default=number))


def _plain(name: str) -> str:
    return name.replace("_", "").lower()
