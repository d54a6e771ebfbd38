"""Resolves one file's facts into links. It is pure: all that it knows comes through the index."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, repeat

from msgspec import Struct

from lodemap.domain.expressions import FIXTURE
from lodemap.domain.facts import PRIVATE, Declaration, FileFacts, References, Symbol
from lodemap.domain.files import Role
from lodemap.domain.scip import CompiledFile
from lodemap.projections.links import dispatch, inference, pointers, shared_names
from lodemap.projections.links.compiled import CompiledLinks
from lodemap.projections.links.declared import Site
from lodemap.projections.links.edges import (
    CALLS,
    IMPORTS,
    INHERITS,
    OVERRIDES,
    TESTS,
    USES,
    FileEdge,
    Link,
    sum_links,
)
from lodemap.projections.links.expression_parts import parts_of
from lodemap.projections.links.index import LinkIndex, MappedFile
from lodemap.projections.links.interface import Binding, Interface, bindings, enclosing
from lodemap.projections.links.languages import family_of
from lodemap.projections.links.languages.rules import Rules
from lodemap.projections.links.lookup import FUNCTIONS, OUTSIDE, Lookup
from lodemap.projections.links.meanings import End, Meaning, Meanings
from lodemap.projections.links.places import Destination
from lodemap.projections.links.routes import building
from lodemap.projections.links.routes.linking import UNMATCHED_REQUESTS, RouteLinks
from lodemap.projections.links.routes.table import RouteTable
from lodemap.projections.links.routes.urls import Names
from lodemap.projections.links.types import Types

_VALUES = FUNCTIONS | {"variable", "constant"}


class Resolution(Struct, frozen=True):
    links: list[Link]
    edges: tuple[FileEdge, ...]
    consulted: set[int]
    unfollowed: dict[str, set[int]]
    """The lines that call a name on a receiver of unknown type, and negated, those on a library's type."""
    symbols: tuple[Symbol, ...]
    added: list[Symbol]
    """The routes, tables and variables of the environment that linking adds to the file's own."""


def offers(file: MappedFile, interface: Interface) -> tuple[str, ...]:
    family = family_of(file.path, file.language)
    keys = {*family.offers(file.path, interface), *pointers.offers(file, interface)}
    keys.update(shared_names.offers(file, interface), building.offers(file, interface))
    if file.language in family.LANGUAGES:
        keys.update(inference.offers(file, family.LANGUAGES[0], interface))
        keys.update(dispatch.offers(family.LANGUAGES[0], interface) if family.STRUCTURAL else ())
    return tuple(sorted(keys))


class Resolver:
    """Good for one state of one checkout."""

    def __init__(self, index: LinkIndex) -> None:
        self._index = index
        self._families: dict[type[Rules], tuple[Types, dispatch.Dispatch]] = {}
        self._names = Names(index, lambda path: self._family(path)[0])

    def route_table(self) -> RouteTable:
        return building.build_table(self._names)

    def resolve(
        self, file: MappedFile, facts: FileFacts, routes: RouteTable, compiled: CompiledFile | None = None
    ) -> Resolution:
        self._index.consulted, self._index.reader = set(), file.path
        for types, _ in self._families.values():
            types.forget_reader()
        resolving = _File(*self._family(file.path), file, facts)
        return resolving.resolve(RouteLinks(self._names, routes, file, facts), compiled)

    def _family(self, path: str) -> tuple[Types, dispatch.Dispatch]:
        family = family_of(path, self._index.language(path))
        if family not in self._families:
            types = Types(Lookup(family(self._index)))
            self._families[family] = types, dispatch.Dispatch(types, next(iter(family.LANGUAGES), ""))
        return self._families[family]


class _File:
    def __init__(
        self, types: Types, overrides: dispatch.Dispatch, file: MappedFile, facts: FileFacts
    ) -> None:
        self._meanings = Meanings(types, file)
        self._dispatch = overrides
        self._lookup = types.lookup
        self._index = types.index
        self._rules = types.rules
        self._family = next(iter(types.rules.LANGUAGES), file.language)
        self._file = file
        self._path = file.path
        self._facts = facts
        self._parents = {symbol.name.rpartition(".")[0] for symbol in facts.symbols}
        # The first parts that may mean different things in different symbols, or None if any may.
        self._scoped: set[str] | None = None
        if not self._rules.IMPLICIT_SELF and all(symbol.kind != "module" for symbol in facts.symbols):
            nested = (symbol.name.rpartition(".") for symbol in facts.symbols)
            self._scoped = {"self", "super", *(name for parent, _, name in nested if parent)}
        self._links: dict[tuple[str, str, str, str, int, bool], tuple[bool, int]] = {}
        self._known: dict[tuple[str, str, str, str], Meaning] = {}
        self._foreign: dict[str, bool] = {}
        self._unknown: list[tuple[str, str, str, int]] = []
        self._unfollowed: dict[str, set[int]] = defaultdict(set)

    def resolve(self, routes: RouteLinks, compiled: CompiledFile | None) -> Resolution:
        for references in self._facts.references:
            self._link_references(references)
        used = self._targets()
        for found, binding in bindings(self._facts):
            self._link_import(binding, used, found.line)
        self._link_by_name()
        from_compiler = CompiledLinks(self._index, compiled) if compiled else None
        if from_compiler:
            from_compiler.replace_guesses(self._links, self._unfollowed)
        for source, kind, place, line in routes.links():
            self._link(source, End(kind, place), line)
        if routes.unmatched:
            self._unfollowed[UNMATCHED_REQUESTS].update(routes.unmatched)
        namesakes = self._link_tests() if inference.holds_tests(self._file) else []
        shared = shared_names.SharedNames(self._index, self._lookup, self._file, self._facts)
        for source, kind, place, line in shared.links():
            self._link(source, End(kind, place), line)
        if given := (*self._facts.pointers, *shared.entity_tables()):
            for (source, kind, place), line in pointers.Pointers(self._index, self._path, self._facts).links(
                given
            ):
                self._link(source, End(kind, place), line)
        links = [
            Link(source, kind, path, symbol, certain, line, overloads, exact)
            for (source, kind, path, symbol, overloads, exact), (certain, line) in self._links.items()
        ]
        overrides = from_compiler.with_overrides(self._overrides()) if from_compiler else self._overrides()
        edges = sum_links(self._path, links, namesakes)
        added = {each.name: each for each in reversed([*routes.symbols(), *shared.symbols()])}
        for each in self._facts.symbols if added else ():
            added.pop(each.name, None)
        symbols = sorted(added.values(), key=lambda each: (each.start, each.name))
        return Resolution(
            [*links, *overrides], edges, self._index.consulted, self._unfollowed, self._facts.symbols, symbols
        )

    def _targets(self) -> dict[str, bool]:
        """The other files linked to so far, and whether any link to each is certain."""
        targets: dict[str, bool] = {}
        for key, (certain, _) in self._links.items():
            targets[key[2]] = certain or targets.get(key[2], False)
        targets.pop(self._path, None)
        return targets

    def _link(self, source: str, end: End, line: int = 0) -> None:
        kind, place, overloads, exact = end
        if place.path != self._path or place.symbol not in ("", source) or overloads:
            key = source, kind, place.path, place.symbol, overloads, exact
            certain, first = self._links.get(key, (False, line))
            self._links[key] = place.certain or certain, min(first, line)

    def _link_import(self, binding: Binding, used: dict[str, bool], line: int) -> None:
        if binding.form == "top":
            binding = Binding(binding.module, "", "", "")
        steps = self._lookup.imported(self._path, binding)
        last = steps[-1].place
        # Both the module that is named and the one that defines the name, if it is re-exported.
        modules = [step.place for step in steps if step.place.path and not step.place.symbol]
        places = modules[-1:] + (self._meanings.choose(last) if last.symbol else [])
        if not last.path and steps[-1] is not OUTSIDE:
            places += map(Destination, self._rules.imported_files(last, used))
        elif not last.path and binding.name:
            self._unfollowed.setdefault(binding.name, set())
        for place in places:
            if place.path != self._path:
                self._link("", End(IMPORTS, place), line)

    def _package(self, symbol: Symbol | None) -> str:
        packages = self._facts.packages
        return "" if not packages else enclosing(packages, symbol.start) if symbol else packages[0].name

    def _link_references(self, references: References) -> None:
        symbol = self._facts.symbols[references.symbol] if references.symbol >= 0 else None
        source, first, package = (
            symbol.name if symbol else "",
            symbol.start if symbol else 1,
            self._package(symbol),
        )
        outer = source.rpartition(".")[0]
        # All the plain methods of a class see the same names, so they share their answers.
        scope = outer if symbol and symbol.kind in _VALUES and source not in self._parents else source
        lines = chain(references.lines, repeat(-first))
        for kind, expressions, within in (
            (CALLS, references.calls, scope),
            (USES, references.uses, scope),
            (INHERITS, references.bases, outer),
        ):
            for expression, below in zip(expressions, lines, strict=False):
                read = parts_of(expression)
                for name, before in read.passed:
                    if self._index.is_offered(f"{self._family} property:{name}"):
                        site = Site(self._path, source if before[0] == FIXTURE else within, package)
                        for end in self._meanings.of(USES, site, parts_of(before)).ends:
                            self._link(source, end, first + below)
                if read.needs_type and self._is_foreign(read.name):
                    continue
                is_scoped = self._scoped is None or read.head in self._scoped or "<" in read.head
                key = (
                    kind,
                    source if expression[0] == FIXTURE else within if is_scoped else "",
                    package,
                    expression,
                )
                if (meaning := self._known.get(key)) is None:
                    meaning = self._known[key] = self._meanings.of(
                        kind, Site(self._path, key[1], package), read
                    )
                for end in meaning.ends:
                    self._link(source, end, first + below)
                if meaning.unknown:
                    self._unknown.append((source, kind, meaning.unknown, first + below))
                elif meaning.outside:
                    self._unfollowed[meaning.outside].update([-first - below] * meaning.may_dispatch)

    def _is_foreign(self, name: str) -> bool:
        """No symbol has this name, so its receiver's type need not be worked out."""
        if (known := self._foreign.get(name)) is None:
            is_indexed = self._file.language in self._rules.LANGUAGES and not name.startswith("test")
            known = self._foreign[name] = is_indexed and not self._index.is_offered(f"{self._family}.{name}")
        return known

    def _link_by_name(self) -> None:
        related = self._targets()
        inferred: dict[str, list[Destination]] = {}
        for source, kind, name, line in self._unknown:
            if name not in inferred:
                named = inference.methods_named(self._index, self._family, self._path, name, related)
                inferred[name] = list(filter(self._is_visible, named))
            for place in inferred[name] if kind == CALLS or inference.has_several_words(name) else ():
                self._link(source, End(kind, place), line)
            if kind == CALLS:
                self._unfollowed[name].add(line)

    def _is_visible(self, place: Destination) -> bool:
        declarations = self._index.declarations(place.path, place.symbol)
        is_private = declarations and all(PRIVATE in each.marks for each in declarations)
        return place.path == self._path or not (is_private or self._rules.hides(place, self._path))

    def _overrides(self) -> Iterable[Link]:
        declarations: dict[str, list[Declaration]] = defaultdict(list)
        for each in reversed(self._facts.declarations):
            declarations[each.name] += [each] if each.parameters is not None else []
        for symbol in self._facts.symbols:
            if symbol.kind == "method" and "." in symbol.name:
                declared = declarations[symbol.name].pop() if declarations[symbol.name] else Declaration("")
                site = Site(self._path, symbol.name.rpartition(".")[0], self._package(symbol))
                for base, mask in self._dispatch.overridden(site, symbol.name, declared):
                    yield Link(
                        symbol.name, OVERRIDES, base.path, base.symbol, base.certain, symbol.start, mask
                    )

    def _link_tests(self) -> list[str]:
        for fixture in self._rules.automatic_fixtures(self._path):
            self._link("", End(CALLS, fixture))
        targets = self._targets()
        namesakes = inference.namesakes(self._index, self._family, self._path, targets)
        for path in (*targets, *namesakes):
            if self._index.role(path) is not Role.TEST:
                self._link("", End(TESTS, Destination(path, certain=targets.get(path, False))))
        return namesakes
