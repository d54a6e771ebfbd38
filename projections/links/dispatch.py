"""Finds the methods that a method overrides or implements, so that a call to those can reach it."""

from collections.abc import Iterator

from lodemap.domain.expressions import GENERIC, VALUE
from lodemap.domain.facts import PRIVATE, Declaration
from lodemap.projections.links.declared import Site
from lodemap.projections.links.index import remembered
from lodemap.projections.links.interface import Interface
from lodemap.projections.links.overloads import plain_name, signature
from lodemap.projections.links.places import Destination
from lodemap.projections.links.types import Types

CONSTRUCTORS = ("constructor", "initialize", "__construct", "__init__", "__new__")


def offers(family: str, interface: Interface) -> Iterator[str]:
    for entry in interface.entries.values():
        yield from (f"{family} abstract:{name}" for name in entry.abstract)


class Dispatch:
    def __init__(self, types: Types, family: str) -> None:
        self.index = types.index
        self._types = types
        self._family = family

    def overridden(
        self, site: Site, method: str, declaration: Declaration
    ) -> Iterator[tuple[Destination, int]]:
        """Each method, with the bit of the overload that is meant, or 0 if it has none."""
        types, name = self._types, method.rpartition(".")[2]
        if constructed(method) or PRIVATE in declaration.marks:
            return
        owner = types.lookup.owner(site.path, site.scope, site.package)
        by_shape = types.rules.STRUCTURAL and self.index.is_offered(f"{self._family} abstract:{name}")
        if not (by_shape or declaration.bases or (owner and types.lookup.ancestors(owner))):
            return
        # The methods of an anonymous class have only the base that they name.
        is_member = owner is not None and owner.symbol.rpartition(".")[2] == site.scope.rpartition(".")[2]
        starts = [owner] if owner and is_member else []
        named = (types.value(site, VALUE + base) for base in declaration.bases)
        starts += (each.place._replace(certain=True) for each in named if each and each.place.symbol)
        bases = (base for start in starts for base in (start, *types.lookup.ancestors(start)))
        found = [member for base in bases if (member := types.lookup.own(base, name))]
        if owner and is_member and types.rules.STRUCTURAL:
            # Where interfaces are met by shape alone, a method of an embedded type is hidden, not overridden.
            found = [] if types.rules.SEVERAL_RESULTS else found
            found += self._by_shape(owner, name)
        for member in dict.fromkeys(found):
            if member.symbol == method and member.path in (site.path, *(each.path for each in starts)):
                continue  # Itself, or its own declaration in a header.
            if not self.index.entry(*member[:2]).kind:
                continue
            overloads = [each for each in self.index.declarations(*member[:2]) if each.parameters is not None]
            if not (types.rules.OVERLOADS and overloads and declaration.parameters is not None):
                yield member, 0
                continue
            for index, each in enumerate(overloads):
                if PRIVATE not in each.marks and _agree(each, declaration):
                    yield member, bit(index) * (len(overloads) > 1)

    def _by_shape(self, owner: Destination, name: str) -> Iterator[Destination]:
        for path in self.index.offering(f"{self._family} abstract:{name}"):
            for method in self.index.entry(path, f".{name}").methods:
                interface = Destination(path, method.rpartition(".")[0])
                if name in self.index.entry(*interface[:2]).abstract and self._satisfies(owner, interface):
                    yield Destination(path, method, certain=False)

    @remembered
    def _satisfies(self, owner: Destination, interface: Destination) -> bool:
        types = self._types
        for part in types.lineage(interface):
            for name in self.index.entry(*part.place[:2]).abstract if part.place.path else ():
                if not (found := types.owners(owner, name)):
                    if any(each.is_library for each in types.lineage(owner)):
                        continue  # A library's base may have it.
                    return False
                wanted = self.index.declarations(part.place.path, f"{part.place.symbol}.{name}")
                given = self.index.declarations(*found[0][1][:2])
                if types.rules.TYPED and wanted and given and not _agree(wanted[0], given[0]):
                    return False
        return True


def constructed(method: str) -> str:
    """The class that a method constructs, or "" if it is no constructor."""
    owner, _, name = method.rpartition(".")
    return owner if name in (*CONSTRUCTORS, owner.rpartition(".")[2]) else ""


def bit(index: int) -> int:
    """An overload's place in a mask. Past the mask's width, they share the last."""
    return 1 << min(index, 62)


def _agree(base: Declaration, own: Declaration) -> bool:
    first, second = signature(base), signature(own)
    return len(first) == len(second) and all(
        plain_name(a) == plain_name(b) or GENERIC in a + b or "?" in a + b
        for a, b in zip(first, second, strict=True)
    )
