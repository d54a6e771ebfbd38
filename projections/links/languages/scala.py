"""Scala: Java's packages, with chained package clauses, relative imports and `apply`."""

from collections.abc import Iterable, Sequence

from lodemap.domain.facts import EVERYTHING
from lodemap.projections.links.interface import Binding
from lodemap.projections.links.languages.namespaces import Jvm
from lodemap.projections.links.languages.rules import ImportRoute, names_in
from lodemap.projections.links.places import Destination


class Scala(Jvm):
    LANGUAGES = (*Jvm.LANGUAGES, "scala")  # type: ignore[assignment]
    OVERLOADS = False

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        first, *rest = names_in(binding.module) or [""]
        if first == "_root_":
            return Destination(), rest
        entry = self.index.entry(path, first)
        if entry.kind:
            return Destination(path, first), rest
        for earlier in entry.bindings:
            if earlier != binding and not earlier.module.startswith(f"{first}."):
                return Destination(), [*names_in(earlier.module), *rest]
        package = self.index.entry(path, EVERYTHING).package
        for space, names in ((package, [first]), (package, [first, *rest[:1]])):
            if self.index.offering(self._key(space, ".".join(names))):
                return Destination(space=space), [first, *rest]
        return Destination(), [first, *rest]

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        """After `package a` and `package b`, the members of both `a.b` and `a` are visible."""
        yield from super().surroundings(path, package, names)
        outermost = self.index.entry(path, EVERYTHING).package
        while package.startswith(f"{outermost}."):
            package = package.rpartition(".")[0]
            yield Destination(space=package), names

    def definition(self, place: Destination) -> Destination | None:
        """Calling an object runs its `apply`."""
        method = Destination(place.path, f"{place.symbol}.apply", certain=False)
        return method if place.symbol and self.index.entry(*method[:2]).kind else None
