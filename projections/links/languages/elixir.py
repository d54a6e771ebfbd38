"""Elixir: a module has one global name, whichever file holds it."""

from collections.abc import Iterable, Sequence

from lodemap.projections.links.interface import Binding, Interface
from lodemap.projections.links.languages.rules import ImportRoute, Rules, names_in
from lodemap.projections.links.places import Destination, place_among


class Elixir(Rules):
    LANGUAGES = ("elixir",)

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        return (f"elixir:{name}" for name, entry in interface.entries.items() if entry.kind == "module")

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        first, *rest = names_in(binding.module)
        aliases = [each.module for each in self.index.entry(path, first).bindings if each != binding]
        module = ".".join([aliases[0] if aliases else first, *rest]).replace("__MODULE__", binding.scope)
        nested = f"{binding.scope}.{module}"
        module = nested if self.index.entry(path, nested).kind == "module" else module
        return self._module(module), names_in(binding.name)

    def child(self, place: Destination, name: str) -> Destination | None:
        if not name[:1].isupper() or (place.path and not place.symbol):
            return None
        return self._module(f"{place.symbol or place.space}.{name}".lstrip("."))

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        yield Destination(), names

    def _module(self, name: str) -> Destination:
        """`A.B.C` may exist though `A.B` does not."""
        return place_among(self.index.offering(f"elixir:{name}"), name) or Destination(space=name)
