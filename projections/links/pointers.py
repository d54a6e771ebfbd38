"""Resolves what documents, settings, formulas and strings name: files, their parts, tables and symbols."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from lodemap.domain.facts import (
    CALLS,
    DATA_PARTS,
    EVERYTHING,
    HERE,
    INCLUDES,
    LINKS,
    MENTIONS,
    PARTS,
    REFERS,
    FileFacts,
    Pointer,
    Symbol,
)
from lodemap.domain.files import Role
from lodemap.domain.shared_names import MODEL, SPACES, TABLE, key_of
from lodemap.domain.targets import SYMBOL, parts_named
from lodemap.projections.links.index import LinkIndex, MappedFile, remembered
from lodemap.projections.links.interface import OUTLINE, SHARED, Interface
from lodemap.projections.links.places import Destination, folder_of, join, nearest, upwards

_PAGES = ("", ".md", ".mdx", ".rst", ".txt", ".adoc", ".tex", ".html", ".bib", ".pdf", ".png", "/index.md")
_ENDINGS = (*_PAGES, "/index.rst", "/index.txt", "/index.html")
_MODULES = (".py", "/__init__.py")
_DEFINITIONS = frozenset({"class", "function", "interface", "struct", "enum", "trait", "type", "macro"})
_ZARR = re.compile(r"(?<![^/])([^/]+\.zarr)/(?:.{0,500}/)?(?:zarr\.json|\.zarray)$")
_MOST_DEFINERS = 8

_Link = tuple[str, str, Destination]
"""The symbol that it starts in, its kind and its end."""


def offers(file: MappedFile, interface: Interface) -> Iterator[str]:
    if file.role is not Role.TRANSLATION and ".zarr/" not in file.path:
        yield f"file:{file.path.rpartition('/')[2].lower()}"
    elif store := _ZARR.search(file.path):
        yield f"store:{store[1]}"
    if file.language in ("sql", "sqlite"):
        yield from (
            f"table:{name.partition('.')[0].lower()}" for name, e in interface.entries.items() if e.kind
        )
    elif file.role is Role.SOURCE and file.language != "notebook":
        defined = (name for name, entry in interface.entries.items() if entry.kind in _DEFINITIONS)
        yield from (f"defines:{name}" for name in defined if "." not in name)
    if file.role is not Role.VENDORED:
        for name in interface.settings.get("name") or interface.settings.get("module", ()):
            yield _package(file.path, name)


class Pointers:
    def __init__(self, index: LinkIndex, path: str, facts: FileFacts) -> None:
        self._index = index
        self._path = path
        self._facts = facts
        self._definitions = _Definitions(index)
        self._labels: dict[str, list[int]] = {}
        for symbol, label in facts.labels:
            self._labels.setdefault(label.strip(), []).append(symbol)

    def links(self, pointers: Sequence[Pointer]) -> Iterator[tuple[_Link, int]]:
        """Each with its line, or 0."""
        files = {each: self._files(*each) for each in {(p.path, p.kind) for p in pointers if p.path}}
        named = {place.path for places in files.values() for place in places}
        for pointer in pointers:
            source, found = self._name(pointer.symbol), list[_Link]()
            if pointer.path:
                for file in files[pointer.path, pointer.kind]:
                    found += self._into(file, pointer)
            elif pointer.part == "table":
                for file in self._definers(pointer.name, named):
                    found += ((source, pointer.kind, place) for place in self._table(file, pointer))
            elif pointer.part not in SPACES:
                found += ((source, pointer.kind, place) for place in self._by_name(pointer))
            yield from ((link, pointer.line) for link in found)

    def _name(self, symbol: int) -> str:
        return self._facts.symbols[symbol].name if 0 <= symbol < len(self._facts.symbols) else ""

    def _parts(self, path: str) -> Sequence[Symbol]:
        return self._index.entry(path, OUTLINE).parts

    def _files(self, written: str, kind: str) -> list[Destination]:
        """From the file's folder, the root or a folder between; else the one file whose path ends so."""
        if written == HERE:
            return [Destination(self._path)]
        path, folder = written.replace("\\", "/").replace("//", "/"), folder_of(self._path)
        name = path.rstrip("/").rpartition("/")[2]
        if name.endswith(".zarr"):
            ending = join(path).replace("../", "")
            return [
                Destination(each)
                for each in self._index.offering(f"store:{name}")
                if f"/{ending}/" in f"/{each}"
            ]
        is_address = kind in (LINKS, INCLUDES)
        namesakes = self._index.offering(f"file:{name.lower()}")
        if not namesakes and not is_address:
            return []
        for start in dict.fromkeys(
            upwards(folder) if path.startswith("/") else (folder, "", *upwards(folder))
        ):
            stem = join(start, path)
            if found := self._index.first_existing(stem, _ENDINGS if is_address else ("",)):
                is_sure = start in (folder, "") or path.startswith("/")
                return (
                    [Destination(found, certain=is_sure)]
                    if is_sure or kind != MENTIONS or "/" in path
                    else []
                )
        ending = "/" + re.sub(r"^(?:\.*/)+", "", join(path)).lower()
        found_at = [each for each in namesakes if f"/{each}".lower().endswith(ending)]
        if not found_at and re.match(r"/|[A-Za-z]:", path):
            # A path on its author's machine.
            found_at = [each for each in namesakes if ending.endswith(f"/{each.lower()}")]
        if kind in (MENTIONS, REFERS):
            is_telling = "/" in ending[1:] or all(self._index.role(each) is Role.DATA for each in found_at)
            found_at = found_at if is_telling else []
        elif self._index.role(self._path) is not Role.TEST:
            found_at = nearest(
                [each for each in found_at if self._index.role(each) is not Role.TEST], self._path
            )
        else:
            found_at = nearest(found_at, self._path)
        return [Destination(found_at[0], certain=False)] if len(found_at) == 1 else []

    def _into(self, file: Destination, pointer: Pointer) -> Iterator[_Link]:
        source, kind = self._name(pointer.symbol), pointer.kind
        if pointer.part == "table":
            yield from ((source, kind, place) for place in list(self._table(file, pointer)) or [file])
        elif pointer.part:
            yield source, kind, self._part(file, pointer.part, pointer.name)
        else:
            parts = list(self._labelled(file.path)) if self._labels else []
            if not parts and ".zarr/" in file.path:
                file = file._replace(certain=False)
            yield source, kind, file
            for part, symbols in parts:
                # What names a column uses the data, whichever of this file's symbols opens it.
                yield from ((self._name(each), kind, file._replace(symbol=part)) for each in symbols)

    def _part(self, file: Destination, part: str, name: str) -> Destination:
        if part == SYMBOL:
            return file._replace(symbol=name) if self._index.entry(file.path, name).kind else file
        if self._index.entry(file.path, name).kind == part:
            return file._replace(symbol=name)
        found = parts_named(self._parts(file.path), part, name) if part in PARTS else []
        if not found and part == "key" and "." in name:
            return self._part(file, part, name.rpartition(".")[0])
        return file._replace(symbol=found[0].name) if found else file

    def _labelled(self, path: str) -> Iterator[tuple[str, list[int]]]:
        """The parts that this file's labels name. If it names sheets or tables, only their columns count."""
        parts, labels = (
            [each for each in self._parts(path) if each.kind in DATA_PARTS | {"key"}],
            self._labels,
        )
        holders = [each.name for each in parts if each.kind in ("sheet", "table", "view")]
        chosen = [name for name in holders if name in labels] or holders
        for part in parts:
            spellings = [part.name]
            if part.kind == "column" and holders:
                spellings += (part.name[len(h) + 1 :] for h in chosen if part.name.startswith(f"{h}."))
            elif part.kind in ("dataset", "column") and "." in part.name:
                slashed = part.name.replace(".", "/")
                spellings += (slashed, f"/{slashed}", part.name.rpartition(".")[2])
            if symbols := [symbol for each in spellings for symbol in labels.get(each, ())]:
                yield part.name, symbols

    def _definers(self, table: str, named: set[str]) -> list[Destination]:
        """The files that define a table or add to it. Of the databases, those that this file names."""
        paths = self._index.offering(key_of(TABLE, table)) or self._index.offering(key_of(MODEL, table))
        if self._index.role(self._path) is not Role.TEST:
            paths = [path for path in paths if self._index.role(path) is not Role.TEST]
        if self._path in paths and any(
            each.name.lower() == table.lower() for each in self._parts(self._path)
        ):
            return [Destination(self._path)]
        if not named.isdisjoint(paths):
            paths = [path for path in paths if path in named or self._index.language(path) != "sqlite"]
        if len(paths) > _MOST_DEFINERS:
            paths = nearest(paths, self._path)[:_MOST_DEFINERS]
        return [Destination(path, certain=len(paths) == 1 or path in named) for path in paths]

    def _table(self, file: Destination, pointer: Pointer) -> Iterator[Destination]:
        table, words = pointer.name.lower(), {word.lower() for word in pointer.members}
        if pointer.kind != CALLS:
            space = TABLE if self._index.is_offered(key_of(TABLE, table)) else MODEL
            names = self._index.entry(file.path, SHARED + key_of(space, table)).methods
            yield from (file._replace(symbol=name) for name in names[:1])
        for part in self._parts(file.path):
            above, _, own = part.name.lower().partition(".")
            if (part.kind == "routine") != (pointer.kind == CALLS):
                continue
            if part.name.lower() == table or (above == table and own in words):
                yield file._replace(symbol=part.name)
            elif above == table and EVERYTHING in words:
                yield Destination(file.path, part.name, certain=False)

    def _by_name(self, pointer: Pointer) -> Iterable[Destination]:
        name = pointer.name
        if pointer.part == "package":
            paths = self._index.offering(_package(self._path, name))
            return [Destination(paths[0])] if len(paths) == 1 else []
        if pointer.part == "note":
            files = self._files(f"{name}.md", LINKS) or self._files(name, LINKS)
            return [self._part(file, "section", each) for file in files for each in pointer.members] or files
        if pointer.part == "entry" and ((found := self._entry(*name.partition(":")[::2])) or ":" in name):
            return found
        return self._definitions.named(name)

    def _entry(self, module: str, name: str) -> list[Destination]:
        """Python's `package.module:function`."""
        for start in upwards(folder_of(self._path)):
            for root in (start, join(start, "src")):
                if path := self._index.first_existing(join(root, *module.split(".")), _MODULES):
                    return [self._part(Destination(path), SYMBOL, name)]
        return []


class _Definitions(Struct, frozen=True):
    index: LinkIndex

    @remembered
    def named(self, dotted: str) -> list[Destination]:
        """The one definition in the project's source that a name, perhaps behind its module's, can mean."""
        names = dotted.split(".")
        for at in range(max(len(names) - 2, 0), len(names)):
            symbol, modules = ".".join(names[at:]), set(names[:at])
            definers = (
                path
                for path in self.index.offering(f"defines:{names[at]}")
                if (not modules or modules.issubset(path.replace(".", "/").split("/")))
                and (symbol == names[at] or self.index.entry(path, symbol).kind)
            )
            if paths := list(islice(definers, 2)):
                return [Destination(paths[0], symbol, certain=False)] if len(paths) == 1 else []
        return []


def _package(manifest: str, name: str) -> str:
    """Each ecosystem has names of its own."""
    file = manifest.rpartition("/")[2].lower()
    ecosystem = file if file in ("package.json", "cargo.toml", "go.mod") else "python"
    return f"{ecosystem}:{name.lower().replace('_', '-')}"
