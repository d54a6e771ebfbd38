"""C#: namespaces, the `global using`s of a project, and extension methods."""

from collections.abc import Iterable, Sequence

from lodemap.domain.expressions import RECEIVER
from lodemap.domain.facts import EVERYTHING, Declaration
from lodemap.projections.links.index import remembered
from lodemap.projections.links.interface import Interface
from lodemap.projections.links.languages.namespaces import Namespaced
from lodemap.projections.links.languages.rules import ImportRoute, names_in
from lodemap.projections.links.places import Destination, folder_of, join, upwards


class CSharp(Namespaced):
    LANGUAGES = ("csharp",)
    MANIFEST = ".csproj"
    TYPED = OVERLOADS = CLOSED_TYPES = True

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        if path.endswith(cls.MANIFEST):
            yield f"csproj:{folder_of(path)}"
            return
        yield from super().offers(path, interface)
        if any(binding.form for entry in interface.entries.values() for binding in entry.bindings):
            yield "csharp:global using"
        for name, entry in interface.entries.items():
            if _extends(interface.declarations.get(name, ())):
                yield "extension " + cls._key(entry.package, name.rpartition(".")[2])

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        project = self._project(folder_of(path))
        for space in _around(package):
            yield Destination(space=space), names
        for module in self._usings(project, names[0]):
            yield Destination(), [*names_in(module), *names[1:]]
        for module in self._usings(project, EVERYTHING):
            yield Destination(), [*names_in(module), *names]

    def extensions(self, path: str, package: str, method: str) -> Iterable[Destination]:
        usings = [binding.module for binding in self.index.entry(path, EVERYTHING).bindings]
        usings += self._usings(self._project(folder_of(path)), EVERYTHING)
        for space in dict.fromkeys((*_around(package), *usings)):
            for file in self.index.offering(f"extension {self._key(space, method)}"):
                for name in self.index.entry(file, f".{method}").methods:
                    if _extends(self.index.declarations(file, name)):
                        yield Destination(file, name, certain=False)

    @remembered
    def _project(self, folder: str) -> str:
        """The folder of the nearest project file."""
        return next((above for above in upwards(folder) if self.index.offering(f"csproj:{above}")), "")

    @remembered
    def _usings(self, project: str, alias: str) -> list[str]:
        """What all of a project's files see under an alias, or with none for `EVERYTHING`."""
        files = (
            f for f in self.index.offering("csharp:global using") if self._project(folder_of(f)) == project
        )
        modules = [b.module for file in files for b in self.index.entry(file, alias).bindings if b.form]
        shared = (
            join(above, f"Directory.Build.{kind}")
            for above in upwards(project)
            for kind in ("props", "targets")
        )
        for file in (*self.index.offering(f"csproj:{project}"), *shared):
            modules += self.index.settings(file).get(f"using:{alias}", ())
        return modules


def _around(package: str) -> list[str]:
    return [above.replace("/", ".") for above in upwards(package.replace(".", "/"))]


def _extends(overloads: Iterable[Declaration]) -> bool:
    return any(each.parameters and each.parameters[0].startswith(RECEIVER) for each in overloads)
