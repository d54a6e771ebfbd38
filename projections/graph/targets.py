"""Finds the files and symbols that a target names, or says helpfully why there are none."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import reduce
from operator import or_

from msgspec import Struct

from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.facts import PARTS, Symbol, decode_symbols
from lodemap.domain.files import FileEntry, Role
from lodemap.domain.routes import ANY_METHOD, METHODS, as_request
from lodemap.domain.shared_names import ENVIRONMENT, TABLE
from lodemap.domain.targets import SYMBOL, Target, parse_target, part_target, parts_named, symbol_target
from lodemap.projections.graph.link_graph import LinkGraph
from lodemap.projections.graph.steps import ImpactTarget
from lodemap.projections.links.dispatch import bit
from lodemap.projections.links.routes import matching

_MOST_CHOICES = 8
_ROUTE = re.compile(rf"(?i)(?:({'|'.join((*METHODS, ANY_METHOD))}) ++|(?=/|https?://))(\S++)")


class Overloads(Struct, frozen=True):
    """Those of a symbol's overloads that are meant."""

    mask: int
    first_lines: frozenset[int]


class TargetResolver(Struct, frozen=True):
    graph: LinkGraph
    spellings: Callable[[str], Sequence[str]]
    """The paths from the checkout's root that a path, as the user typed it, may mean."""
    overloads: dict[ImpactTarget, Overloads] = {}
    """Filled in for each target whose lines lie in only some of a function's overloads."""

    @property
    def files(self) -> Mapping[str, FileEntry]:
        return self.graph.files

    def named(self, text: str) -> list[ImpactTarget]:
        # A file's own name may look like `path:line`.
        if exact := next((path for path in self.spellings(text) if text and path in self.files), None):
            return [ImpactTarget(exact)]
        route = _ROUTE.fullmatch(text.strip())
        if route and (found := self._routes((route[1] or ANY_METHOD).upper(), route[2], must=bool(route[1]))):
            return found
        if text.startswith(f"{TABLE}:"):
            return self._tables(text.partition(":")[2])
        target = parse_target(text)
        if target.part == "dataset" and (arrays := self._in_store(target)):
            return arrays
        if target.lines or target.part:
            return self._within(self._file(target.path), target)
        for folder in self.spellings(target.path):
            prefix = folder and f"{folder}/"
            if inside := [path for path in self.files if path.startswith(prefix)]:
                return [ImpactTarget(path) for path in sorted(inside)]
        if self._ending_in(target.path) or re.search(r"/|\\[^\\]*\.", target.path):
            return [ImpactTarget(self._file(target.path))]
        return self._bare(target.path)

    def _routes(self, method: str, url: str, *, must: bool) -> list[ImpactTarget]:
        """By any spelling of its parameters, with values for them, or without its prefix."""
        every = self.graph.links.routes(self.graph.checkout).routes
        path = as_request(re.sub(r"\A\w+://[^/]*|\?(?!\}).*", "", url))
        found = [each for each in every if each.symbol == f"{method} {url}"]
        for is_test in (False, True):
            for is_description in () if found else (False, True):
                group = (
                    each for each in every if (each.is_test, each.is_description) == (is_test, is_description)
                )
                found += (each for each, _ in matching.by_url(group, method, path))
        if must and not found:
            similar = get_close_matches(f"{method} {url}", {each.symbol for each in every}, cutoff=0.7)
            raise NotFound(
                f"The project has no route {method} {url}.",
                _suggestion(similar) or "`lodemap routes` lists them.",
            )
        return list(dict.fromkeys(ImpactTarget(each.path, each.symbol) for each in found))

    def _tables(self, name: str) -> list[ImpactTarget]:
        rows = self.graph.links.symbols_of_kinds(self.graph.checkout, (TABLE, "view"))
        tables = {ImpactTarget(path, each.name) for path, each in rows}
        if found := sorted(each for each in tables if each.symbol.lower() == name.lower()):
            return found
        hint = _suggestion(_similar_names(name, {each.symbol for each in tables}))
        raise NotFound(f"The project has no table {name}.", hint or "Search for it with `lodemap query`.")

    def _in_store(self, target: Target) -> list[ImpactTarget]:
        """A Zarr store is a folder, with a folder for each array."""
        folders = tuple(f"{store}/{target.name.strip('/')}/" for store in self.spellings(target.path))
        return [
            ImpactTarget(path, symbol.name)
            for path, entry in sorted(self.files.items())
            if entry.language == "zarr" and entry.facts and path.startswith(folders)
            for symbol in decode_symbols(self.graph.sources.payload(entry.facts))
        ]

    def _ending_in(self, typed: str) -> list[str]:
        ending = f"/{typed}"
        return sorted([path for path in self.files if path.endswith(ending)])

    def _file(self, typed: str) -> str:
        paths = [path for path in self.spellings(typed) if path in self.files][:1] or self._ending_in(typed)
        if len(paths) > 1:
            raise _ambiguous(typed, paths)
        if not paths:
            hint = _suggestion(self._similar_paths(typed)) or "Ignored files are not mapped."
            raise NotFound(
                f"The project has no file or folder {typed}.",
                f"{hint} For a deleted file, use `lodemap impact --diff`.",
            )
        return paths[0]

    def _similar_paths(self, typed: str) -> list[str]:
        names = get_close_matches(typed.rpartition("/")[2], {path.rpartition("/")[2] for path in self.files})
        return get_close_matches(
            typed, [path for path in self.files if path.rpartition("/")[2] in names], cutoff=0
        )

    def _within(self, path: str, target: Target) -> list[ImpactTarget]:
        entry = self.files[path]
        symbols = decode_symbols(self.graph.sources.payload(entry.facts)) if entry.facts else ()
        if target.lines:
            text = (self.graph.sources.payload(entry.text) if entry.text else None) or b""
            length = text.removesuffix(b"\n").count(b"\n") + 1
            if target.lines[0] > length:
                raise NotFound(f"{path} has no line {target.lines[0]}.", f"It ends at line {length}.")
            lines = range(target.lines[0], min(target.lines[1], length) + 1)
            written = text.split(b"\n")
            targets = subjects_at(path, symbols, [n for n in lines if written[n - 1].strip()] or lines)
            for each in targets:
                self._narrow(each, [symbol for symbol in symbols if symbol.name == each.symbol], lines)
            return targets
        symbols = tuple(each for _, each in self.graph.links.symbols(self.graph.checkout, [path]))
        if target.part != SYMBOL:
            return [ImpactTarget(path, _part(entry, symbols, target).name)]
        names = {symbol.name for symbol in symbols}
        name = target.name if target.name in names else _dotted(target.name)
        found = [name] if name in names else sorted(each for each in names if each.endswith(f".{name}"))
        if len(found) > 1:
            raise _ambiguous(target.name, [symbol_target(path, each) for each in found])
        if not found:
            hint = (
                _suggestion(_similar_names(name, names))
                or f"Leave out #{SYMBOL}: to ask about the whole file."
            )
            raise NotFound(f"{path} defines no symbol {target.name}.", hint)
        return [ImpactTarget(path, found[0])]

    def _narrow(self, target: ImpactTarget, namesakes: Sequence[Symbol], lines: range) -> None:
        if len(namesakes) > 1:
            meant = [
                (n, each)
                for n, each in enumerate(namesakes)
                if each.start < lines.stop and lines.start <= each.end
            ]
            known = self.overloads.get(target, Overloads(0, frozenset()))
            mask = reduce(or_, (bit(number) for number, _ in meant), known.mask)
            self.overloads[target] = Overloads(mask, known.first_lines | {each.start for _, each in meant})

    def _bare(self, typed: str) -> list[ImpactTarget]:
        name = _dotted(typed)
        kinds = self.graph.kinds_named(name) | self.graph.kinds_named(f"{ENVIRONMENT}:{name}")
        if variables := sorted(each for each, kind in kinds.items() if kind == ENVIRONMENT):
            return variables
        if not kinds:
            names = self.graph.links.symbol_names(self.graph.checkout)
            hint = _suggestion(_similar_names(name, names) or self._similar_paths(typed))
            raise NotFound(
                f"The project has no file, folder or symbol {typed}.",
                hint or "Search for it with `lodemap query`.",
            )
        # Source is meant before tests, a body before a declaration, and a whole name before its end.
        ranks = {
            each: (
                kind in ("section", "key"),
                kind in PARTS or self.files[each.path].role is not Role.SOURCE,
                kind == "declaration",
                each.symbol != name,
            )
            for each, kind in kinds.items()
        }
        best = min(ranks.values())
        # A table is one thing, however many schemas and migrations define it.
        if sum(rank == best for rank in ranks.values()) > 1 and any(
            rank == best and kinds[each] != TABLE for each, rank in ranks.items()
        ):
            choices = sorted(ranks, key=lambda each: (ranks[each], each))
            raise _ambiguous(typed, [part_target(each.path, kinds[each], each.symbol) for each in choices])
        return sorted(subject for subject, rank in ranks.items() if rank == best)


def _part(entry: FileEntry, symbols: Sequence[Symbol], target: Target) -> Symbol:
    path, found = entry.path, parts_named(symbols, target.part, target.name)
    if len(found) > 1:
        raise _ambiguous(target.name, [part_target(path, each.kind, each.name) for each in found])
    if found:
        return found[0]
    if names := [each.name for each in symbols if each.kind == target.part]:
        listed = ", ".join(names[:_MOST_CHOICES]) + (" and more" if len(names) > _MOST_CHOICES else "")
        hint = _suggestion(_similar_names(target.name, names)) or f"It has {listed}."
        raise NotFound(f"{path} has no {target.part} {target.name}.", hint)
    kinds = " or ".join(f"#{kind}:" for kind in sorted({each.kind for each in symbols} & PARTS))
    hint = f"Name a part with {kinds}." if kinds else f"Name a symbol, as in {path}#{SYMBOL}:Name."
    raise NotFound(
        f"{path} has no {target.part} parts.", f"Its problem: {entry.problem}." if entry.problem else hint
    )


def subjects_at(path: str, symbols: Sequence[Symbol], lines: Iterable[int]) -> list[ImpactTarget]:
    """The innermost symbol at each line, or the whole file if a line is in none."""
    owners: dict[int, str] = {}
    for symbol in symbols:
        owners.update(dict.fromkeys(range(symbol.start, symbol.end + 1), symbol.name))
    names = {owners.get(line, "") for line in lines}
    return [ImpactTarget(path)] if "" in names else [ImpactTarget(path, name) for name in sorted(names)]


def _dotted(name: str) -> str:
    return re.sub(r"::|->|(?<=\w)#|\\", ".", name.removesuffix("()"))


def _similar_names(name: str, names: Collection[str]) -> list[str]:
    parts = name.count(".") + 1
    return get_close_matches(name, {".".join(each.split(".")[-parts:]) for each in names}, cutoff=0.75)


def _suggestion(similar: list[str]) -> str:
    return f"Did you mean {' or '.join(similar)}?" if similar else ""


def _ambiguous(typed: str, choices: list[str]) -> InvalidInput:
    listed = "".join(f"\n  {choice}" for choice in choices[:_MOST_CHOICES])
    more = f"\n  and {len(choices) - _MOST_CHOICES:,} more" if len(choices) > _MOST_CHOICES else ""
    return InvalidInput(f"{typed} could mean {len(choices):,} things.", f"Name one of:{listed}{more}")
