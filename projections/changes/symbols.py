"""The files and symbols that a diff adds, removes or edits."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from lodemap.domain.diffs import Diff, FileDiff, FileVersion
from lodemap.domain.facts import Symbol
from lodemap.domain.files import Role
from lodemap.domain.functions import CALLABLE_KINDS
from lodemap.domain.signatures import Signature, signature_in

Change = Literal["removed", "signature", "modified", "added"]


class ChangedFile(Struct, frozen=True):
    path: str
    change: Literal["added", "modified", "removed", "renamed"]
    former_path: str = ""


class ChangedSymbol(Struct, frozen=True):
    path: str
    name: str
    kind: str
    change: Change
    line: int
    """In the version that has it."""


def changed_files(diff: Diff) -> list[ChangedFile]:
    """A file is renamed only if its content is the same."""
    gone = {each.old.entry.blob: path for path, each in diff.files.items() if each.old and not each.new}
    gone.pop("", None)
    renamed = {
        path: gone.pop(each.new.entry.blob)
        for path, each in diff.files.items()
        if each.new and not each.old and each.new.entry.size and each.new.entry.blob in gone
    }
    sources = set(renamed.values())
    return [
        ChangedFile(path, "renamed", renamed[path])
        if path in renamed
        else ChangedFile(path, "removed" if not each.new else "modified" if each.old else "added")
        for path, each in diff.files.items()
        if path not in sources
    ]


def changed_symbols(path: str, file: FileDiff) -> Iterator[ChangedSymbol]:
    """An edit counts for the innermost symbol around it."""
    if any(each and not each.entry.text for each in (file.old, file.new)):
        return
    old, new = (_by_name(each) for each in (file.old, file.new))
    for name, symbol in old.items():
        if name not in new:
            yield ChangedSymbol(path, name, symbol.kind, "removed", symbol.start)
    edited = set()
    if file.old and file.new and file.lines:
        edited = _owners(file.old, file.lines.removed) | _owners(file.new, file.lines.added)
    for name, symbol in new.items():
        if name not in old:
            yield ChangedSymbol(path, name, symbol.kind, "added", symbol.start)
        elif name in edited and file.old and file.new:
            before, after = ([_shape(s) for s in signatures(each, name)] for each in (file.old, file.new))
            change: Change = "modified" if before == after else "signature"
            yield ChangedSymbol(path, name, symbol.kind, change, symbol.start)


def signatures(version: FileVersion, name: str) -> list[Signature]:
    """One for each overload that can be read."""
    found = (
        signature_in(
            "\n".join(version.lines[each.start - 1 : each.end]),
            name.rpartition(".")[2],
            version.entry.language,
        )
        for each in version.facts.symbols
        if each.name == name and each.kind in (*CALLABLE_KINDS, "declaration")
    )
    return list(filter(None, found))


def role_of_file(file: FileDiff) -> Role:
    return next(each.entry.role for each in (file.new, file.old) if each)


def _shape(signature: Signature) -> object:
    return signature.parameters, signature.result, signature.is_async


def _by_name(version: FileVersion | None) -> dict[str, Symbol]:
    found: dict[str, Symbol] = {}
    for symbol in version.facts.symbols if version else ():
        found.setdefault(symbol.name, symbol)
    return found


def _owners(version: FileVersion, lines: frozenset[int]) -> set[str]:
    owners: dict[int, str] = {}
    for symbol in version.facts.symbols:
        owners.update(dict.fromkeys(lines.intersection(range(symbol.start, symbol.end + 1)), symbol.name))
    return set(owners.values())
