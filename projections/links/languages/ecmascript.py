"""JavaScript, TypeScript and components: relative paths, `tsconfig` paths, and workspace packages."""

import re
from collections.abc import Iterable, Iterator, Mapping

from lodemap.projections.links.index import remembered
from lodemap.projections.links.interface import Binding, Interface
from lodemap.projections.links.languages.rules import ImportRoute, Rules, names_in
from lodemap.projections.links.places import Destination, folder_of, join, nearest, upwards

_EXTENSIONS = (
    ".ts",
    ".tsx",
    ".js",
    ".jsx",
    ".mts",
    ".mjs",
    ".cts",
    ".cjs",
    ".d.ts",
    ".vue",
    ".svelte",
    ".json",
)
_INDEXES = tuple(f"/index{extension}" for extension in _EXTENSIONS)
_COMPILED = re.compile(r"\.(?:[cm]?js|jsx|d\.[cm]?ts)$")
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|es|types|src)/)?")
_PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]*)(.*)", re.DOTALL)
# What Vite, Nuxt and SvelteKit projects mean by these, in a configuration that is code or is generated.
_CONVENTIONS = {
    "@/*": ("src/*", "*"),
    "~/*": ("src/*", "app/*", "*"),
    "$lib": ("src/lib",),
    "$lib/*": ("src/lib/*",),
}

Patterns = Mapping[str, tuple[str, ...]]


class EcmaScript(Rules):
    STRUCTURAL = True
    LANGUAGES = ("javascript", "typescript", "tsx", "vue", "svelte")
    MANIFEST = "package.json"

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        return (f"npm:{name}" for name in interface.settings.get("name", ()))

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        found = self._module(folder_of(path), binding.module) if binding.module else Destination(path)
        return (found, names_in(binding.name)) if found else None

    def child(self, place: Destination, name: str) -> Destination | None:
        # An anonymous default export, a component or a CommonJS module is the file itself.
        return place if name == "default" and not place.symbol else None

    def definition(self, place: Destination) -> Destination | None:
        if not place.symbol:
            for binding in self.index.entry(place.path, "default").bindings:
                if not binding.module and self.index.entry(place.path, binding.name).kind:
                    return place._replace(symbol=binding.name)
        return None

    @remembered
    def _module(self, folder: str, specifier: str) -> Destination | None:
        specifier = specifier.partition("?")[0]
        if specifier.startswith("."):
            return self._first([join(folder, specifier)], only_folder=specifier.endswith(("/", ".")))
        manifest = next(filter(self.index.exists, (join(up, "package.json") for up in upwards(folder))), "")
        home = folder_of(manifest)
        if specifier.startswith("#"):
            targets = _matches(_section(self.index.settings(manifest), "imports:"), specifier)
            if found := self._published(home, list(targets)):
                return found
        return (
            self._first(_matches(self._aliases(folder), specifier))
            or self._workspace(folder, specifier)
            or self._first((join(home, to) for to in _matches(_CONVENTIONS, specifier)), certain=False)
        )

    def _first(
        self, stems: Iterable[str], *, certain: bool = True, only_folder: bool = False
    ) -> Destination | None:
        for stem in stems:
            path = None if only_folder else self._file(stem)
            if not path:
                entries = self.index.settings(join(stem, "package.json")).get("main", ())
                path = next(filter(None, (self._file(join(stem, entry)) for entry in entries)), None)
            if path := path or self.index.first_existing(stem, _INDEXES):
                return Destination(path, certain=certain)
        return None

    def _file(self, stem: str) -> str | None:
        # TypeScript is imported by the name that it will have once it is compiled.
        source = _COMPILED.sub("", stem)
        return self.index.first_existing(stem, ("", *_EXTENSIONS)) or (
            self.index.first_existing(source, _EXTENSIONS) if source != stem else None
        )

    def _workspace(self, folder: str, specifier: str) -> Destination | None:
        name, subpath = _PACKAGE.findall(specifier)[0]
        for manifest in nearest(self.index.offering(f"npm:{name}"), f"{folder}/")[:1]:
            settings = self.index.settings(manifest)
            targets = [*_matches(_section(settings, "exports:"), f".{subpath}")]
            targets += [subpath] if subpath else settings.get("main", ())
            home = folder_of(manifest)
            guesses = [join(home, "src", subpath), join(home, subpath or "index")]
            return self._published(home, targets, guesses)
        return None

    def _published(self, home: str, targets: list[str], guesses: Iterable[str] = ()) -> Destination | None:
        """What a manifest names is often built, so not in the repository; then its source is inferred."""
        sources = (join(home, _BUILT.sub("src/", target)) for target in targets if _BUILT.match(target))
        found = self._first(join(home, target) for target in targets)
        if found and not found.path.endswith(".js"):
            return found
        inferred = self._first([*sources, *guesses], certain=False)
        return inferred if inferred and (not found or inferred.path.endswith((".ts", ".tsx"))) else found

    @remembered
    def _aliases(self, folder: str) -> Patterns:
        for above in upwards(folder):
            for name in ("tsconfig.json", "jsconfig.json"):
                if self.index.exists(config := join(above, name)):
                    # A solution file leaves the options to the configurations beside it.
                    parts = (join(above, part) for part in self.index.settings(config).get("references", ()))
                    configs = [config, *(part for part in parts if folder_of(part) == above)]
                    return next(filter(None, map(self._paths, configs)), {})
        return {}

    def _paths(self, config: str) -> Patterns:
        chain = [config]
        for current in chain:
            for parent in reversed(self.index.settings(current).get("extends", ())):
                if (path := self._config(folder_of(current), parent)) and path not in chain:
                    chain.append(path)
        options = [(folder_of(path), self.index.settings(path)) for path in chain]
        base = next((join(home, own["baseUrl"][0]) for home, own in options if "baseUrl" in own), None)
        patterns: dict[str, tuple[str, ...]] = {} if base is None else {"*": (join(base, "*"),)}
        for home, own in options:
            if paths := _section(own, "paths:"):
                for pattern, targets in paths.items():
                    rooted = tuple(join(home if base is None else base, target) for target in targets)
                    patterns[pattern] = rooted + patterns.get(pattern, ())
                break
        return patterns

    def _config(self, folder: str, specifier: str) -> str | None:
        stem = join(folder, specifier)
        if not specifier.startswith("."):
            name, subpath = _PACKAGE.findall(specifier)[0]
            manifests = self.index.offering(f"npm:{name}")
            stem = join(folder_of(manifests[0]), subpath or "tsconfig") if manifests else stem
        return self.index.first_existing(stem, ("", ".json"))


def _section(settings: Patterns, prefix: str) -> Patterns:
    return {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}


def _matches(patterns: Patterns, specifier: str) -> Iterator[str]:
    """The targets of an exact pattern, then of those with a `*`, the longest prefix first."""
    yield from patterns.get(specifier, ())
    for pattern in sorted(patterns, key=lambda pattern: -pattern.find("*")):
        before, star, after = pattern.partition("*")
        if star and specifier.startswith(before) and specifier[len(before) :].endswith(after):
            middle = specifier[len(before) : len(specifier) - len(after)]
            yield from (target.replace("*", middle) for target in patterns[pattern])
