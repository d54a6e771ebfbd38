"""Razor: C#'s rules, with the `@using` lines of the import files above a page, and its code-behind file."""

from collections.abc import Iterable, Sequence

from lodemap.domain.facts import EVERYTHING
from lodemap.projections.links.interface import Interface
from lodemap.projections.links.languages.csharp import CSharp
from lodemap.projections.links.languages.rules import ImportRoute
from lodemap.projections.links.places import Destination, folder_of, join, nearest, stem_of, upwards


class Razor(CSharp):
    LANGUAGES = (*CSharp.LANGUAGES, "razor")  # type: ignore[assignment]

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        yield from super().offers(path, interface)
        if path.endswith(".razor") and stem_of(path) in interface.entries:
            yield f"razor:{stem_of(path)}"

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        behind, page = f"{path}.cs", stem_of(path)
        if self.index.exists(behind):
            if self.index.entry(behind, f"{page}.{names[0]}").kind:
                yield Destination(behind, page), names
            yield Destination(space=self.index.entry(behind, EVERYTHING).package), names
        yield from super().surroundings(path, package, names)
        imports = "_Imports.razor" if path.endswith(".razor") else "_ViewImports.cshtml"
        for file in filter(self.index.exists, (join(above, imports) for above in upwards(folder_of(path)))):
            entry = self.index.entry(file, EVERYTHING)
            for space in (entry.package, *(binding.module for binding in entry.bindings)):
                yield Destination(space=space), names
        # A component's namespace depends on the project's settings, so its name is enough.
        for file in nearest(self.index.offering(f"razor:{names[0]}"), path)[:1]:
            yield Destination(file, names[0], certain=False), names[1:]
