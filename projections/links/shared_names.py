"""Resolves the names that frameworks share between files: tags, templates, variables and so on."""

import re
from collections.abc import Iterator

from lodemap.domain.facts import CALLS, USES, FileFacts, Pointer, Symbol
from lodemap.domain.files import Role
from lodemap.domain.shared_names import (
    ENTITY,
    ENVIRONMENT,
    MAPPER,
    MODEL,
    SPACES,
    TABLE,
    TAG,
    TEMPLATE,
    key_of,
)
from lodemap.projections.links.index import LinkIndex, MappedFile
from lodemap.projections.links.interface import SHARED, Interface, enclosing
from lodemap.projections.links.lookup import Lookup
from lodemap.projections.links.places import Destination, nearest

_TEMPLATE_PATH = re.compile(
    r"(?i)(?:.*/)?(?:templates?|views?|jsp)/(.+\.(?:html?|jinja2?|j2|twig|erb|haml|slim|ejs|pug|jade|hbs|handlebars"
    r"|njk|tmpl|gohtml|blade\.php|cshtml|jsp|ftlh?|vm|jbuilder|mustache|liquid))"
)
_MOST_DEFINERS = 8


def offers(file: MappedFile, interface: Interface) -> Iterator[str]:
    if file.role is Role.VENDORED:
        return
    yield from (name.removeprefix(SHARED) for name in interface.entries if name.startswith(SHARED))
    if file.path.endswith(".vue") and (below := f"/{file.path}".rpartition("/components/"))[1]:
        yield from (key_of(TAG, name) for name in _tags(below[2].partition(".")[0].split("/")))
    elif "/" in file.path and (template := _TEMPLATE_PATH.fullmatch(file.path[-300:])):
        yield key_of(TEMPLATE, template[1])


class SharedNames:
    def __init__(self, index: LinkIndex, lookup: Lookup, file: MappedFile, facts: FileFacts) -> None:
        self._index = index
        self._lookup = lookup
        self._file = file
        self._facts = facts
        self._hosted: dict[str, Symbol] = {}

    def symbols(self) -> list[Symbol]:
        """The tables and variables that are this file's, though none of its symbols. Call after `links`."""
        found = [
            Symbol(
                _node_name(each.space, each.name),
                TABLE if each.space == MODEL else each.space,
                each.line,
                each.line,
            )
            for each in self._facts.shared
            if each.space in (TABLE, ENVIRONMENT)
            or (each.space == MODEL and not self._index.is_offered(key_of(TABLE, each.name)))
        ]
        return [*found, *self._hosted.values()]

    def links(self) -> Iterator[tuple[str, str, Destination, int]]:
        symbols = self._facts.symbols
        for pointer in self._facts.pointers:
            if pointer.part in SPACES and not pointer.path:
                source = symbols[pointer.symbol].name if pointer.symbol >= 0 else ""
                yield from ((source, pointer.kind, each, pointer.line) for each in self._places(pointer))
        for symbol in symbols if self._file.language in ("java", "kotlin") else ():
            if symbol.kind == "interface":
                yield from self._statements(symbol)

    def entity_tables(self) -> Iterator[Pointer]:
        """Entity Framework names a class's table elsewhere. A name that is set outright comes last."""
        for number, symbol in enumerate(self._facts.symbols if self._file.language == "csharp" else ()):
            if symbol.kind == "class" and (named := self._values(key_of(ENTITY, symbol.name))):
                table = max(value for _, value in named).partition(" ")[2]
                yield Pointer(number, USES, "", TABLE, table, line=symbol.start)

    def _statements(self, mapper: Symbol) -> Iterator[tuple[str, str, Destination, int]]:
        qualified = f"{enclosing(self._facts.packages, mapper.start)}.{mapper.name}"
        statements = self._values(key_of(MAPPER, qualified))
        for method in self._facts.symbols if statements else ():
            for path, name in statements:
                if method.name == f"{mapper.name}.{name}":
                    yield method.name, CALLS, Destination(path, name), method.start

    def _places(self, pointer: Pointer) -> list[Destination]:
        key, path = key_of(pointer.part, pointer.name), self._file.path
        if pointer.part == TAG and self._is_imported(pointer.name):
            return []
        paths = self._index.offering(key)
        if pointer.part == TAG and not paths and pointer.name.lower().startswith("lazy"):
            paths = self._index.offering(key := key_of(TAG, pointer.name[4:]))
        if self._file.role is not Role.TEST:
            paths = [each for each in paths if self._index.role(each) is not Role.TEST]
        if pointer.part == ENVIRONMENT:
            name = _node_name(ENVIRONMENT, pointer.name)
            if not paths:
                self._hosted.setdefault(name, Symbol(name, ENVIRONMENT, pointer.line, pointer.line))
            paths = nearest(paths, path)[:_MOST_DEFINERS] if paths[_MOST_DEFINERS:] else paths
            return [Destination(each, name) for each in paths or [path]]
        owners = {each.lower() for each in pointer.members}
        found = [
            place
            for each in paths
            for value in self._index.entry(each, SHARED + key).methods or [""]
            if not owners or value.partition(".")[0].lower() in owners
            for place in self._defined(each, value)
        ]
        closest = [path] if path in paths else nearest([each.path for each in found], path)
        found = [each for each in found if each.path in closest]
        is_sure = len(found) == 1 and pointer.part in (TEMPLATE, TAG)
        return [each._replace(certain=is_sure) for each in found if len(found) <= _MOST_DEFINERS // 2]

    def _defined(self, path: str, name: str) -> list[Destination]:
        """A symbol of the file, or what it imports under that name."""
        if not name or self._index.entry(path, name).kind:
            return [Destination(path, name)]
        reached = self._lookup.name(path, "", "", name)
        return (
            [Destination(*reached.place[:2])] if reached and reached.place.path and not reached.left else []
        )

    def _is_imported(self, tag: str) -> bool:
        entry = self._index.entry(self._file.path, "".join(w[:1].upper() + w[1:] for w in tag.split("-")))
        return self._file.language == "vue" and bool(entry.bindings or entry.kind)

    def _values(self, key: str) -> list[tuple[str, str]]:
        paths = self._index.offering(key)
        return [(path, value) for path in paths for value in self._index.entry(path, SHARED + key).methods]


def _node_name(space: str, name: str) -> str:
    return f"{ENVIRONMENT}:{name}" if space == ENVIRONMENT else name


def _tags(names: list[str]) -> set[str]:
    """A component's own name, and Nuxt's for it, which starts with its folders."""
    *folders, own = names[:-1] if names[-1] == "index" and names[1:] else names
    while folders and own.lower().startswith(folders[-1].lower().replace("-", "")):
        folders.pop()
    return {own, "".join([*folders, own])}
