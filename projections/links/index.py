"""The resolver's only view of a checkout. It notes what was consulted, so that a change redoes no more."""

import functools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar
from zlib import crc32

from msgspec import Struct

from lodemap.domain.facts import Declaration
from lodemap.domain.files import Role
from lodemap.domain.routes import Routing
from lodemap.projections.links.interface import Interface, InterfaceEntry

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

_ENDING = re.compile(r"(?:/(?:index|__init__|mod))?(?:\.[^./]*)*$")
_SETTINGS = "\0settings"
_ROUTING = "\0routing"
_OFFERED = "\0offered"
_DECLARED = "\0declared "
_NOTHING = InterfaceEntry()


class MappedFile(Struct, frozen=True, array_like=True, gc=False):
    path: str
    role: Role
    language: str
    facts: str
    """The payload of its facts."""
    offers: tuple[str, ...] = ()
    """The keys under which other files can find it without knowing its path."""
    blob: str = ""


class LinkIndex:
    """Each question has a 32-bit mark. Two that share one cost a needless resolution, never a wrong link."""

    def __init__(
        self,
        files: Mapping[str, MappedFile],
        offers: Mapping[str, Collection[str]],
        interface: Callable[[str], Interface],
    ) -> None:
        self.consulted: set[int] = set()
        self.reader = ""
        """The file being resolved. Questions about itself go unnoted: a change to it redoes it anyway."""
        self.answers: dict[object, list[Any]] = {}
        """Each answer, what it consulted, and the set in which that was last noted."""
        self._files = files
        self._offers = offers
        self._interface = functools.cache(lambda path: interface(files[path].facts))

    def exists(self, path: str) -> bool:
        self.consulted.add(_path_mark(path))
        return path in self._files

    def first_existing(self, stem: str, endings: tuple[str, ...]) -> str | None:
        """Endings are extensions or a folder's index file, all of which share the stem's mark."""
        self.consulted.update((_path_mark(stem), _path_mark(f"{stem}/index.")))
        return next(
            (path for ending in endings if (path := (stem + ending).lstrip("/")) in self._files), None
        )

    def role(self, path: str) -> Role:
        self.consulted.add(_path_mark(path))
        return self._files[path].role

    def language(self, path: str) -> str:
        return self._files[path].language

    def consult(self, key: str) -> None:
        self.consulted.add(key_mark(key))

    def offering(self, key: str) -> list[str]:
        self.consult(key)
        return sorted(self._offers.get(key, ()))

    def is_offered(self, key: str) -> bool:
        self.consulted.add(offered_mark(key))
        return bool(self._offers.get(key))

    def offering_unnoted(self, key: str) -> Collection[str]:
        """In no order. The caller must note whatever its answer turns on."""
        return self._offers.get(key, ())

    def watch(self, paths: Iterable[str], name: str) -> None:
        """Note some files' entries for a name without reading them."""
        encoded = name.encode(errors="replace")
        self.consulted.update([crc32(encoded, _seed(path)) for path in paths])

    def entry(self, path: str, name: str) -> InterfaceEntry:
        if path != self.reader:
            self.consulted.add(crc32(name.encode(errors="replace"), _seed(path)))
        return self._interface(path).entries.get(name, _NOTHING)

    def declarations(self, path: str, name: str) -> tuple[Declaration, ...]:
        if path != self.reader:
            self.consulted.add(_mark(path, _DECLARED + name))
        return self._interface(path).declarations.get(name, ())

    def routing(self, path: str) -> Routing:
        self.consulted.update((_mark(path, _ROUTING), _path_mark(path)))
        return self._interface(path).routing

    def settings(self, path: str) -> Mapping[str, tuple[str, ...]]:
        """A manifest's settings; none if there is no such file."""
        if not self.exists(path):
            return {}
        self.consulted.add(_mark(path, _SETTINGS))
        return self._interface(path).settings


class _Consulting(Protocol):
    @property
    def index(self) -> LinkIndex: ...


Owner = TypeVar("Owner", bound=_Consulting)


def remembered(
    method: Callable[Concatenate[Owner, Arguments], T],
) -> Callable[Concatenate[Owner, Arguments], T]:
    """Answer once for all files, and note for each asker what the answer consulted."""

    def ask(self: Owner, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> T:
        index, key = self.index, (method, self, arguments)
        known = index.answers.get(key)
        if known is None:
            outer = index.consulted, index.reader
            index.consulted, index.reader = set(), ""
            known = index.answers[key] = [method(self, *arguments, **named), index.consulted, None]
            index.consulted, index.reader = outer
        if known[2] is not (consulted := index.consulted):
            consulted |= known[1]
            known[2] = consulted
        answer: T = known[0]
        return answer

    return ask


def changed_marks(
    old: MappedFile | None, new: MappedFile | None, interface: Callable[[str], Interface]
) -> Iterator[int]:
    """The marks of the questions that one file's change answers differently."""
    if old is None or new is None or old.role != new.role:
        yield from (_path_mark(file.path) for file in (old, new) if file)
    for key in set(old.offers if old else ()).symmetric_difference(new.offers if new else ()):
        yield key_mark(key)
    if old and new and old.facts != new.facts:
        before, after = interface(old.facts), interface(new.facts)
        if before.settings != after.settings:
            yield _mark(new.path, _SETTINGS)
        if before.routing != after.routing:
            yield _mark(new.path, _ROUTING)
        for name in before.entries.keys() | after.entries.keys():
            if before.entries.get(name) != after.entries.get(name):
                yield _mark(new.path, name)
        for name in before.declarations.keys() | after.declarations.keys():
            if before.declarations.get(name) != after.declarations.get(name):
                yield _mark(new.path, _DECLARED + name)


def key_mark(key: str) -> int:
    return _mark("", key)


def offered_mark(key: str) -> int:
    """Of whether any file offers a key, which seldom changes for a key that many do."""
    return _mark(_OFFERED, key)


def _mark(path: str, name: str) -> int:
    return crc32(name.encode(errors="replace"), _seed(path))


@functools.lru_cache(maxsize=20_000)
def _seed(path: str) -> int:
    return crc32(f"{path}\0".encode(errors="replace"))


@functools.lru_cache(maxsize=20_000)
def _path_mark(path: str) -> int:
    return _mark(_ENDING.sub("", f"/{path}".replace("//", "/"), count=1), "\0")
