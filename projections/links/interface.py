"""All that resolving one file may learn of another. It has no line numbers, so most edits leave it equal."""

from collections import defaultdict

from msgspec import Struct

from lodemap.domain.facts import ABSTRACT, EVERYTHING, PARTS, Declaration, FileFacts, Import, Symbol
from lodemap.domain.routes import Routing
from lodemap.domain.shared_names import key_of

MODULES = "/"
"""The entry that lists the imports of whole modules, in a file that is part of a package."""
OUTLINE = "\0parts"
"""The entry that lists the sheets, columns, tables, datasets, sections and the like."""
AUTOUSE = "\0autouse"
"""The entry whose methods are the fixtures that run without being asked for."""
SHARED = "\0shared "
"""Before the key of a name that the file defines for all others. Its methods are what it stands for."""


class Binding(Struct, frozen=True, gc=False):
    """An import, without its place in the file."""

    module: str
    name: str
    form: str
    scope: str
    """The inline module that it stands in, if any."""


class InterfaceEntry(Struct, gc=False):
    """What one name means in a file."""

    kind: str = ""
    """The kind of the symbol of that name, or "" if there is none."""
    package: str = ""
    bases: tuple[str, ...] = ()
    bindings: tuple[Binding, ...] = ()
    methods: tuple[str, ...] = ()
    """Under `.name`: the qualified names of the methods so called."""
    parts: tuple[Symbol, ...] = ()
    """Under `OUTLINE`, without their lines."""
    abstract: tuple[str, ...] = ()
    """The methods that an interface or a protocol asks for."""


class Interface(Struct, frozen=True):
    entries: dict[str, InterfaceEntry]
    """By name. `EVERYTHING` holds the wildcard imports and the file's first package."""
    settings: dict[str, tuple[str, ...]]
    declarations: dict[str, tuple[Declaration, ...]]
    """Apart from the entries, so that a new type redoes only the files that asked for it."""
    routing: Routing = Routing()


def describe(facts: FileFacts) -> Interface:
    entries: dict[str, InterfaceEntry] = defaultdict(InterfaceEntry)
    for symbol in facts.symbols:
        entry = entries[symbol.name]
        if entry.kind in ("", "declaration"):
            entry.kind = symbol.kind
            entry.package = enclosing(facts.packages, symbol.start) if facts.packages else ""
            if symbol.kind == "method" and "." in symbol.name:
                entries[symbol.name[symbol.name.rfind(".") :]].methods += (symbol.name,)
    for shared in facts.shared:
        entries[SHARED + key_of(shared.space, shared.name)].methods += (shared.value,)
    if parts := [Symbol(each.name, each.kind, 0, 0) for each in facts.symbols if each.kind in PARTS]:
        entries[OUTLINE].parts = tuple(parts)
    for references in facts.references:
        if references.bases and references.symbol >= 0:
            entries[facts.symbols[references.symbol].name].bases += references.bases
    for found, binding in bindings(facts):
        if found.alias or found.name.endswith(EVERYTHING):
            entries[found.alias or EVERYTHING].bindings += (binding,)
        if facts.packages and not found.name:
            entries[MODULES].bindings += (binding,)
    if facts.packages:
        entries[EVERYTHING].package = facts.packages[0].name
    declarations: dict[str, tuple[Declaration, ...]] = {}
    for each in facts.declarations:
        declarations[each.name] = (*declarations.get(each.name, ()), each)
        if "autouse" in each.marks and "." not in each.name:
            entries[AUTOUSE].methods += (each.name,)
        if ABSTRACT in each.marks and "." in each.name:
            owner, _, name = each.name.rpartition(".")
            entries[owner].abstract += (name,)
        elif any(base.partition("<")[0].rpartition(".")[2] == "Protocol" for base in each.bases):
            named = (symbol.name.rpartition(".") for symbol in facts.symbols if symbol.kind == "method")
            entries[each.name].abstract = tuple(name for owner, _, name in named if owner == each.name)
    return Interface(dict(entries), facts.settings, declarations, facts.routing or Routing())


def bindings(facts: FileFacts) -> list[tuple[Import, Binding]]:
    modules = tuple(symbol for symbol in facts.symbols if symbol.kind == "module")
    return [
        (found, Binding(found.module, found.name, found.form, enclosing(modules, found.line)))
        for found in facts.imports
    ]


def enclosing(blocks: tuple[Symbol, ...], line: int) -> str:
    """The name of the innermost, or latest, block around a line."""
    return next((block.name for block in reversed(blocks) if block.start <= line <= block.end), "")
