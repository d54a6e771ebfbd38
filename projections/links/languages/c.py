"""C and C++: a file sees what its headers declare, and theirs; the body may be in any source file."""

from collections.abc import Iterable, Sequence

from lodemap.domain.facts import EVERYTHING
from lodemap.projections.links.index import remembered
from lodemap.projections.links.interface import Binding, Interface
from lodemap.projections.links.languages.rules import ImportRoute, Rules
from lodemap.projections.links.places import Destination, folder_of, join, nearest, place_among, upwards


class C(Rules):
    LANGUAGES = ("c", "cpp")
    IMPLICIT_SELF = True
    WILDCARDS = False

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        yield f"include:{path.rpartition('/')[2]}"
        yield from (f"c:{name}" for name, entry in interface.entries.items() if entry.kind)

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        found = self._header(folder_of(path), binding.module, binding.form == "system")
        return (found, ()) if found else None

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        # Symbols are named without their namespaces, so leading names are dropped until one is known.
        for skipped, name in enumerate(names if names[0] != "std" else ()):
            if files := self.index.offering(f"c:{name}"):
                visible = [file for file in files if file == path or file in self._visible(path)]
                if skipped:
                    visible = [f for f in visible if names[skipped - 1] in self._namespaces(f, name)]
                if found := place_among(visible, name):
                    yield found, names[skipped + 1 :]

    def definition(self, place: Destination) -> Destination | None:
        if self.index.entry(place.path, place.symbol).kind != "declaration":
            return None
        files = self.index.offering(f"c:{place.symbol}")
        bodies = [file for file in files if self.index.entry(file, place.symbol).kind != "declaration"]
        # A file that does not include the declaration may have a private function of the same name.
        including = [file for file in bodies if place.path in self._visible(file)]
        return place_among(including or bodies, place.symbol, certain=len(including) == 1)

    def _namespaces(self, path: str, symbol: str) -> list[str]:
        return self.index.entry(path, symbol).package.split(".")

    @remembered
    def _visible(self, path: str) -> frozenset[str]:
        seen, waiting = {path}, [path]
        while waiting:
            found = self._included(waiting.pop()) - seen
            seen |= found
            waiting += found
        return frozenset(seen)

    @remembered
    def _included(self, path: str) -> set[str]:
        routes = (self.route(path, binding) for binding in self.index.entry(path, EVERYTHING).bindings)
        return {route[0].path for route in routes if route}

    @remembered
    def _header(self, folder: str, name: str, is_system: bool) -> Destination | None:
        if not is_system and self.index.exists(beside := join(folder, name)):
            return Destination(beside)
        # The build's include path is unknown, so any folder may be on it.
        offered = self.index.offering(f"include:{name.rpartition('/')[2]}")
        files = [file for file in offered if f"/{file}".endswith(f"/{name}")]
        usual = {join(up, root, name) for up in upwards(folder) for root in ("include", "")}
        if is_system and "/" not in name:
            files = [file for file in files if f"/{file}".endswith(f"/include/{name}")]
        closest = nearest([file for file in files if file in usual] or files, f"{folder}/")
        if len(closest) == 1:
            return Destination(closest[0], certain=len(files) == 1 and closest[0] in usual)
        return None
