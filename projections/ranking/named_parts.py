"""Finds the parts that a text names outright, as in `data/sales.xlsx#sheet:Raw`."""

import re
from collections.abc import Mapping

from msgspec import structs

from lodemap.domain.facts import PARTS, Symbol, decode_symbols
from lodemap.domain.files import FileEntry
from lodemap.domain.targets import SYMBOL, parts_named
from lodemap.projections.links import Links
from lodemap.projections.projection import Sources
from lodemap.projections.ranking.files import RankedFile, Ranking, Region
from lodemap.projections.tables import Tables

_MARK = re.compile(rf"#({'|'.join(sorted({*PARTS, SYMBOL}))}):")
_MOST_TARGETS = 20
_MOST_USERS = 5


def named_parts(sources: Sources, checkout: str, text: str) -> list[tuple[FileEntry, Symbol]]:
    """Paths and names may hold spaces, so the longest that exist are taken."""
    found: dict[tuple[FileEntry, Symbol], None] = {}
    for _, mark in zip(range(_MOST_TARGETS), _MARK.finditer(text), strict=False):
        files = sources.get(Tables).files(checkout)
        before, after = text[max(mark.start() - 300, 0) : mark.start()], text[mark.end() : mark.end() + 250]
        names = [after[: end.start()] for end in re.finditer(r"\W|$", after.partition("\n")[0])][::-1]
        for entry in _files(files, before.replace("\\", "/"), names if mark[1] == "dataset" else []):
            symbols = decode_symbols(sources.payload(entry.facts)) if entry.facts else ()
            meant = next(filter(None, (_named(symbols, mark[1], name) for name in names if name)), [])
            found.update(dict.fromkeys((entry, symbol) for symbol in meant))
    return list(found)[:_MOST_TARGETS]


def with_named_parts(
    sources: Sources, checkout: str, task: str, ranking: Ranking, limit: int | None
) -> Ranking:
    """The parts that a task names come first, and then the files that use them."""
    regions: dict[FileEntry, list[Region]] = {}
    for entry, part in named_parts(sources, checkout, task):
        regions.setdefault(entry, []).append(Region(part.start, part.end, part.name))
    if not regions:
        return ranking
    ranked = {file.path: file for file in ranking.files}
    score = max((file.score for file in ranking.files), default=1.0)
    share = max((file.share for file in ranking.files), default=1.0)
    files = {}
    for entry, named in regions.items():
        file = ranked.get(entry.path) or RankedFile(entry.path, score, entry.role, [], [], [], [])
        files[entry.path] = structs.replace(
            file, score=score, share=share, why=["the task names this part"], regions=named
        )
    links, entries = sources.get(Links), sources.get(Tables).files(checkout)
    for entry, named in regions.items():
        users = {edge.source for edge in links.dependents(checkout, entry.path)} - files.keys()
        starts = tuple(f"{region.symbol}." for region in named)
        for path, found in sorted(links.links(checkout, users))[: 10 * _MOST_USERS]:
            using = [
                each for each in found if each.path == entry.path and f"{each.symbol}.".startswith(starts)
            ]
            if using and len(files) < len(regions) + _MOST_USERS:
                symbols = decode_symbols(sources.payload(entries[path].facts))
                sites = [
                    Region(s.start, s.end, s.name) for s in symbols if s.name in {u.source for u in using}
                ]
                file = ranked.get(path) or RankedFile(path, score, entries[path].role, [], [], [], [])
                why = [f"{using[0].kind} {using[0].symbol} of {entry.path}"]
                files[path] = structs.replace(
                    file, score=score, share=share, why=why, regions=sites[:3] or file.regions
                )
    rest = (file for file in ranking.files if file.path not in files)
    return structs.replace(ranking, match="good", files=[*files.values(), *rest][:limit])


def _files(files: Mapping[str, FileEntry], before: str, arrays: list[str]) -> list[FileEntry]:
    for start in [0, *(gap.end() for gap in re.finditer(r"\W", before))]:
        path = before[start:]
        if path in files:
            return [files[path]]
        stored = (f"{path}/{array}/{name}" for array in arrays for name in ("zarr.json", ".zarray"))
        if path.endswith(".zarr") and (array := next(filter(files.__contains__, stored), None)):
            return [files[array]]
    ending = "/" + re.split(r"[\s`'\"(]", before)[-1]
    return [files[path] for path in sorted(path for path in files if path.endswith(ending))][:_MOST_TARGETS]


def _named(symbols: tuple[Symbol, ...], part: str, name: str) -> list[Symbol]:
    if part == SYMBOL:
        return [each for each in symbols if f".{each.name}".endswith(f".{name}")]
    return parts_named(symbols, part, name)
