"""Resolves one file's facts into links. It is pure: all that it knows comes through the index."""

from collections.abc import Iterable

from msgspec import Struct

from lodemap.domain.facts import FileFacts, References
from lodemap.domain.files import Role
from lodemap.projections.links import inference, pointers
from lodemap.projections.links.edges import CALLS, IMPORTS, INHERITS, TESTS, USES, FileEdge, Link, sum_links
from lodemap.projections.links.index import LinkIndex, MappedFile
from lodemap.projections.links.interface import Binding, Interface, bindings, enclosing
from lodemap.projections.links.languages import family_of
from lodemap.projections.links.languages.rules import Rules
from lodemap.projections.links.lookup import FUNCTIONS, OUTSIDE, Lookup, Reached
from lodemap.projections.links.places import Destination, nearest

_VALUES = FUNCTIONS | {"variable", "constant"}
_MOST_TWINS = 4
"""A name that more files than this define, such as a Ruby namespace, stands for none of them."""

_Meaning = tuple[list[tuple[str, Destination]], str]
"""The kinds and ends of a name's links, and the name of a method to infer."""


class Resolution(Struct, frozen=True):
    links: list[Link]
    edges: tuple[FileEdge, ...]
    consulted: set[int]


def offers(file: MappedFile, interface: Interface) -> tuple[str, ...]:
    family = family_of(file.path, file.language)
    keys = {*family.offers(file.path, interface), *pointers.offers(file, interface)}
    if file.language in family.LANGUAGES:
        keys.update(inference.offers(file, family.LANGUAGES[0], interface))
    return tuple(sorted(keys))


class Resolver:
    """Good for one state of one checkout."""

    def __init__(self, index: LinkIndex) -> None:
        self._index = index
        self._lookups: dict[type[Rules], Lookup] = {}

    def resolve(self, file: MappedFile, facts: FileFacts) -> Resolution:
        family = family_of(file.path, file.language)
        if family not in self._lookups:
            self._lookups[family] = Lookup(family(self._index))
        self._index.consulted, self._index.reader = set(), file.path
        return _File(self._lookups[family], file, facts).resolve()


class _File:
    def __init__(self, lookup: Lookup, file: MappedFile, facts: FileFacts) -> None:
        self._lookup = lookup
        self._index = lookup.index
        self._rules = lookup.rules
        self._family = next(iter(lookup.rules.LANGUAGES), file.language)
        self._file = file
        self._path = file.path
        self._facts = facts
        self._parents = {symbol.name.rpartition(".")[0] for symbol in facts.symbols}
        # The first parts that may mean different things in different symbols, or None if any may.
        self._scoped: set[str] | None = None
        if not self._rules.IMPLICIT_SELF and all(symbol.kind != "module" for symbol in facts.symbols):
            nested = (symbol.name.rpartition(".") for symbol in facts.symbols)
            self._scoped = {"self", "super", *(name for parent, _, name in nested if parent)}
        self._links: dict[tuple[str, str, str, str], bool] = {}
        self._meanings: dict[tuple[str, str, str, str], _Meaning] = {}
        self._unknown: list[tuple[str, str]] = []

    def resolve(self) -> Resolution:
        for references in self._facts.references:
            self._link_references(references)
        used = self._targets()
        for _, binding in bindings(self._facts):
            self._link_import(binding, used)
        related = self._targets()
        inferred: dict[str, list[Destination]] = {}
        for source, name in self._unknown:
            if name not in inferred:
                inferred[name] = inference.methods_named(self._index, self._family, self._path, name, related)
            for place in inferred[name]:
                self._link(source, CALLS, place)
        namesakes = self._link_tests() if inference.holds_tests(self._file) else []
        if self._facts.pointers:
            for source, kind, place in pointers.Pointers(self._index, self._path, self._facts).links():
                self._link(source, kind, place)
        links = [Link(*ends, certain) for ends, certain in self._links.items()]
        return Resolution(links, sum_links(self._path, links, namesakes), self._index.consulted)

    def _targets(self) -> dict[str, bool]:
        """The other files linked to so far, and whether any link to each is certain."""
        targets: dict[str, bool] = {}
        for (_, _, path, _), certain in self._links.items():
            targets[path] = certain or targets.get(path, False)
        targets.pop(self._path, None)
        return targets

    def _link(self, source: str, kind: str, place: Destination) -> None:
        if place.path != self._path or place.symbol not in ("", source):
            key = source, kind, place.path, place.symbol
            self._links[key] = place.certain or self._links.get(key, False)

    def _link_import(self, binding: Binding, used: dict[str, bool]) -> None:
        if binding.form == "top":
            binding = Binding(binding.module, "", "", "")
        steps = self._lookup.imported(self._path, binding)
        last = steps[-1].place
        # Both the module that is named and the one that defines the name, if it is re-exported.
        modules = [step.place for step in steps if step.place.path and not step.place.symbol]
        places = modules[-1:] + (self._choose(last) if last.symbol else [])
        if not last.path and steps[-1] is not OUTSIDE:
            places += map(Destination, self._rules.imported_files(last, used))
        for place in places:
            if place.path != self._path:
                self._link("", IMPORTS, place)

    def _link_references(self, references: References) -> None:
        symbol = self._facts.symbols[references.symbol] if references.symbol >= 0 else None
        source = symbol.name if symbol else ""
        package = enclosing(self._facts.packages, symbol.start) if symbol else ""
        if self._facts.packages and not symbol:
            package = self._facts.packages[0].name
        outer = source.rpartition(".")[0]
        # All the plain methods of a class see the same names, so they share their answers.
        scope = outer if symbol and symbol.kind in _VALUES and source not in self._parents else source
        for kind, names, within in (
            (INHERITS, references.bases, outer),
            (CALLS, references.calls, scope),
            (USES, references.uses, scope),
        ):
            for name in names:
                is_scoped = self._scoped is None or name.lstrip("~").partition(".")[0] in self._scoped
                key = kind, within if is_scoped else "", package, name
                meaning = self._meanings.get(key)
                if meaning is None:
                    meaning = self._meaning(*key)
                    if kind == CALLS and "." in name and all(each != CALLS for each, _ in meaning[0]):
                        extensions = self._extensions(package, name)
                        meaning = ([*meaning[0], *extensions], "") if extensions else meaning
                    self._meanings[key] = meaning
                for link_kind, place in meaning[0]:
                    self._link(source, link_kind, place)
                if meaning[1]:
                    self._unknown.append((source, meaning[1]))

    def _meaning(self, kind: str, scope: str, package: str, name: str) -> _Meaning:
        receiver, _, member = name.rpartition(".")
        method = member if kind == CALLS and "." in name else ""
        if name[0] == ".":
            return [], method
        if name[0] == "~":
            return self._typed_call(scope, package, receiver[1:], member)
        reached = self._on_self(scope, package, name) or self._lookup.name(self._path, scope, package, name)
        if reached is None:
            # An unknown name with a capital is some library's class; any other is a variable.
            return [], "" if name.lstrip("^")[0].isupper() or receiver in ("self", "super") else method
        place, left = reached
        if not place.path or (left and not place.symbol):
            return [], ""
        if left:
            is_value = left > 1 or self._index.entry(place.path, place.symbol).kind in _VALUES
            return self._ends(USES, place), method if is_value else ""
        return self._ends(kind, place), ""

    def _extensions(self, package: str, name: str) -> list[tuple[str, Destination]]:
        if name.lstrip("^")[:1].isupper():
            return []  # A call on a class, not on a value.
        places = list(self._rules.extensions(self._path, package, name.rpartition(".")[2]))
        return [(CALLS, place) for place in places] if len(places) <= _MOST_TWINS else []

    def _on_self(self, scope: str, package: str, name: str) -> Reached | None:
        head, *names = name.split(".")
        if head not in ("self", "super") or not (owner := self._lookup.owner(self._path, scope, package)):
            return None
        if not names:
            return Reached(owner, 0) if head == "self" else None
        for start in [owner] if head == "self" else self._lookup.ancestors(owner):
            if (reached := self._lookup.follow(start, names)).left < len(names):
                return reached
        return None

    def _typed_call(self, scope: str, package: str, declared: str, method: str) -> _Meaning:
        found = self._on_self(scope, package, declared) or self._lookup.name(
            self._path, scope, package, declared
        )
        if found is None:
            return [], method if "." in declared and not declared[0].isupper() else ""
        if not found.place.path:
            return [], ""
        place = (not found.place.symbol and self._rules.definition(found.place)) or found.place
        if found.left or self._index.entry(place.path, place.symbol).kind in _VALUES:
            return [], method  # It is whatever some function returned.
        reached = self._lookup.follow(place._replace(certain=False), [method])
        return [] if reached.left else self._ends(CALLS, reached.place), ""

    def _ends(self, kind: str, place: Destination) -> list[tuple[str, Destination]]:
        places = self._choose(place)
        for chosen in places[:1]:
            if body := self._rules.definition(chosen):
                places = [*places, *self._choose(body)]
        return [(kind, end) for end in places]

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
        targets = self._targets()
        namesakes = inference.namesakes(self._index, self._family, self._path, targets)
        for path in (*targets, *namesakes):
            if self._index.role(path) is not Role.TEST:
                self._link("", TESTS, Destination(path, certain=targets.get(path, False)))
        return namesakes
