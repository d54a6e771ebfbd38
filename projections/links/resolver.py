"""Resolves one file's facts into links. It is pure: all that it knows comes through the index."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

from msgspec import Struct

from lodemap.domain.expressions import CALL, FIXTURE, PATH, is_name, last_name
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
from lodemap.projections.links.index import LinkIndex, MappedFile
from lodemap.projections.links.interface import Binding, Interface, bindings, enclosing
from lodemap.projections.links.languages import family_of
from lodemap.projections.links.languages.rules import Rules
from lodemap.projections.links.lookup import FUNCTIONS, OUTSIDE, Lookup
from lodemap.projections.links.places import Destination, nearest
from lodemap.projections.links.routes import building
from lodemap.projections.links.routes.linking import UNMATCHED_REQUESTS, RouteLinks
from lodemap.projections.links.routes.table import RouteTable
from lodemap.projections.links.routes.urls import Names
from lodemap.projections.links.types import Types
from lodemap.projections.links.values import Value, alternatives, may_be_extended

_VALUES = FUNCTIONS | {"variable", "constant"}
_PASSED = re.compile(r"\.(\w{1,80})(?=\.| [.\[!])(?![^ ]{0,600}[\t;])")
_MOST_TWINS = 4
"""A name that more files than this define, such as a Ruby namespace, stands for none of them."""


class _End(NamedTuple):
    kind: str
    place: Destination
    overloads: int = 0
    exact: bool = False


class _Meaning(NamedTuple):
    ends: list[_End]
    unknown: str = ""
    """The name of a member whose receiver's type is unknown."""
    outside: str = ""
    """A name that is known to be a library's."""
    may_dispatch: bool = False
    """It is called on a library's type, which may be an interface or a base of the project's."""


_NOTHING = _Meaning([])


class _Expression(NamedTuple):
    callee: str
    call: str
    """The step that has its arguments."""
    head: str
    name: str
    is_member: bool
    needs_type: bool
    """Only the type of a value can say what the member is."""
    passed: tuple[tuple[str, str], ...]
    """The members that it reads on the way, each with the expression that ends there. Some are properties."""


@lru_cache(maxsize=50_000)
def _read(expression: str) -> _Expression:
    if expression[0] == "~":
        expression = ":" + " .".join(expression[1:].rsplit(".", 1))
    callee, _, call = expression.rpartition(" ")
    if not call.startswith(CALL):
        callee, call = expression, CALL
    head, name = callee.partition(" ")[0].lstrip(":").partition(".")[0], last_name(callee)
    is_member = callee[0] not in (FIXTURE, PATH) and name != callee.lstrip("^")
    steps = [
        found
        for found in _PASSED.finditer(callee)
        if callee[0] not in (":", PATH) or " " in callee[: found.end()]
    ]
    passed = tuple((found[1], callee[: found.end()]) for found in steps)
    return _Expression(
        callee, call, head, name, is_member, is_member and (head == "self" or not is_name(callee)), passed
    )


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
        self._types = types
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
        self._meanings: dict[tuple[str, str, str, str], _Meaning] = {}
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
            self._link(source, _End(kind, place), line)
        if routes.unmatched:
            self._unfollowed[UNMATCHED_REQUESTS].update(routes.unmatched)
        namesakes = self._link_tests() if inference.holds_tests(self._file) else []
        shared = shared_names.SharedNames(self._index, self._lookup, self._file, self._facts)
        for source, kind, place, line in shared.links():
            self._link(source, _End(kind, place), line)
        if given := (*self._facts.pointers, *shared.entity_tables()):
            for (source, kind, place), line in pointers.Pointers(self._index, self._path, self._facts).links(
                given
            ):
                self._link(source, _End(kind, place), line)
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

    def _link(self, source: str, end: _End, line: int = 0) -> None:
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
        places = modules[-1:] + (self._choose(last) if last.symbol else [])
        if not last.path and steps[-1] is not OUTSIDE:
            places += map(Destination, self._rules.imported_files(last, used))
        elif not last.path and binding.name:
            self._unfollowed.setdefault(binding.name, set())
        for place in places:
            if place.path != self._path:
                self._link("", _End(IMPORTS, place), line)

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
                read = _read(expression)
                for name, before in read.passed:
                    if self._index.is_offered(f"{self._family} property:{name}"):
                        site = Site(self._path, source if before[0] == FIXTURE else within, package)
                        for end in self._meaning(USES, site, _read(before)).ends:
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
                if (meaning := self._meanings.get(key)) is None:
                    meaning = self._meanings[key] = self._meaning(
                        kind, Site(self._path, key[1], package), read
                    )
                for end in meaning.ends:
                    self._link(source, end, first + below)
                if meaning.unknown:
                    self._unknown.append((source, kind, meaning.unknown, first + below))
                elif meaning.outside:
                    self._unfollowed[meaning.outside].update([-first - below] * meaning.may_dispatch)

    def _meaning(self, kind: str, site: Site, expression: _Expression) -> _Meaning:
        types, called, ends = self._types, kind == CALLS, []
        callee, token, _, name, is_member, *_ = expression
        if kind == INHERITS:
            found = self._base(site, callee)
        elif is_name(callee):
            start, left = types.start(site, callee, called)
            if not (left or is_member):
                return _Meaning(self._reached(kind, site, start, callee, token)) if start else _NOTHING
            if left and start and not start.is_object and self._is_symbol(start.place):
                ends += self._ends(USES, start.place)
            found = alternatives(types.members(site, start, left, called) if left else start)
        else:
            found = alternatives(types.reference(site, callee, called=called))
        reached = [end for each in found for end in self._reached(kind, site, each, callee, token)]
        if reached or not is_member:
            return _Meaning(ends + reached)
        # A field is no symbol, and one that is called may hold any function.
        is_explained = found and (not called or all(each.is_library for each in found))
        if not is_explained:
            return _Meaning(ends, unknown=name)
        on_type = any(each.receiver and may_be_extended(each.receiver) for each in found)
        return _Meaning(ends, outside=name, may_dispatch=called and on_type)

    def _is_foreign(self, name: str) -> bool:
        """No symbol has this name, so its receiver's type need not be worked out."""
        if (known := self._foreign.get(name)) is None:
            is_indexed = self._file.language in self._rules.LANGUAGES and not name.startswith("test")
            known = self._foreign[name] = is_indexed and not self._index.is_offered(f"{self._family}.{name}")
        return known

    def _base(self, site: Site, name: str) -> list[Value]:
        reached = self._lookup.name(*site[:3], name)
        return [Value(reached.place, False)] if reached and not reached.left else []

    def _reached(self, kind: str, site: Site, value: Value, callee: str, token: str) -> list[_End]:
        place = value.place
        if value.is_object or not place.path or (place.symbol and not self._is_symbol(place)):
            return []
        exact = callee.startswith("super.")
        if kind == CALLS and self._rules.OVERLOADS and (chosen := self._types.overloads(site, value, token)):
            is_class = self._index.entry(*place[:2]).kind not in FUNCTIONS
            masks: dict[Destination, int] = defaultdict(int)
            for each in chosen:
                masks[place if is_class else each.place] |= dispatch.bit(each.index) * each.has_siblings
            sure = place.certain and len(chosen) == 1
            return [
                _End(kind, end._replace(certain=sure and end.certain), mask, exact)
                for member, mask in masks.items()
                for end in self._choose(member)
            ]
        return [end._replace(exact=exact) for end in self._ends(kind, place)]

    def _is_symbol(self, place: Destination) -> bool:
        return bool(place.symbol and self._index.entry(place.path, place.symbol).kind)

    def _ends(self, kind: str, place: Destination) -> list[_End]:
        places = self._choose(place)
        for chosen in places[:1]:
            if body := self._rules.definition(chosen):
                places = [*places, *self._choose(body)]
        return [_End(kind, end) for end in places]

    def _link_by_name(self) -> None:
        related = self._targets()
        inferred: dict[str, list[Destination]] = {}
        for source, kind, name, line in self._unknown:
            if name not in inferred:
                named = inference.methods_named(self._index, self._family, self._path, name, related)
                inferred[name] = list(filter(self._is_visible, named))
            for place in inferred[name] if kind == CALLS or inference.has_several_words(name) else ():
                self._link(source, _End(kind, place), line)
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

    def _choose(self, place: Destination) -> list[Destination]:
        """Of the files that define one name, those nearest to this one."""
        if not place.twins:
            return [place]
        paths: Iterable[str] = (place.path, *place.twins)
        if self._path in paths:
            return [Destination(self._path, place.symbol, certain=place.certain)]
        if self._file.role is not Role.TEST:
            paths = [path for path in paths if self._index.role(path) is not Role.TEST]
        closest = nearest(inference.named_for(place.symbol, list(paths)), self._path)
        certain = place.certain and len(closest) == 1
        return [
            Destination(path, place.symbol, "", certain) for path in closest if len(closest) <= _MOST_TWINS
        ]

    def _link_tests(self) -> list[str]:
        for fixture in self._rules.automatic_fixtures(self._path):
            self._link("", _End(CALLS, fixture))
        targets = self._targets()
        namesakes = inference.namesakes(self._index, self._family, self._path, targets)
        for path in (*targets, *namesakes):
            if self._index.role(path) is not Role.TEST:
                self._link("", _End(TESTS, Destination(path, certain=targets.get(path, False))))
        return namesakes
