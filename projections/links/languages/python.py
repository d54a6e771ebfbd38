"""Python: relative imports, packages with and without `__init__.py`, and the roots of `sys.path`."""

import sys
from collections.abc import Iterable, Iterator

from lodemap.domain.facts import Declaration
from lodemap.domain.files import Role
from lodemap.projections.links.index import remembered
from lodemap.projections.links.interface import AUTOUSE, Binding, Interface
from lodemap.projections.links.languages.rules import Importer, ImportRoute, Rules, names_in
from lodemap.projections.links.places import Destination, folder_of, join, nearest, stem_of, upwards

_PACKAGE = ("/__init__.py", "/__init__.pyi")
_CONFIGURATIONS = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_MODULE = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


class Python(Rules):
    LANGUAGES = ("python",)
    MANIFEST = "pyproject.toml"
    STRUCTURAL = CLOSED_TYPES = True
    CALLS_SUPER = False

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        if path.endswith(cls.MANIFEST):
            yield "python project"
        if path.endswith("/__init__.py"):
            yield f"python:{stem_of(folder_of(path))}"
        for name, (first, *_) in interface.declarations.items():
            if _is_fixture(first) and "." not in name:
                yield f"fixture:{name}"

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        found = self._module(folder_of(path), binding.module, not names_in(binding.name))
        if found and binding.form == "top":
            # The name is the first package's, and the rest is reached through it.
            stem = found.path.removesuffix("i").removesuffix(".py").removesuffix("/__init__")
            top = join(stem, *[".."] * binding.module.count("."))
            found = (self._at(top) or Destination(space=top))._replace(certain=found.certain)
        return (found, names_in(binding.name)) if found else None

    def child(self, place: Destination, name: str) -> Destination | None:
        if place.symbol or (place.path and stem_of(place.path) != "__init__"):
            return None
        if place.path:
            return self._at(join(folder_of(place.path), name))
        # A namespace package may have a folder under each root: its space lists them, one a line.
        stems = [join(folder, name) for folder in place.space.split("\n")]
        return next(filter(None, map(self._at, stems)), Destination(space="\n".join(stems)))

    @classmethod
    def exports(cls, symbol: str) -> bool:
        return not any(name.startswith("_") for name in symbol.split("."))

    def by_wildcard(self, places: Iterator[Destination]) -> Destination | None:
        """Only `__all__` lets out a name that starts with an underscore."""
        return next(
            (p for p in places if p.symbol[:1] != "_" or self.index.entry(p.path, "__all__").kind), None
        )

    def fixture(self, path: str, scope: str, name: str, imported: Importer) -> Destination | None:
        """As pytest looks: in the test's class and file, in each `conftest.py` above, then among plug-ins."""
        places = [Destination(path, f"{scope.partition('.')[0]}.{name}")]
        for file in (path, *self._conftests(folder_of(path))):
            places.append(Destination(file, name))
            places += (imported(file, binding)[-1][0] for binding in self.index.entry(file, name).bindings)
        plugins = [file for file in self.index.offering(f"fixture:{name}") if not _is_collected(file)]
        places += [Destination(plugins[0], name, certain=False)] if len(plugins) == 1 else []
        for place in places:
            # A fixture that asks for its own name gets the one that it overrides.
            if (
                place.path
                and place[:2] != (path, scope)
                and any(map(_is_fixture, self.index.declarations(*place[:2])))
            ):
                return place
        return None

    def automatic_fixtures(self, path: str) -> Iterable[Destination]:
        for file in self._conftests(folder_of(path)):
            yield from (Destination(file, name) for name in self.index.entry(file, AUTOUSE).methods)

    @remembered
    def _conftests(self, folder: str) -> list[str]:
        return list(filter(self.index.exists, (join(above, "conftest.py") for above in upwards(folder))))

    def _at(self, stem: str) -> Destination | None:
        path = self.index.first_existing(stem, _MODULE)
        return Destination(path) if path else None

    @remembered
    def _module(self, folder: str, module: str, needs_file: bool) -> Destination | None:
        names = names_in(module)
        if level := len(module) - len(module.lstrip(".")):
            stem = join(folder, *[".."] * (level - 1), *names)
            path = self.index.first_existing(stem, _MODULE if names else _PACKAGE)
            return Destination(path) if path else Destination(space=stem)
        if not names:
            return None
        if names[0] in sys.stdlib_module_names:
            # Only a script's own folder comes before the standard library.
            return None if self._is_package(folder) else self._at(join(folder, *names))
        stems = list(self._stems(folder, names))
        if found := next(filter(None, map(self._at, stems)), None):
            return found
        # Another distribution of the same repository, presumably installed.
        packages = map(folder_of, map(folder_of, self.index.offering(f"python:{names[0]}")))
        roots = [join(root, *names) for root in packages if not self._is_package(root)]
        if len(found_in := nearest([stem for stem in roots if self._at(stem)], f"{folder}/")) == 1:
            return Destination(self.index.first_existing(found_in[0], _MODULE) or "", certain=False)
        # Several distributions may each hold a part of a namespace package, which has no `__init__.py`.
        parts = [join(root, *names) for root in self._project_roots()]
        if (
            len(found_in := nearest([stem for stem in parts if self._at(stem)], f"{folder}/")) == 1
            and names[1:]
        ):
            return Destination(self.index.first_existing(found_in[0], _MODULE) or "", certain=False)
        stems += (stem for stem in parts if stem not in stems)
        return None if needs_file else Destination(space="\n".join(stems))

    def _stems(self, folder: str, names: list[str]) -> Iterator[str]:
        roots, packages = self._layout(folder)
        for length in range(len(names), 0, -1):
            if (mapped := packages.get(".".join(names[:length]))) is not None:
                yield join(mapped, *names[length:])
        yield from (join(root, *names) for root in roots)

    @remembered
    def _layout(self, folder: str) -> tuple[list[str], dict[str, str]]:
        """The likely `sys.path` of a folder's files, and the packages that a manifest puts elsewhere."""
        roots: list[str] = []
        packages: dict[str, str] = {}
        for above in upwards(folder):
            settings = self.index.settings(join(above, "pyproject.toml"))
            for name in _CONFIGURATIONS:
                roots += (
                    join(above, root) for root in self.index.settings(join(above, name)).get("roots", ())
                )
            if not above or not self._is_package(above):
                roots += (above, join(above, "src"))
            for key, (mapped, *_) in settings.items():
                if key.startswith("package:"):
                    packages.setdefault(key.removeprefix("package:"), join(above, mapped))
        return list(dict.fromkeys(roots)), packages

    @remembered
    def _project_roots(self) -> list[str]:
        manifests = [
            each for each in self.index.offering("python project") if self.index.role(each) is not Role.TEST
        ]
        return [
            join(folder_of(manifest), root)
            for manifest in manifests
            for root in self.index.settings(manifest).get("roots") or ("src", "")
        ]

    def _is_package(self, folder: str) -> bool:
        return self.index.first_existing(folder, _PACKAGE) is not None


def _is_fixture(declaration: Declaration) -> bool:
    return any(mark.endswith("fixture") for mark in declaration.marks)


def _is_collected(path: str) -> bool:
    """The fixtures of such a file serve only itself or its folder."""
    return stem_of(path).startswith(("test_", "conftest")) or stem_of(path).endswith("_test")
