"""What an extractor learns from one file, before anything is resolved against other files."""

import msgspec
from msgspec import Struct, structs

from lodemap.domain.redaction import redact_each
from lodemap.domain.routes import Request, Routing
from lodemap.domain.shared_names import SharedName

DATA_PARTS = frozenset({"sheet", "column", "range", "table", "view", "dataset"})
PARTS = DATA_PARTS | {"section", "page", "slide", "cell", "key", "target", "stage", "routine"}
"""The kinds of symbol that are no code. Each is also a way to name one, as in `book.xlsx#sheet:Raw`."""


class Symbol(Struct, frozen=True, array_like=True, gc=False):
    """A named part of a file. Lines count from 1 and include both ends."""

    name: str
    """Qualified within its file, with dots in every language: `QuerySet.bulk_update`."""
    kind: str
    """`class`, `function`, `variable` and so on; outside code, one of `PARTS`."""
    start: int
    end: int


EVERYTHING = "*"
"""The name in an import that brings in all that a module offers."""

ROOT = "^"
"""Stands before a name that starts at the global namespace, as `::User` does."""


class Import(Struct, frozen=True, array_like=True, gc=False):
    """One thing that a file takes from a module."""

    module: str
    """As the language spells it, or "" where a file exports a name of its own under another."""
    name: str
    """What is taken: a name, `EVERYTHING`, or "" for the module itself."""
    alias: str
    """What the file calls it, or "" if it gets no name."""
    line: int
    form: str = ""
    """The kind of statement, where a language has several: `export`, `mod`, `system` and so on."""


class References(Struct, frozen=True, array_like=True, gc=False):
    """What one symbol's own code calls and mentions, each once, spelled as in `expressions.py`.

    A call ends with its arguments where the language has overloads. In facts of format 1, `~Type.x`
    stands for `:Type .x`.
    """

    symbol: int
    """An index into the file's symbols, or -1 for code outside any."""
    calls: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    bases: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()
    """For each call, use and base in turn, how many lines after the symbol's first it stands."""


PRIVATE, PUBLIC, ABSTRACT = "private", "public", "abstract"
DECORATOR = "@"


class Declaration(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """The types that the source gives a symbol or a field. Overloads have one each, in source order."""

    name: str
    value: str = ""
    """An expression: a variable's value, a function's result, or the type that an alias stands for."""
    parameters: tuple[str, ...] | None = None
    """Their types; None unless it is a function."""
    bases: tuple[str, ...] = ()
    """With their type arguments. Those of a method are the types whose method it implements."""
    marks: tuple[str, ...] = ()
    """`PRIVATE`, `PUBLIC`, `ABSTRACT`, and each decorator or annotation after `DECORATOR`."""


READS = "reads"
WRITES = "writes"
FORMULA = "formula_depends_on"
INCLUDES = "includes"
LINKS = "links"
MENTIONS = "mentions"
REFERS = "refers"
USES = "uses"
CALLS = "calls"
IMPORTS = "imports"
INHERITS = "inherits"
REQUESTS = "requests"
"""From code that makes an HTTP, gRPC or GraphQL request, to what it asks for."""
OVERRIDES = "overrides"
"""From a method to one that it overrides or implements. It is no edge between their files."""


class Pointer(Struct, frozen=True, array_like=True, gc=False):
    """A file, or a part of one, that is named by other means than a language's imports."""

    symbol: int
    """An index into the file's symbols, or -1 for a place outside any."""
    kind: str
    """`READS`, `WRITES`, `FORMULA`, `INCLUDES`, `LINKS`, `MENTIONS`, `REFERS`, `USES` or `CALLS`."""
    path: str = ""
    """As it is written. `HERE` is the same file, and "" whichever file has the part."""
    part: str = ""
    """The kind of part, if one is named. Without a path: `table`, `symbol`, `entry`, `package`, `note`,
    or one of the spaces in `shared_names.py`."""
    name: str = ""
    members: tuple[str, ...] = ()
    """Words that may be the part's columns; `EVERYTHING` stands for all of them."""
    line: int = 0


HERE = "."


class FileFacts(Struct, frozen=True, omit_defaults=True):
    symbols: tuple[Symbol, ...] = ()
    """In source order, a parent before its children."""
    imports: tuple[Import, ...] = ()
    references: tuple[References, ...] = ()
    packages: tuple[Symbol, ...] = ()
    """The packages or namespaces that it declares, with the lines that each governs."""
    settings: dict[str, tuple[str, ...]] = {}
    """What a manifest says about where modules are."""
    pointers: tuple[Pointer, ...] = ()
    labels: tuple[tuple[int, str], ...] = ()
    """The short strings in a file that points at data, by symbol. Some will be its sheets and columns."""
    declarations: tuple[Declaration, ...] = ()
    routing: Routing | None = None
    route_lines: tuple[tuple[int, int], ...] = ()
    """The first and last line of each of the routes."""
    requests: tuple[Request, ...] = ()
    shared: tuple[SharedName, ...] = ()


class _Outline(Struct):
    symbols: tuple[Symbol, ...] = ()


def encode_facts(facts: FileFacts) -> bytes:
    return msgspec.msgpack.encode(facts)


def decode_facts(payload: bytes | None) -> FileFacts:
    """The facts in a payload; none for an erased one."""
    facts = msgspec.msgpack.decode(payload, type=FileFacts) if payload else FileFacts()
    return structs.replace(facts, symbols=_redacted(facts.symbols))


def decode_symbols(payload: bytes | None) -> tuple[Symbol, ...]:
    """Only the symbols in a payload, which is several times quicker than all its facts."""
    return _redacted(msgspec.msgpack.decode(payload, type=_Outline).symbols) if payload else ()


def _redacted(symbols: tuple[Symbol, ...]) -> tuple[Symbol, ...]:
    """Outside code a name is any text, such as a heading or a key, and may hold a secret."""
    if not symbols or symbols[0].kind not in PARTS:
        return symbols
    names = [symbol.name for symbol in symbols]
    if (shown := redact_each(names)) is names:
        return symbols
    return tuple(structs.replace(symbol, name=name) for symbol, name in zip(symbols, shown, strict=True))
