"""What the resolver asks of a language. The defaults describe one in which a file sees only itself."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import ClassVar

from lodemap.projections.links.index import LinkIndex
from lodemap.projections.links.interface import Binding, Interface
from lodemap.projections.links.places import Destination

ImportRoute = tuple[Destination, Sequence[str]]
"""Where to start, and the names to follow from there."""
Importer = Callable[[str, Binding], Sequence[tuple[Destination, int]]]
"""`Lookup.imported`."""


class Rules:
    """Rules read the checkout only through `index`, and keep no state of their own."""

    LANGUAGES: ClassVar[tuple[str, ...]] = ()
    MANIFEST: ClassVar[str] = ""
    IMPLICIT_SELF: ClassVar[bool] = False
    """A method names the other members of its type without `self`."""
    WILDCARDS: ClassVar[bool] = True
    """The resolver looks for a name in each wildcard import."""
    RECEIVERS: ClassVar[tuple[str, ...]] = ("self", "super")
    """The names of a method's own object."""
    CLOSED_TYPES: ClassVar[bool] = False
    """All of a type's own members are in the file that defines it."""
    TYPED: ClassVar[bool] = False
    """Every value has a declared type, so one of a library's type is none of the project's."""
    OVERLOADS: ClassVar[bool] = False
    STRUCTURAL: ClassVar[bool] = False
    """A type implements an interface or a protocol by having its methods."""
    SEVERAL_RESULTS: ClassVar[bool] = False
    """As in Go: `a, ok := x` gives `a` the whole value, and a type embeds others rather than extends them."""
    CALLS_SUPER: ClassVar[bool] = True
    """`super()` runs the base's constructor."""

    def __init__(self, index: LinkIndex) -> None:
        self.index = index

    @classmethod
    def offers(cls, path: str, interface: Interface) -> Iterable[str]:
        """The keys under which `LinkIndex.offering` finds this file."""
        return ()

    def route(self, path: str, binding: Binding) -> ImportRoute | None:
        """Where an import leads, or None if it leaves the project."""
        return None

    def child(self, place: Destination, name: str) -> Destination | None:
        """A member that the place's own file does not define: a submodule, or a name in a package."""
        return None

    def surroundings(self, path: str, package: str, names: Sequence[str]) -> Iterable[ImportRoute]:
        """Where else to look for a dotted name that the file neither defines nor imports."""
        return ()

    def extensions(self, path: str, package: str, method: str) -> Iterable[Destination]:
        """The functions in scope that `anything.method()` may call, though they are no members."""
        return ()

    @classmethod
    def exports(cls, symbol: str) -> bool:
        """Whether a symbol's name alone lets other projects use it."""
        return False

    def by_wildcard(self, places: Iterator[Destination]) -> Destination | None:
        """Which of the definitions of a name, in the modules of some wildcard imports, is brought in."""
        return next(places, None)

    def hides(self, place: Destination, path: str) -> bool:
        """Whether a symbol's name alone keeps a file from reaching it."""
        return False

    def fixture(self, path: str, scope: str, name: str, imported: Importer) -> Destination | None:
        """The function that a test runner calls to fill a parameter of this name."""
        return None

    def automatic_fixtures(self, path: str) -> Iterable[Destination]:
        """Those that run for every test of a file."""
        return ()

    def imported_files(self, space: Destination, used: Collection[str]) -> Iterable[str]:
        """The files that an import of a whole package stands for, given the files whose symbols are used."""
        return ()

    def definition(self, place: Destination) -> Destination | None:
        """Where the body of a declaration is, or what calling a module calls."""
        return None


def names_in(dotted: str) -> list[str]:
    return [name for name in dotted.split(".") if name not in ("", "*")]
