"""JavaScript, TypeScript and components: relative paths, `tsconfig` paths, and workspace packages."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lodemap.domain.facts import PUBLIC
from lodemap.projections.links.index import LinkIndex, remembered
from lodemap.projections.links.interface import Binding, Interface
from lodemap.projections.links.languages.rules import ImportRoute, Rules, names_in
from lodemap.projections.links.languages.tsconfig import PACKAGE, TsConfigs, matches_glob, matching, section
from lodemap.projections.links.places import Destination, folder_of, join, nearest, upwards

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".d.ts", ".vue", ".svelte", ".json")
_BUNDLED = (".mts", ".mjs", ".cts", ".cjs")
"""Only a bundler adds these to a path, so they come after a folder's index."""
_INDEXES = tuple(f"/index{extension}" for extension in (*_EXTENSIONS, *_BUNDLED))
_COMPILED = re.compile(r"\.(?:jsx|([cm]?)js|d\.([cm]?)ts)$")
_SOURCES = {"": (".ts", ".tsx"), "m": (".mts",), "c": (".cts",)}
_PLAIN_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs")
_LOCAL_RANGES = ("workspace:", "file:", "link:", "portal:")
_SAMPLES = frozenset(
    {"fixtures", "__fixtures__", "fixture", "testdata", "__mocks__", "test", "tests", "__tests__"}
)
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|es|types|src)/)?")
# What Vite, Nuxt and SvelteKit projects mean by these, in a configuration that is code or is generated.
_CONVENTIONS = {
    "@/*": ("src/*", "*"),
    "~/*": ("src/*", "app/*", "*"),
    "$lib": ("src/lib",),
    "$lib/*": ("src/lib/*",),
}


class _Importer(NamedTuple):
    """All that decides where a file's imports lead."""

    folder: str
    config: str
    is_typed: bool
    requires: bool


class EcmaScript(Rules):
    STRUCTURAL = CLOSED_TYPES = True
    LANGUAGES = ("javascript", "typescript", "tsx", "vue", "svelte", "astro")
    MANIFEST = "package.json"

    def __init__(self, index: LinkIndex) -> None:
        super().__init__(index)
        self._configs = TsConfigs(index)

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        return (f"npm:{name}" for name in interface.settings.get("name", ()))

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        requires = binding.form == "require" or path.endswith((".cts", ".cjs"))
        importer = _Importer(
            folder_of(path), self._configs.of(path), not path.endswith(_PLAIN_SCRIPTS), requires
        )
        found = self._module(importer, binding.module) if binding.module else Destination(path)
        return (found, names_in(binding.name)) if found else None

    def child(self, place: Destination, name: str) -> Destination | None:
        # An anonymous default export, a component or a CommonJS module is the file itself.
        return place if name == "default" and not place.symbol else None

    def by_wildcard(self, places: Iterator[Destination]) -> Destination | None:
        """One that is declared with `export` comes first. The others may be in an export list."""
        first = None
        for place in places:
            if any(PUBLIC in each.marks for each in self.index.declarations(*place[:2])):
                return place
            first = first or place
        return first

    def definition(self, place: Destination) -> Destination | None:
        if not place.symbol:
            for binding in self.index.entry(place.path, "default").bindings:
                if not binding.module and self.index.entry(place.path, binding.name).kind:
                    return place._replace(symbol=binding.name)
        return None

    @remembered
    def _module(self, importer: _Importer, specifier: str) -> Destination | None:
        folder, specifier = importer.folder, specifier.partition("?")[0]
        if specifier.startswith("."):
            # The folders in `rootDirs` are merged into one when the program runs.
            stem, roots = join(folder, specifier), self._configs.paths(importer.config, "rootDirs")
            own = max((root for root in roots if root in upwards(stem)), key=len, default=None)
            stems = [stem, *(join(root, stem[len(own) :]) for root in roots if own is not None)]
            return self._first(importer, stems, only_folder=specifier.endswith(("/", ".")))
        manifest = next(iter(self._manifests(folder)), "")
        home = folder_of(manifest)
        if specifier.startswith("#"):
            targets = self._by_conditions(
                importer, matching(section(self.index.settings(manifest), "imports:"), specifier)
            )
            if found := self._published(importer, home, targets):
                return found
        return (
            self._first(importer, matching(self._configs.aliases(importer.config), specifier))
            or self._workspace(importer, specifier)
            or self._first(
                importer, (join(home, to) for to in matching(_CONVENTIONS, specifier)), certain=False
            )
        )

    def _first(
        self, importer: _Importer, stems: Iterable[str], *, certain: bool = True, only_folder: bool = False
    ) -> Destination | None:
        for stem in stems:
            path = None if only_folder else self._file(importer, stem)
            if not path:
                entries = self.index.settings(join(stem, "package.json")).get("main", ())
                path = next(
                    filter(None, (self._file(importer, join(stem, entry)) for entry in entries)), None
                )
            if path := path or self.index.first_existing(stem, _INDEXES + _BUNDLED * (not only_folder)):
                return Destination(path, certain=certain)
        return None

    def _file(self, importer: _Importer, stem: str) -> str | None:
        if not (compiled := _COMPILED.search(stem)):
            return self.index.first_existing(stem, ("", *_EXTENSIONS))
        # TypeScript is imported by the name that it will have once it is compiled.
        letter, written = compiled[1] or compiled[2] or "", (compiled[0],)
        endings = _SOURCES[letter] + written if importer.is_typed else written + _SOURCES[letter]
        return self.index.first_existing(
            stem[: compiled.start()], (*endings, f".d.{letter}ts", ".jsx", f".{letter}js")
        )

    @remembered
    def _manifests(self, folder: str) -> list[str]:
        return list(filter(self.index.exists, (join(above, "package.json") for above in upwards(folder))))

    def _workspace(self, importer: _Importer, specifier: str) -> Destination | None:
        name, subpath = PACKAGE.findall(specifier)[0]
        members = [
            each
            for each in self.index.offering(f"npm:{name}")
            if self._is_linked(importer.folder, name, each)
        ]
        for manifest in nearest(members, f"{importer.folder}/")[:1]:
            settings = self.index.settings(manifest)
            targets = self._by_conditions(importer, matching(section(settings, "exports:"), f".{subpath}"))
            targets += [subpath] if subpath else settings.get("main", ())
            home = folder_of(manifest)
            guesses = [join(home, "src", subpath), join(home, subpath or "index")]
            return self._published(importer, home, targets, guesses)
        return None

    def _is_linked(self, folder: str, name: str, manifest: str) -> bool:
        """Whether a package's name means this folder of the repository, and not the registry's package."""
        above, home = self._manifests(folder), folder_of(manifest)
        wanted = next(
            (each for own in above for each in self.index.settings(own).get(f"needs:{name}", ())), ""
        )
        if manifest in above or wanted.startswith(_LOCAL_RANGES):
            return True
        for root in upwards(folder):
            files = (join(root, each) for each in ("package.json", "pnpm-workspace.yaml", "lerna.json"))
            if globs := [glob for file in files for glob in self.index.settings(file).get("workspaces", ())]:
                named = [
                    g for g in globs if matches_glob(join(root, g.lstrip("!"), "package.json"), manifest)
                ]
                return bool(named) and not any(glob.startswith("!") for glob in named)
        return _SAMPLES.isdisjoint({*home.split("/")} - {*folder.split("/")}) and wanted in ("", "*")

    def _by_conditions(self, importer: _Importer, targets: Iterable[str]) -> list[str]:
        """First those whose conditions hold, in the manifest's order. The rest may name their source."""
        active = {"default", "node", "require" if importer.requires else "import"}
        active.update(
            ["types"] * importer.is_typed, self._configs.option(importer.config, "customConditions")
        )
        split = [target.split("\t") for target in targets]
        return [parts[-1] for parts in sorted(split, key=lambda parts: not active.issuperset(parts[:-1]))]

    def _published(
        self, importer: _Importer, home: str, targets: list[str], guesses: Iterable[str] = ()
    ) -> Destination | None:
        """What a manifest names is often built, so not in the repository; then its source is inferred."""
        sources = (join(home, _BUILT.sub("src/", target)) for target in targets if _BUILT.match(target))
        found = self._first(importer, (join(home, target) for target in targets))
        if found and not found.path.endswith(".js"):
            return found
        inferred = self._first(importer, [*sources, *guesses], certain=False)
        return inferred if inferred and (not found or inferred.path.endswith((".ts", ".tsx"))) else found
