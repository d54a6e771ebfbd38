"""Dart: a library is a file with its parts, and `pubspec.yaml` says where a `package:` import leads."""

from collections.abc import Iterable, Iterator, Sequence

from lodemap.domain.facts import EVERYTHING
from lodemap.projections.links.index import remembered
from lodemap.projections.links.inference import is_common
from lodemap.projections.links.interface import Binding, Interface
from lodemap.projections.links.languages.rules import ImportRoute, Rules, names_in
from lodemap.projections.links.places import Destination, folder_of, join, nearest


class Dart(Rules):
    LANGUAGES = ("dart",)
    MANIFEST = "pubspec.yaml"
    IMPLICIT_SELF = TYPED = True
    WILDCARDS = False

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        yield from (f"pub:{name}" for name in interface.settings.get("package", ()))
        for binding in interface.entries[EVERYTHING].bindings if EVERYTHING in interface.entries else ():
            if binding.form == "part":
                yield f"dart part:{join(folder_of(path), binding.module)}"
        for name in interface.entries:
            owner, _, method = name.rpartition(".")
            if any("extension" in each.marks for each in interface.declarations.get(owner, ())):
                yield f"dart extension:{method}"

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        file = self._file(folder_of(path), binding.module)
        return (Destination(file), names_in(binding.name)) if file else None

    def child(self, place: Destination, name: str) -> Destination | None:
        return None if place.symbol or not place.path else self._exported(place.path, name)

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        library, name = next(iter(self.index.offering(f"dart part:{path}")), path), names[0]
        for file in (library, *self._wildcards(library, name, "part")):
            if self.index.entry(file, name).kind:
                yield Destination(file, name), names[1:]
        if library != path and self.index.entry(library, name).bindings:
            yield Destination(library), names
        for file in self._wildcards(library, name, "import"):
            if found := self._exported(file, name):
                yield found, names[1:]

    def extensions(self, path: str, package: str, method: str) -> Iterable[Destination]:
        for file in () if is_common(method) else self.index.offering(f"dart extension:{method}"):
            for name in self.index.entry(file, f".{method}").methods:
                owner = name.rpartition(".")[0]
                is_extension = any("extension" in each.marks for each in self.index.declarations(file, owner))
                if is_extension and any(at.path == file for at, _ in self.surroundings(path, "", [owner])):
                    yield Destination(file, name, certain=False)

    @classmethod
    def exports(cls, symbol: str) -> bool:
        return not any(name.startswith("_") for name in symbol.split("."))

    @remembered
    def _exported(self, library: str, name: str) -> Destination | None:
        """What a library offers under a name: its own, a part's, or that of a library that it exports."""
        waiting = [library] if self.exports(name) else []
        for file in waiting:
            entry = self.index.entry(file, name)
            if entry.kind:
                return Destination(file, name)
            shown = [
                self._file(folder_of(file), each.module) for each in entry.bindings if each.form == "export"
            ]
            onward = (*shown, *self._wildcards(file, name, "part", "export"))
            waiting += [each for each in onward if each and each not in waiting]
        return None

    def _wildcards(self, path: str, name: str, *forms: str) -> Iterator[str]:
        for binding in self.index.entry(path, EVERYTHING).bindings:
            form, *hidden = binding.form.split()
            if form in forms and name not in hidden and (file := self._file(folder_of(path), binding.module)):
                yield file

    @remembered
    def _file(self, folder: str, uri: str) -> str:
        paths = [join(folder, uri)]
        if uri.startswith("package:"):
            package, _, rest = uri.removeprefix("package:").partition("/")
            manifests = nearest(self.index.offering(f"pub:{package}"), f"{folder}/")
            paths = [join(folder_of(manifest), "lib", rest) for manifest in manifests]
        return next(filter(self.index.exists, paths), "")
