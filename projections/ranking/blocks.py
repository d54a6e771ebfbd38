"""The evidence for each block of the best files: a function, or a passage that is in none."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lodemap.domain.facts import CALLS, INHERITS, OVERRIDES, USES, Symbol
from lodemap.domain.functions import functions_of
from lodemap.projections.links.dispatch import constructed
from lodemap.projections.links.edges import Link
from lodemap.projections.ranking.evidence import Columns
from lodemap.projections.ranking.model import LENGTH
from lodemap.projections.ranking.shortlist import OpenedFile, Shortlist
from lodemap.projections.text.postings import add_up, greatest
from lodemap.projections.text.terms import Integers, Scores

FILES = 10
"""How many of the best files have their blocks ranked."""
_KEPT = 160
_ROUGH = {
    "passage.local_title": 1.0,
    "passage.local_text": 1.0,
    "passage.trusted_text": 0.5,
    "phrase.pairs_text": 0.5,
    "name.own_title": 0.5,
    "name.own_text": 0.4,
    "name.parent_title": 0.3,
}
_OF_FILE = ("role.source", "role.test", "task.frames", "task.chinese", LENGTH, "history.lately")


class Blocks(Struct, frozen=True):
    """Arrays and lists have an item for each block."""

    files: Integers
    """Places in the shortlist."""
    symbols: list[Symbol]
    """The function; for another block, its lines with the name and kind of what it is in."""
    is_function: NDArray[np.bool_]
    columns: Columns


def block_evidence(
    shortlist: Shortlist, chosen: Sequence[int], chances: Scores, links: Mapping[str, Sequence[Link]]
) -> Blocks | None:
    """Of the likeliest blocks of the `chosen` files. `chances` has an item for each file of the shortlist."""
    opened = [shortlist.files[each] for each in chosen]
    cut = [_cut(file) for file in opened]
    symbols = [symbol for found, _, _ in cut for symbol in found]
    if not symbols:
        return None
    counts = np.array([len(found) for found, _, _ in cut])
    firsts, size = np.cumsum(counts) - counts, len(symbols)
    file = np.repeat(np.arange(len(cut)), counts)
    block = np.concatenate(
        [of_passage + first for (_, _, of_passage), first in zip(cut, firsts, strict=True)]
    )
    is_function = np.concatenate([flags for _, flags, _ in cut])
    best = np.maximum.reduceat(*_by_block(opened, block), axis=1)
    columns = dict(
        zip(opened[0].passages, best / np.maximum(best.max(axis=1, keepdims=True), 1e-9), strict=True)
    )
    rough = sum((weight * columns[name] for name, weight in _ROUGH.items()), np.zeros(size))
    columns |= {
        f"own.{name}": scores / np.maximum(greatest(file, scores, len(cut)), 1e-9)[file]
        for name, scores in (*((name, columns[name]) for name in _ROUGH), ("rough", rough))
    }
    starts, ends = (np.array([getattr(each, end) for each in symbols]) for end in ("start", "end"))
    framed = np.zeros(size)
    for number, each in enumerate(opened):
        for line, depth in reversed(each.frames):
            framed[(file == number) & (starts <= line) & (line <= ends)] = 1 / (1 + depth) ** 0.5
    chance = chances[list(chosen)][file]
    columns |= {"frame.line": framed, "file.score": np.log(chance + 1e-6) / 4, "file.chance": chance}
    columns |= _graph(opened, symbols, file, links, columns, rough * chance**0.2)
    columns |= _siblings(symbols, file, rough)
    pull = columns["graph.below_named"] + columns["graph.below_hits"] + columns["graph.two_below_named"]
    order = rough + framed + 0.7 * pull + 2 * columns["file.score"] + 0.25 * np.log1p(ends - starts)
    kept = np.sort(np.argsort(-order, kind="stable")[:_KEPT])
    columns |= {
        "shape.lines": np.log1p(ends - starts) / 4,
        "shape.function": is_function.astype(np.float64),
        "shape.blocks": np.log1p(counts)[file] / 5,
        "shape.share": (ends - starts + 1) / add_up(file, ends - starts + 1, len(cut))[file],
        "shape.opening": (np.arange(size) == firsts[file]).astype(np.float64),
    }
    places = np.array(chosen)[file[kept]]
    symbols = [symbols[each] for each in kept.tolist()]
    columns = {name: values[kept] for name, values in columns.items()} | _kinds(symbols)
    columns |= {name: shortlist.columns[name][places] for name in _OF_FILE}
    return Blocks(places, symbols, is_function[kept], columns)


def _cut(file: OpenedFile) -> tuple[list[Symbol], NDArray[np.bool_], Integers]:
    """A file's blocks, which of them are functions, and the block of each passage."""
    functions = [file.symbols[each] for each in functions_of(file.symbols)]
    starts, ends = (
        np.array([0, *(each.start for each in functions)]),
        np.array([0, *(each.end for each in functions)]),
    )
    holder = starts.searchsorted(file.starts, "right") - 1
    holder[file.ends > ends[holder]] = 0
    is_first = (holder == 0) | (np.diff(holder, prepend=0) != 0)
    blocks = []
    for passage in np.flatnonzero(is_first).tolist():
        if holder[passage]:
            blocks.append(functions[holder[passage] - 1])
        else:
            owner = (
                file.symbols[number] if (number := int(file.owners[passage])) >= 0 else Symbol("", "", 0, 0)
            )
            blocks.append(Symbol(owner.name, owner.kind, int(file.starts[passage]), int(file.ends[passage])))
    return blocks, holder[is_first] > 0, np.cumsum(is_first) - 1


def _by_block(opened: Sequence[OpenedFile], block: Integers) -> tuple[Scores, Integers]:
    rows = np.concatenate([np.array(list(file.passages.values())) for file in opened], axis=1)
    return rows, np.flatnonzero(np.diff(block, prepend=-1))


def _graph(
    opened: Sequence[OpenedFile],
    symbols: Sequence[Symbol],
    file: Integers,
    links: Mapping[str, Sequence[Link]],
    columns: Columns,
    rough: Scores,
) -> Columns:
    """A fix often lies a call or two beneath what the task names."""
    size, paths = len(symbols), [each.path for each in opened]
    keys = zip([paths[each] for each in file.tolist()], (each.name for each in symbols), strict=True)
    number = dict(reversed([(key, place) for place, key in enumerate(keys) if key[1]]))
    for place, symbol in enumerate(symbols):
        if owner := constructed(symbol.name):  # To call a class is to call its constructor.
            number[paths[file[place]], owner] = place
    pairs = [
        (number[path, link.source], number[link.path, link.symbol], link.kind == OVERRIDES)
        for path in paths
        for link in links.get(path, ())
        if link.kind in (CALLS, USES, OVERRIDES, INHERITS)
        and (link.path, link.symbol) in number
        and (path, link.source) in number
    ]
    source, target, overrides = np.array(pairs, np.int64).reshape(-1, 3).T
    # A call to a method may run those that override it.
    source, target = np.append(source, target[overrides > 0]), np.append(target, source[overrides > 0])
    outward, inward = (np.bincount(each, minlength=size) for each in (source, target))

    def below(seeds: Scores) -> Scores:
        return greatest(target, (seeds / np.sqrt(1 + outward / 6))[source], size) / np.sqrt(1 + inward / 8)

    def above(seeds: Scores) -> Scores:
        return greatest(source, (seeds / np.sqrt(1 + inward / 3))[target], size)

    titled = np.maximum(columns["name.quoted_own_title"], columns["name.quoted_member_title"])
    named = np.maximum(
        titled, 0.6 * columns["name.quoted_own_text"] + 0.4 * columns["name.quoted_member_text"]
    )
    hits = (rough / max(float(rough.max()), 1e-9)) ** 4
    framed = np.maximum(columns["frame.line"], columns["name.in_frame"])
    return {
        "graph.below_named": below(named),
        "graph.two_below_named": below(below(named)),
        "graph.above_named": above(named),
        "graph.below_hits": below(hits),
        "graph.two_below_hits": below(below(hits)),
        "graph.above_hits": above(hits),
        "graph.below_frame": below(framed),
        "graph.dependents": np.log1p(inward) / 3,
        "graph.dependencies": np.log1p(outward) / 3,
    }


def _siblings(symbols: Sequence[Symbol], file: Integers, rough: Scores) -> Columns:
    """How well the best block of the same class, of the same name, and next to it fits."""
    hits, columns = rough / max(float(rough.max()), 1e-9), {}
    names = [each.name.rpartition(".") for each in symbols]
    owners = [(number, owner or own) for number, (owner, _, own) in zip(file.tolist(), names, strict=True)]
    for name, keys in (("class", owners), ("name", [own for _, _, own in names])):
        numbers: dict[object, int] = {}
        group = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        columns[f"near.{name}"] = greatest(group, hits, len(numbers))[group]
        columns[f"shape.same_{name}"] = np.log(np.bincount(group))[group] / 3
    padded = np.pad(hits, 1)
    return columns | {"near.beside": np.maximum(padded[:-2], padded[2:])}


def _kinds(symbols: Sequence[Symbol]) -> Columns:
    own = [each.name.rpartition(".")[2] for each in symbols]
    flags = {
        "constructor": [bool(constructed(each.name)) for each in symbols],
        "special": [name.startswith("__") for name in own],
        "private": [name[:1] == "_" != name[1:2] for name in own],
        "member": ["." in each.name for each in symbols],
        "unnamed": [not name for name in own],
    }
    return {f"shape.{name}": np.array(values, np.float64) for name, values in flags.items()}
