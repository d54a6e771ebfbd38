"""Go: a package is a folder, and `go.mod` says which import paths are the project's own."""

from collections.abc import Collection, Iterable, Sequence

from lodemap.projections.links.index import remembered
from lodemap.projections.links.interface import MODULES, Binding, Interface
from lodemap.projections.links.languages.rules import ImportRoute, Rules
from lodemap.projections.links.places import Destination, folder_of, join, nearest, place_among, upwards

_TESTS = "/_test"


class Go(Rules):
    LANGUAGES = ("go",)
    MANIFEST = "go.mod"
    TYPED = STRUCTURAL = SEVERAL_RESULTS = True

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        yield from (f"go.mod:{module}" for module in interface.settings.get("module", ()))
        if path.endswith(".go"):
            space = _space(path)
            yield f"go:{space}"
            yield from (f"go:{space}:{name}" for name, entry in interface.entries.items() if entry.kind)

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        found = self._package(folder_of(path), binding.module)
        return (found, ()) if found else None

    def child(self, place: Destination, name: str) -> Destination | None:
        if place.symbol:
            name = f"{place.symbol}.{name}"
        space = _space(place.path) if place.path else place.space
        return place_among(self.index.offering(f"go:{space}:{name}"), name)

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        yield Destination(space=_space(path)), names
        if path.endswith("_test.go") and not package.endswith("_test"):
            yield Destination(space=folder_of(path)), names
        if len(names) > 1 and (found := self._named_packages(path).get(names[0])):
            yield found, names[1:]

    @classmethod
    def exports(cls, symbol: str) -> bool:
        return symbol.rpartition(".")[2][:1].isupper()

    def hides(self, place: Destination, path: str) -> bool:
        return not self.exports(place.symbol) and folder_of(place.path) != folder_of(path)

    def imported_files(self, space: Destination, used: Collection[str]) -> Iterable[str]:
        # A package that is imported for its side effects is depended on as a whole.
        files = [path for path in used if _space(path) == space.space]
        return files or self.index.offering(f"go:{space.space}")

    @remembered
    def _named_packages(self, path: str) -> dict[str, Destination]:
        """A file's imports by the name in their `package` clause, which need not be their folder's."""
        named = {}
        for binding in self.index.entry(path, MODULES).bindings:
            if found := self._package(folder_of(path), binding.module):
                for file in self.index.offering(f"go:{found.space}")[:1]:
                    named[self.index.entry(file, "*").package] = found
        return named

    @remembered
    def _package(self, folder: str, imported: str) -> Destination | None:
        manifest = next(filter(self.index.exists, (join(up, "go.mod") for up in upwards(folder))), "")
        settings = self.index.settings(manifest)
        for module in upwards(imported):
            homes = [join(folder_of(manifest), to) for to in settings.get(f"replace:{module}", ())]
            homes += map(folder_of, nearest(self.index.offering(f"go.mod:{module}"), f"{folder}/"))
            if homes:
                return Destination(space=join(homes[0], imported[len(module) :]))
        return None


def _space(path: str) -> str:
    """What a folder's test files define is visible only to each other."""
    return folder_of(path) + _TESTS * path.endswith("_test.go")
