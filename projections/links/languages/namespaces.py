"""Languages in which a type has one global name, whichever file holds it: Java, Kotlin, PHP and Ruby."""

from collections.abc import Collection, Iterable, Sequence

from lodemap.domain.facts import EVERYTHING
from lodemap.projections.links.inference import is_common
from lodemap.projections.links.interface import Binding, Interface
from lodemap.projections.links.languages.rules import ImportRoute, Rules, names_in
from lodemap.projections.links.places import (
    Destination,
    folder_of,
    join,
    nearest,
    place_among,
    stem_of,
    upwards,
)


class Namespaced(Rules):
    IMPLICIT_SELF = True

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        for name, entry in interface.entries.items():
            if entry.kind and "." not in name:
                yield cls._key(entry.package, name)

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        return Destination(), names_in(binding.module)

    def child(self, place: Destination, name: str) -> Destination | None:
        if place.path:
            return None
        found = place_among(self.index.offering(self._key(place.space, name)), name)
        return found or Destination(space=f"{place.space}.{name}".lstrip("."))

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        yield Destination(space=package), names
        if package and len(names) > 1:
            yield Destination(), names

    def imported_files(self, space: Destination, used: Collection[str]) -> Iterable[str]:
        return [path for path in used if self.index.entry(path, EVERYTHING).package == space.space]

    @classmethod
    def _key(cls, package: str, name: str) -> str:
        return f"{cls.LANGUAGES[0]}:" + f"{package}.{name}".lstrip(".")


class Jvm(Namespaced):
    LANGUAGES = ("java", "kotlin")
    TYPED = OVERLOADS = CLOSED_TYPES = True

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        yield from super().offers(path, interface)
        if path.endswith(".kt"):
            stem, first = stem_of(path), interface.entries.get(EVERYTHING)
            yield "facade " + cls._key(first.package if first else "", f"{stem[:1].upper()}{stem[1:]}Kt")

    def child(self, place: Destination, name: str) -> Destination | None:
        # To Java, the functions of `text.kt` are members of a class `TextKt`.
        if not place.path and name.endswith("Kt"):
            for file in self.index.offering(f"facade {self._key(place.space, name)}"):
                return Destination(file)
        return super().child(place, name)

    def extensions(self, path: str, package: str, method: str) -> Iterable[Destination]:
        if not path.endswith((".kt", ".kts")):
            return
        names = [binding.module for binding in self.index.entry(path, method).bindings]
        if not is_common(method):
            spaces = [package, *(binding.module for binding in self.index.entry(path, EVERYTHING).bindings)]
            names += (f"{space}.{method}" for space in spaces)
        for space, _, name in (each.rpartition(".") for each in names):
            for file in self.index.offering(self._key(space, name)):
                if self.index.entry(file, name).kind == "function":
                    yield Destination(file, name, certain=False)


class Php(Namespaced):
    LANGUAGES = ("php",)
    IMPLICIT_SELF = False

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        if binding.form != "file":
            return super().route(path, binding)
        if self.index.exists(file := join(folder_of(path), binding.module)):
            return Destination(file), ()
        # What comes before the literal, such as `ROOT . "/a.php"`, is probably a folder above.
        files = filter(self.index.exists, (join(above, binding.module) for above in upwards(folder_of(path))))
        return next(((Destination(file, certain=False), ()) for file in files), None)

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        yield Destination(space=package), names
        # Functions fall back to the global namespace; classes do not.
        if package and len(names) == 1 and not names[0][:1].isupper():
            yield Destination(), names


class Ruby(Namespaced):
    LANGUAGES = ("ruby",)

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        for name, entry in interface.entries.items():
            if entry.kind in ("class", "module", "constant"):
                yield cls._key("", name)
        if "lib/" in path:
            yield f"ruby require:{f'/{path}'.partition('/lib/')[2]}"

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        file = f"{binding.module.removesuffix('.rb')}.rb"
        if binding.form == "relative":
            files = [join(folder_of(path), file)]
        else:
            files = nearest(self.index.offering(f"ruby require:{file}"), path)
            files += (join(up, root, file) for up in upwards(folder_of(path)) for root in ("test", "spec"))
        return next(((Destination(found), ()) for found in filter(self.index.exists, files)), None)

    def child(self, place: Destination, name: str) -> Destination | None:
        if place.path and not place.symbol:
            return None
        # Any file may reopen a module, and a namespace may have no file at all.
        symbol = f"{place.symbol or place.space}.{name}".lstrip(".")
        found = place_among(self.index.offering(self._key("", symbol)), symbol)
        return found or (None if place.path else Destination(space=symbol))

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        if names[0][:1].isupper():
            yield Destination(), names
