"""Lua: `require` gives what a file returns, and whatever is not `local` is visible in every file."""

from collections.abc import Iterable, Sequence

from lodemap.domain.facts import PRIVATE
from lodemap.projections.links.index import remembered
from lodemap.projections.links.interface import Binding, Interface
from lodemap.projections.links.languages.rules import ImportRoute, Rules, names_in
from lodemap.projections.links.places import Destination, folder_of, join, nearest, place_among, upwards

_ROOTS = ("", "lua", "src", "lib")


class Lua(Rules):
    LANGUAGES = ("lua",)
    WILDCARDS = False

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        yield f"lua require:{_module_path(path).rpartition('/')[2]}"
        for name, entry in interface.entries.items():
            root = name.partition(".")[0]
            is_variable = entry.kind == "variable" and root == name  # Only a `local` one is a symbol.
            if (
                entry.kind
                and not is_variable
                and not any(PRIVATE in each.marks for each in interface.declarations.get(root, ()))
            ):
                yield f"lua:{name}"

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        if not binding.module:
            is_defined = self.index.entry(path, binding.name).kind
            return (Destination(path, binding.name), ()) if is_defined else None
        if (file := self._file(folder_of(path), binding.module.replace(".", "/"))) is None:
            return None
        for returned in self.index.entry(file.path, "return").bindings:
            if self.index.entry(file.path, returned.name).kind:
                file = file._replace(symbol=returned.name)
        return file, names_in(binding.name)

    def child(self, place: Destination, name: str) -> Destination | None:
        """Any file may add to a global table."""
        if place.path and place.path not in self.index.offering(f"lua:{place.symbol}"):
            return None
        symbol = f"{place.symbol}.{name}".lstrip(".")
        return place_among(self.index.offering(f"lua:{symbol}"), symbol, certain=False)

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        yield Destination(), names
        if len(names) > 1 and (added := self.child(Destination(), ".".join(names[:2]))):
            yield added, names[2:]  # To a table that the host program defines.

    @remembered
    def _file(self, folder: str, module: str) -> Destination | None:
        """`package.path` is set at run time, so the usual roots are tried, and then any folder."""
        files = self.index.offering(f"lua require:{module.rpartition('/')[2]}")
        by_stem = {_module_path(file): file for file in reversed(files)}
        starts = [*upwards(folder)]
        for stem in (join(above, root, module) for above in reversed(starts) for root in _ROOTS):
            if stem in by_stem:
                return Destination(by_stem[stem])
        closest = nearest(
            [file for stem, file in by_stem.items() if stem.endswith(f"/{module}")], f"{folder}/"
        )
        return Destination(closest[0], certain=False) if len(closest) == 1 and "/" in module else None


def _module_path(path: str) -> str:
    return path.removesuffix(".lua").removesuffix("/init")
