"""What declarations alone say: the type that a name means, its bases and members, a function's overloads."""

from typing import NamedTuple

from lodemap.domain import expressions as spelled
from lodemap.domain.expressions import Type, parse_type
from lodemap.domain.facts import EVERYTHING, Declaration
from lodemap.projections.links import values
from lodemap.projections.links.index import remembered
from lodemap.projections.links.lookup import FUNCTIONS, Lookup, Reached
from lodemap.projections.links.overloads import Argument, Overload
from lodemap.projections.links.places import Destination
from lodemap.projections.links.values import SELF, Value

MOST_HOPS = 6
"""How many declarations are followed from one to the next, which also ends every cycle."""


class Site(NamedTuple):
    """Where an expression stands."""

    path: str
    scope: str
    package: str
    hops: int = 0


class DeclaredTypes:
    """All answers hold for one state of one checkout."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup = lookup
        self.index = lookup.index
        self.rules = lookup.rules

    def _type_of(self, site: Site, expression: str) -> Value | None:
        """The type of a value, where it is written in place of a type. No declaration says that."""
        return None

    @remembered
    def lineage(self, place: Destination) -> list[Value]:
        """A type and all its bases, a library's last, with their arguments in terms of its own."""
        found, waiting = dict[tuple[str, str], Value](), [Value(place)]
        while waiting and len(found) < 64:
            each = waiting.pop(0)
            if found.setdefault((each.place.path, each.place.symbol or each.name), each) is not each:
                continue
            for declaration in self._declarations(each.place) if each.place.path else ():
                site = self._site(each.place, each.place.symbol.rpartition(".")[0], MOST_HOPS)
                for base in declaration.bases:
                    value = values.substituted(self._type(site, parse_type(base)), each.arguments, None)
                    waiting += [value] if value else []
        inside = [
            found.get(base[:2], Value())._replace(place=base)
            for base in (place, *self.lookup.ancestors(place))
        ]
        return inside + [each for each in found.values() if each.is_library]

    @remembered
    def owners(self, place: Destination, name: str) -> list[tuple[Value, Destination]]:
        """Each type of a lineage that has a symbol or field of this name, with where that is."""
        found = []
        for owner in self.lineage(place):
            if not owner.is_library:
                member = self.lookup.own(owner.place, name)
                if not member and self.index.declarations(
                    owner.place.path, field := f"{owner.place.symbol}.{name}"
                ):
                    member = Destination(owner.place.path, field)
                if member and member.symbol:
                    found.append((owner, member))
        return found

    def parameters(self, place: Destination, declaration: Declaration) -> list[Value | None]:
        site = self._site(place, place.symbol, MOST_HOPS)
        marks = spelled.OPTIONAL + spelled.VARIADIC + spelled.RECEIVER
        return [self._type(site, parse_type(each.lstrip(marks))) for each in declaration.parameters or ()]

    def _type(self, site: Site, written: Type) -> Value | None:
        name = written.name
        if name == spelled.ANY:
            return None
        if name == "ReturnType" and written.arguments:
            return self._type_of(site, f"{written.arguments[0].name} {spelled.CALL}")
        arguments = tuple(self._type(site, each) for each in written.arguments)
        if name == SELF and not site.hops:
            owner = self.lookup.owner(*site[:3])
            return owner and Value(owner)
        if name == SELF or not (name[0].isalpha() or name[0] in "_$^"):
            return Value(name=name, arguments=arguments)
        reached = self._type_named(*site[:3], name)
        if reached is None or not reached.place.path:
            is_nullable = name.endswith("Optional") and arguments and not self.rules.TYPED
            return arguments[0] if is_nullable else values.library_type(name, arguments)
        place = (not reached.place.symbol and self.rules.definition(reached.place)) or reached.place
        kind = self._kind(place)
        if reached.left or not place.symbol or kind in FUNCTIONS:
            return None
        if kind == "variable":  # An alias of a type, or `typeof` of an object.
            return self._type_of(site, name)
        return Value(place._replace(certain=False), arguments=arguments)

    @remembered
    def _type_named(self, path: str, scope: str, package: str, name: str) -> Reached | None:
        return self.lookup.name(path, scope, package, name, is_type=True)

    @remembered
    def _overloads(self, place: Destination) -> list[Overload]:
        found = []
        for path in (place.path, *place.twins):
            member = place._replace(path=path, twins=())
            functions = [
                pair for pair in enumerate(self._declarations(member)) if pair[1].parameters is not None
            ]
            for index, declaration in functions:
                parameters = [self._described(each) for each in self.parameters(member, declaration)]
                found.append(Overload(member, index, len(functions) > 1, declaration, parameters))
        return found

    def _described(self, value: Value | None) -> Argument:
        if value is None or not value.place.symbol:
            return Argument(value)
        names = [each.place.symbol or each.name for each in self.lineage(value.place)]
        return Argument(value, tuple(names), self._kind(value.place))

    def _declarations(self, place: Destination) -> tuple[Declaration, ...]:
        return self.index.declarations(place.path, place.symbol)

    def _kind(self, place: Destination) -> str:
        return self.index.entry(place.path, place.symbol).kind if place.path else ""

    def _site(self, place: Destination, scope: str, hops: int) -> Site:
        top = self.index.entry(place.path, place.symbol.partition(".")[0])
        package = top.package if top.kind else self.index.entry(place.path, EVERYTHING).package
        return Site(place.path, scope, package, hops)
