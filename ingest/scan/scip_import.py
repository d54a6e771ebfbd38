"""Turns a SCIP index into links between the map's symbols, and records them."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from lodemap.domain.errors import InvalidInput
from lodemap.domain.facts import CALLS, IMPORTS, INHERITS, OVERRIDES, USES, decode_facts
from lodemap.domain.files import FileEntry
from lodemap.domain.projects import Checkout
from lodemap.domain.scip import CompiledFile, CompiledLink, ResolvedName, ScipImported, ScipReport
from lodemap.ingest.log import EventLog
from lodemap.ingest.payloads import Payload
from lodemap.ingest.scan.scip_documents import IndexedFile, Occurrence
from lodemap.ingest.scan.scip_file import DEFINITION

_COUNT_IN_UTF16 = ("scip-typescript", "scip-python", "scip-java", "scip-dotnet")
"""Where a document does not say how it counts columns, its indexer decides."""


def import_index(
    log: EventLog, checkout: Checkout, entries: Mapping[str, FileEntry], index: Any, file: Path, actor: str
) -> tuple[ScipReport, int]:
    """`entries` are the checkout's files as just scanned. Also returns how many events were appended."""
    folder, tool = _indexed_folder(index, file, checkout.root, entries), index.metadata.tool_info
    taken, changed, unknown = [], [], []
    for document in index.documents:
        entry = entries.get(path := _joined(folder, document.relative_path))
        if not entry or (text := log.payload(entry.text) if entry.text else None) is None:
            unknown.append(path)
            continue
        facts = decode_facts(log.payload(entry.facts) if entry.facts else None)
        indexed = IndexedFile(path, document, text.decode(), facts, 1 + (tool.name in _COUNT_IN_UTF16))
        if indexed.fits:
            taken.append((indexed, document))
        else:
            changed.append(path)
    if not taken:
        raise InvalidInput(
            f"{file.name} fits no file of {checkout.name}: {len(changed):,} of its files have other contents"
            f" here, and {len(unknown):,} are not in the map, such as {[*changed, *unknown][0][:200]}.",
            "Run the indexer again in this checkout.",
        )
    linker = _Linker(index, [indexed for indexed, _ in taken])
    files = [linker.compiled(indexed, document, entries[indexed.path].blob) for indexed, document in taken]
    payload = Payload.of(msgspec.msgpack.encode(files))
    event = ScipImported(checkout.id, payload.digest)
    earlier = [each.event for each in log.read(project=checkout.project, names=[ScipImported.NAME])]
    is_new = earlier[-1:] != [event] or log.payload(payload.digest) is None
    appended = log.record(checkout.project, [event], [payload], actor) if is_new else []
    links = sum(len(each.links) for each in files)
    return ScipReport(f"{tool.name} {tool.version}".strip()[:100], len(files), links, changed, unknown), len(
        appended
    )


class _Linker:
    def __init__(self, index: Any, files: list[IndexedFile]) -> None:
        self._packages = {
            _package(each.symbol)
            for document in index.documents
            for each in document.occurrences
            if each.symbol_roles & DEFINITION
        }
        self._places: dict[tuple[str, str], dict[tuple[str, str], None]] = defaultdict(dict)
        for file in files:
            for each in file.occurrences:
                if each.is_definition and not each.symbol.endswith((")", "]")):  # No parameters.
                    self._places[_key(file, each.symbol)][file.path, file.defined(each)] = None

    def compiled(self, file: IndexedFile, document: Any, blob: str) -> CompiledFile:
        first_lines: dict[tuple[str, str, str, str], int] = {}
        for source, kind, path, symbol, line in (*self._relations(file, document), *self._references(file)):
            is_base = kind == USES and (source, INHERITS, path, symbol) in first_lines
            if not is_base and (path != file.path or symbol not in ("", source)):
                first_lines[source, kind, path, symbol] = min(
                    line, first_lines.get((source, kind, path, symbol), line)
                )
        links = tuple(CompiledLink(*link, line) for link, line in first_lines.items())
        return CompiledFile(file.path, blob, links, tuple(self._resolved(file)))

    def _targets(self, file: IndexedFile, symbol: str, source: str = "") -> list[tuple[str, str]]:
        """Where a symbol is defined. For a field, which the map has no symbol for, that is its file."""
        places = list(self._places.get(_key(file, symbol), ()))
        named = [place for place in places if place[1]]
        if len({name for _, name in named}) < 2:
            return named or places[:1]
        # scip-python gives the nested functions of a class one symbol if they have one name.
        in_scope = [
            (p, name)
            for p, name in named
            if p == file.path and f"{source}.".startswith(f"{name.rpartition('.')[0]}.")
        ]
        return sorted(in_scope, key=lambda place: len(place[1]))[-1:]

    def _references(self, file: IndexedFile) -> Iterator[tuple[str, str, str, str, int]]:
        # Not every indexer marks imports. An imported name first stands in its import.
        unseen = {name for each in file.facts.imports for name in (each.name, each.alias)}
        import_lines = {each.line for each in file.facts.imports}
        for each in sorted(file.occurrences, key=lambda each: each.line):
            if each.is_definition:
                continue
            source = file.source(each.line)
            is_first = each.text in unseen and not each.is_member and not source
            unseen.discard(each.text)
            is_import = each.is_import or (not each.is_call and (is_first or each.line in import_lines))
            for path, symbol in self._targets(file, each.symbol, source):
                if is_import:
                    yield "", IMPORTS, path, symbol, each.line
                elif symbol or not each.symbol.endswith(("/", "__init__:")):
                    yield source, CALLS if symbol and each.is_call else USES, path, symbol, each.line

    def _relations(self, file: IndexedFile, document: Any) -> Iterator[tuple[str, str, str, str, int]]:
        symbols = {symbol.name: symbol for symbol in reversed(file.facts.symbols)}
        for described in document.symbols:
            bases = [each.symbol for each in described.relationships if each.is_implementation]
            for path, source in self._targets(file, described.symbol) if bases else ():
                for base in bases if source and path == file.path else ():
                    kind = INHERITS if base.endswith("#") else OVERRIDES
                    for place in self._targets(file, base):
                        yield from [(source, kind, *place, symbols[source].start)] * bool(place[1])

    def _resolved(self, file: IndexedFile) -> Iterator[ResolvedName]:
        """A compiler, too, leaves a call on an untyped value open. Its guess and its gap must stay."""
        known = [each for each in file.occurrences if not each.is_definition and self._is_known(file, each)]
        positions = {(each.line, each.column) for each in known}
        left = {
            (file.source(line), name) for line, at, name in file.member_calls() if (line, at) not in positions
        }
        lines: dict[tuple[str, str], set[int]] = defaultdict(set)
        for each in known:
            if each.is_member and (key := (file.source(each.line), each.text)) not in left:
                lines[key].add(each.line)
        return (ResolvedName(*key, tuple(sorted(found))) for key, found in lines.items())

    def _is_known(self, file: IndexedFile, reference: Occurrence) -> bool:
        """Whether it names a symbol of the map, or one of a library."""
        is_library = (
            not reference.symbol.startswith("local ") and _package(reference.symbol) not in self._packages
        )
        return is_library or any(symbol for _, symbol in self._targets(file, reference.symbol))


def _key(file: IndexedFile, symbol: str) -> tuple[str, str]:
    return file.path if symbol.startswith("local ") else "", symbol


def _package(symbol: str) -> tuple[str, ...]:
    """Its scheme, package manager and package name."""
    return tuple(symbol.split(" ", 3)[:3])


def _indexed_folder(index: Any, file: Path, root: Path, entries: Mapping[str, FileEntry]) -> str:
    """The folder that the index's paths start from. One made on another machine names a root of its own."""
    made_in = unquote(index.metadata.project_root.removeprefix("file://"))
    if Path(made_in).is_relative_to(root):
        return Path(made_in).relative_to(root).as_posix()
    names = made_in.replace("\\", "/").strip("/").split("/")
    folders = ["", *("/".join(names[at:]) for at in range(len(names)))]
    if (beside := file.resolve().parent).is_relative_to(root):
        folders.insert(0, beside.relative_to(root).as_posix())
    return max(
        folders, key=lambda at: sum(_joined(at, each.relative_path) in entries for each in index.documents)
    )


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
