"""Swift: the files of a SwiftPM target see each other, and those of the targets that they import."""

import re
from collections.abc import Collection, Iterable, Sequence

from lodemap.domain.facts import EVERYTHING, PRIVATE
from lodemap.projections.links.index import remembered
from lodemap.projections.links.inference import is_common
from lodemap.projections.links.interface import Binding, Interface
from lodemap.projections.links.languages.rules import ImportRoute, Rules
from lodemap.projections.links.places import Destination, folder_of, join, place_among, upwards

_TARGET = re.compile(r"(?:Sources?|srcs?|Tests|Plugins)/([^/]+)")
_NO_TARGET = "."
"""The module of the files outside any package, as those of an Xcode project."""


class Swift(Rules):
    LANGUAGES = ("swift",)
    IMPLICIT_SELF = TYPED = True
    WILDCARDS = CALLS_SUPER = False

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        for name, entry in interface.entries.items():
            if entry.kind:
                owner, _, method = name.rpartition(".")
                if owner and not (owner in interface.entries and interface.entries[owner].kind):
                    yield f"swift extension:{method}"
                    yield f"swift:{name}"
                elif not any(PRIVATE in each.marks for each in interface.declarations.get(name, ())):
                    yield f"swift:{name}"

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        return Destination(space=binding.module), ()

    def child(self, place: Destination, name: str) -> Destination | None:
        if place.symbol:  # Any file may extend a type.
            symbol = f"{place.symbol}.{name}"
            return place_among(self.index.offering(f"swift:{symbol}"), symbol)
        files = self.index.offering(f"swift:{name}") if place.space else []
        return place_among([file for file in files if self._module(folder_of(file)) == place.space], name)

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        modules = self._visible(path)
        yield from ((Destination(space=module), names) for module in modules)
        if names[0] in modules:
            yield Destination(space=names[0]), names[1:]

    def extensions(self, path: str, package: str, method: str) -> Iterable[Destination]:
        """Those of a library's types. A project's own types have theirs as members."""
        for file in () if is_common(method) else self.index.offering(f"swift extension:{method}"):
            if self._module(folder_of(file)) in self._visible(path):
                for name in self.index.entry(file, f".{method}").methods:
                    if not self.index.offering(f"swift:{name.rpartition('.')[0]}"):
                        yield Destination(file, name, certain=False)

    def imported_files(self, space: Destination, used: Collection[str]) -> Iterable[str]:
        return [path for path in used if self._module(folder_of(path)) == space.space]

    def definition(self, place: Destination) -> Destination | None:
        """Calling a type runs its `init`."""
        symbol = f"{place.symbol}.init"
        return place_among(self.index.offering(f"swift:{symbol}"), symbol, certain=False)

    def _visible(self, path: str) -> list[str]:
        imported = (binding.module for binding in self.index.entry(path, EVERYTHING).bindings)
        return [self._module(folder_of(path)), *imported]

    @remembered
    def _module(self, folder: str) -> str:
        for above in upwards(folder):
            if self.index.exists(manifest := join(above, "Package.swift")):
                settings = self.index.settings(manifest)
                targets = {
                    join(above, path): key.removeprefix("target:") for key, (path, *_) in settings.items()
                }
                if named := next(filter(None, map(targets.get, upwards(folder))), None):
                    return named
                if found := _TARGET.match(folder[len(above) :].lstrip("/")):
                    return found[1]
        return _NO_TARGET
