"""Works out which symbols one expression in one file leads to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lodemap.domain.expressions import is_name
from lodemap.domain.files import Role
from lodemap.projections.links import dispatch, inference
from lodemap.projections.links.declared import Site
from lodemap.projections.links.edges import CALLS, INHERITS, USES
from lodemap.projections.links.expression_parts import ExpressionParts
from lodemap.projections.links.index import MappedFile
from lodemap.projections.links.lookup import FUNCTIONS
from lodemap.projections.links.places import Destination, nearest
from lodemap.projections.links.types import Types
from lodemap.projections.links.values import Value, alternatives, may_be_extended

_MOST_TWINS = 4
"""A name that more files than this define, such as a Ruby namespace, stands for none of them."""


class End(NamedTuple):
    kind: str
    place: Destination
    overloads: int = 0
    exact: bool = False


class Meaning(NamedTuple):
    ends: list[End]
    unknown: str = ""
    """The name of a member whose receiver's type is unknown."""
    outside: str = ""
    """A name that is known to be a library's."""
    may_dispatch: bool = False
    """It is called on a library's type, which may be an interface or a base of the project's."""


_NOTHING = Meaning([])


class Meanings:
    def __init__(self, types: Types, file: MappedFile) -> None:
        self._types = types
        self._lookup = types.lookup
        self._index = types.index
        self._rules = types.rules
        self._file = file
        self._path = file.path

    def of(self, kind: str, site: Site, expression: ExpressionParts) -> Meaning:
        types, called, ends = self._types, kind == CALLS, []
        callee, token, _, name, is_member, *_ = expression
        if kind == INHERITS:
            found = self._base(site, callee)
        elif is_name(callee):
            start, left = types.start(site, callee, called)
            if not (left or is_member):
                return Meaning(self._reached(kind, site, start, callee, token)) if start else _NOTHING
            if left and start and not start.is_object and self._is_symbol(start.place):
                ends += self._ends(USES, start.place)
            found = alternatives(types.members(site, start, left, called) if left else start)
        else:
            found = alternatives(types.reference(site, callee, called=called))
        reached = [end for each in found for end in self._reached(kind, site, each, callee, token)]
        if reached or not is_member:
            return Meaning(ends + reached)
        # A field is no symbol, and one that is called may hold any function.
        is_explained = found and (not called or all(each.is_library for each in found))
        if not is_explained:
            return Meaning(ends, unknown=name)
        on_type = any(each.receiver and may_be_extended(each.receiver) for each in found)
        return Meaning(ends, outside=name, may_dispatch=called and on_type)

    def _base(self, site: Site, name: str) -> list[Value]:
        reached = self._lookup.name(*site[:3], name)
        return [Value(reached.place, False)] if reached and not reached.left else []

    def _reached(self, kind: str, site: Site, value: Value, callee: str, token: str) -> list[End]:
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
                End(kind, end._replace(certain=sure and end.certain), mask, exact)
                for member, mask in masks.items()
                for end in self.choose(member)
            ]
        return [end._replace(exact=exact) for end in self._ends(kind, place)]

    def _is_symbol(self, place: Destination) -> bool:
        return bool(place.symbol and self._index.entry(place.path, place.symbol).kind)

    def _ends(self, kind: str, place: Destination) -> list[End]:
        places = self.choose(place)
        for chosen in places[:1]:
            if body := self._rules.definition(chosen):
                places = [*places, *self.choose(body)]
        return [End(kind, end) for end in places]

    def choose(self, place: Destination) -> list[Destination]:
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
