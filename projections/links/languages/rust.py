"""Rust: the tree of `mod` declarations, `use` paths through it, and a workspace's crates."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from lodemap.projections.links.index import remembered
from lodemap.projections.links.inference import is_common
from lodemap.projections.links.interface import Binding, Interface, InterfaceEntry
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


class Rust(Rules):
    LANGUAGES = ("rust",)
    MANIFEST = "Cargo.toml"
    RECEIVERS = ("self",)
    TYPED = True

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        for name in interface.settings.get("library") or interface.settings.get("name", ()):
            yield f"crate:{name.replace('-', '_')}"

        def entry_of(name: str) -> InterfaceEntry:
            return interface.entries.get(name) or InterfaceEntry()

        for name, entry in interface.entries.items():
            for binding in entry.bindings:
                yield from (f"mod:{file}" for file in _module_files(path, binding, entry_of))
            owner = interface.entries.get(name.rpartition(".")[0])
            if entry.kind == "macro" or (entry.kind == "method" and not (owner and owner.kind)):
                yield f"rust:{name}"

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        if binding.form:
            file = self._declared(path, binding)
            return (Destination(file), ()) if file else None
        return Destination(path, binding.scope), [binding.module, *names_in(binding.name)]

    def child(self, place: Destination, name: str) -> Destination | None:
        if name == "crate":
            return Destination(self._root(place.path))
        if name == "self":
            return place
        if name == "super":
            if place.symbol:
                return Destination(place.path, place.symbol.rpartition(".")[0])
            return Destination(parent) if (parent := self._parent(place.path)) else None
        if place.symbol and self.index.entry(place.path, place.symbol).kind != "module":
            return self._in_crate(place.path, f"{place.symbol}.{name}")  # An `impl` in another file.
        return self._crate(folder_of(place.path), name)

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        if len(names) == 1 and not is_common(names[0]) and (macro := self._in_crate(path, names[0])):
            yield macro, ()

    def _in_crate(self, path: str, symbol: str) -> Destination | None:
        files = [
            file for file in self.index.offering(f"rust:{symbol}") if self._root(file) == self._root(path)
        ]
        return place_among(files, symbol, certain=False)

    def _declared(self, path: str, binding: Binding) -> str | None:
        return next(
            filter(self.index.exists, _module_files(path, binding, partial(self.index.entry, path))), None
        )

    @remembered
    def _parent(self, path: str) -> str | None:
        candidates = [file for file in self.index.offering(f"mod:{path}") if file != path]
        # Any file may be a crate's root and so own its folder, but those named for that come first.
        return min(
            candidates,
            key=lambda file: (
                (folder_of(file) == folder_of(path.removesuffix("/mod.rs")))
                * (1 + {"mod": 0, "lib": 0, "main": 1}.get(stem_of(file), 2))
            ),
            default=None,
        )

    @remembered
    def _root(self, path: str) -> str:
        chain = [path]
        while (parent := self._parent(chain[-1])) and parent not in chain:
            chain.append(parent)
        return chain[-1]

    @remembered
    def _crate(self, folder: str, name: str) -> Destination | None:
        manifests = [
            join(above, home, "Cargo.toml")
            for above in upwards(folder)
            for home in self.index.settings(join(above, "Cargo.toml")).get(f"path:{name}", ())
        ]
        for manifest in manifests or nearest(self.index.offering(f"crate:{name}"), f"{folder}/"):
            library = self.index.settings(manifest).get("library_path", ("src/lib.rs",))[0]
            if self.index.exists(root := join(folder_of(manifest), library)):
                return Destination(root)
        return None


def _module_files(path: str, binding: Binding, entry_of: Callable[[str], InterfaceEntry]) -> Iterator[str]:
    """The files that a `mod` declaration may mean, the likeliest first."""
    if binding.form not in ("mod", "path"):
        return
    folder, inline = folder_of(path), names_in(binding.scope)
    # An inline module's own `#[path]` names its folder, from the file's folder if it is outermost.
    moved = [next((b.module for b in entry_of(name).bindings if b.form == "inline"), "") for name in inline]
    from_folder = moved[0] if inline else binding.form == "path"
    owns_folder = from_folder or stem_of(path) in ("mod", "lib", "main")
    for home in [folder] if owns_folder else [join(folder, stem_of(path)), folder]:
        stem = join(home, *(to or name for to, name in zip(moved, inline, strict=True)), binding.module)
        yield from [stem] if binding.form == "path" else [f"{stem}.rs", f"{stem}/mod.rs"]
