"""Follows a dotted name through scopes, imports, re-exports and base classes, in any language."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lodemap.domain.facts import EVERYTHING, ROOT
from lodemap.projections.links.index import remembered
from lodemap.projections.links.interface import Binding
from lodemap.projections.links.languages.rules import Rules
from lodemap.projections.links.places import Destination, place_among

FUNCTIONS = frozenset({"function", "method", "constructor", "declaration", "property"})

_LONGEST_CHAIN = 48
"""How many re-exports, and how many base classes, are followed."""
_MOST_TWINS = 16

_Trail = dict[tuple[Destination, str], Destination | None]


class Reached(NamedTuple):
    place: Destination
    """As far as the name could be followed. Without a path, it is outside the project."""
    left: int
    """How many of its parts were not found."""


OUTSIDE = Reached(Destination(), 0)


class Lookup:
    """A cycle is cut within one question, and only whole answers are remembered, so order never matters."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.index = rules.index

    def name(
        self, path: str, scope: str, package: str, dotted: str, *, inherit: bool = True, is_type: bool = False
    ) -> Reached | None:
        """What a name means in the symbol `scope` of a file, or None if its first part is unknown there."""
        names = dotted.removeprefix(ROOT).split(".")
        if dotted.startswith(ROOT):
            reached = self._walk(Destination(), names, inherit)
            return reached if reached.place.path else self._around(path, "", names, inherit)
        for start in self._in_scopes(path, scope, package, names[0], inherit):
            # A property may be named for its own type.
            if not (is_type and self.index.entry(*start[:2]).kind in FUNCTIONS):
                return self._walk(start, names[1:], inherit)
        entry = self.index.entry(path, names[0])
        if bindings := [binding for binding in entry.bindings if binding.form != "export"]:
            for binding in bindings:
                reached = self.imported(path, binding)[-1]
                if not reached.left and reached is not OUTSIDE:
                    reached = self._walk(reached.place, names[1:], inherit)
                    if reached.place.path:
                        return reached
                elif reached.place.symbol:
                    return Reached(reached.place, 1)  # A member that is no symbol, such as an enum's variant.
            if not entry.kind:
                return OUTSIDE
        if entry.kind and entry.kind != "method":
            return self._walk(self._with_twins(path, names[0], entry.package), names[1:], inherit)
        if around := self._around(path, package, names, inherit):
            return around
        own = self._own(Destination(path), names[0], {}, 0) if not entry.bindings else None
        return self._walk(own, names[1:], inherit) if own and own.path else None

    @remembered
    def owner(self, path: str, scope: str, package: str) -> Destination | None:
        """The type that `self` is in a scope."""
        for prefix in prefixes(scope):
            if self.index.entry(path, prefix).kind not in FUNCTIONS:
                return self._type(path, prefix, package)
        return None

    @remembered
    def imported(self, path: str, binding: Binding) -> list[Reached]:
        """Each step of an import, from its module to what it names."""
        route = self.rules.route(path, binding)
        if route is None:
            return [OUTSIDE]
        place, names = route
        steps = [Reached(place, len(names))]
        for name in names:
            if (found := self._step(place, name, False)) is None:
                break
            place = found
            steps.append(Reached(place, steps[-1].left - 1))
        return steps

    def follow(self, place: Destination, names: Sequence[str]) -> Reached:
        return self._walk(place, names, True)

    def own(self, place: Destination, name: str) -> Destination | None:
        """A member that is not inherited."""
        if self.rules.CLOSED_TYPES and not place.twins:
            symbol = f"{place.symbol}.{name}"
            return (
                Destination(place.path, symbol, "", place.certain)
                if self.index.entry(place.path, symbol).kind
                else None
            )
        return self._step(place, name, False)

    @remembered
    def ancestors(self, place: Destination) -> list[Destination]:
        """A type's bases in the project, depth first, with a shared base after all that derive from it."""
        found: list[Destination] = []
        waiting = self._bases(place)[::-1]
        for _ in range(_LONGEST_CHAIN):
            if not waiting:
                break
            base = waiting.pop()
            found = [*(other for other in found if other != base), base]
            waiting += self._bases(base)[::-1]
        return found

    @remembered
    def _bases(self, place: Destination) -> list[Destination]:
        bases = []
        for path in (place.path, *place.twins[:_MOST_TWINS]):
            entry = self.index.entry(path, place.symbol)
            for name in entry.bases:
                reached = self.name(path, place.symbol.rpartition(".")[0], entry.package, name, inherit=False)
                if reached and reached.place.symbol and not reached.left:
                    bases.append(reached.place)
        if self.rules.IMPLICIT_SELF and self.index.entry(*place[:2]).kind == "constant":
            enum = place._replace(symbol=place.symbol.rpartition(".")[0])
            bases += [enum] if self.index.entry(*enum[:2]).kind == "enum" else []
        return [base for base in bases if base[:2] != place[:2]]

    def _in_scopes(
        self, path: str, scope: str, package: str, name: str, inherit: bool
    ) -> Iterator[Destination]:
        for prefix in prefixes(scope):
            kind = self.index.entry(path, prefix).kind
            found = None
            if kind in FUNCTIONS or (kind == "variable" and not self.rules.IMPLICIT_SELF):
                inner = self.index.entry(path, f"{prefix}.{name}").kind
                if inner and (inner != "method" or self.rules.IMPLICIT_SELF):
                    found = Destination(path, f"{prefix}.{name}")
            elif self.rules.IMPLICIT_SELF:
                owner = self._type(path, prefix, package) or Destination(path, prefix)
                found = self._step(owner, name, inherit)
                # A constructor has its class's name, but the name means the class.
                found = None if found and f".{found.symbol}".endswith(f".{name}.{name}") else found
            elif kind == "module":
                found = self._step(Destination(path, prefix), name, False)
            if found and found.path:
                yield found

    @remembered
    def _type(self, path: str, name: str, package: str) -> Destination | None:
        if self.index.entry(path, name).kind:
            return self._with_twins(path, name, package)
        reached = self.name(path, "", package, name, inherit=False)  # Its methods are here, but it is not.
        return reached.place if reached and reached.place.symbol and not reached.left else None

    def _with_twins(self, path: str, symbol: str, package: str) -> Destination:
        if self.rules.IMPLICIT_SELF and (found := self._step(Destination(space=package), symbol, False)):
            return Destination(
                path, symbol, twins=tuple(t for t in (found.path, *found.twins) if t and t != path)
            )
        return Destination(path, symbol)

    def _around(self, path: str, package: str, names: Sequence[str], inherit: bool) -> Reached | None:
        for start, rest in self.rules.surroundings(path, package, names):
            if (reached := self._walk(start, rest, inherit)).place.path and reached.left < len(names):
                return reached
        return None

    def _walk(self, place: Destination, names: Sequence[str], inherit: bool) -> Reached:
        for done, name in enumerate(names):
            if (found := self._step(place, name, inherit)) is None:
                return Reached(place, len(names) - done)
            place = found
        return Reached(place, 0)

    def _step(self, place: Destination, name: str, inherit: bool) -> Destination | None:
        found = self._member(place, name, inherit and bool(place.symbol))
        return found._replace(certain=False) if found and not place.certain else found

    @remembered
    def _member(self, place: Destination, name: str, inherit: bool) -> Destination | None:
        if (found := self._own(place, name, {}, 0)) or not inherit:
            return found
        return next(filter(None, (self._step(base, name, False) for base in self.ancestors(place))), None)

    def _own(self, place: Destination, name: str, trail: _Trail, depth: int) -> Destination | None:
        """A member that a place defines or re-exports, rather than inherits."""
        if (place, name) not in trail and depth < _LONGEST_CHAIN:
            trail[place, name] = None
            trail[place, name] = self._find_own(place, name, trail, depth + 1)
        return trail.get((place, name))

    def _find_own(self, place: Destination, name: str, trail: _Trail, depth: int) -> Destination | None:
        if not place.path:
            return self.rules.child(place, name)
        if place.symbol:
            symbol = f"{place.symbol}.{name}"
            files = [p for p in (place.path, *place.twins[:_MOST_TWINS]) if self.index.entry(p, symbol).kind]
            found = place_among(files, symbol) or self.rules.child(place, name)
            if found or self.rules.IMPLICIT_SELF or self.index.entry(*place[:2]).kind != "module":
                return found
            return self._own(
                Destination(place.path), name, trail, depth
            )  # An inline module's imports are the file's.
        entry = self.index.entry(place.path, name)
        for binding in entry.bindings:
            if (found := self._through(place.path, binding, None, trail, depth)) and found.path:
                return found
        if entry.kind:
            return Destination(place.path, name)
        if found := self.rules.child(place, name):
            return found
        wildcards = self.index.entry(place.path, EVERYTHING).bindings if self.rules.WILDCARDS else ()
        reached = (self._through(place.path, binding, name, trail, depth) for binding in wildcards)
        return self.rules.by_wildcard(found for found in reached if found and found.path)

    def _through(
        self, path: str, binding: Binding, last: str | None, trail: _Trail, depth: int
    ) -> Destination | None:
        if (route := self.rules.route(path, binding)) is None:
            return None
        place, names = route
        for name in (*names, last) if last else names:
            if (found := self._own(place, name, trail, depth)) is None:
                return None
            place = found if place.certain else found._replace(certain=False)
        return place


def prefixes(scope: str) -> Iterator[str]:
    while scope:
        yield scope
        scope = scope.rpartition(".")[0]
