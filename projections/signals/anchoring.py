"""Makes an anchor from code, and finds the code from an anchor and a checkout's files alone."""

from collections import Counter
from collections.abc import Iterable
from posixpath import basename, dirname, splitext

from msgspec.structs import replace

from lodemap.domain.anchors import Anchor, Passage, Place, Print, mark
from lodemap.domain.facts import Symbol
from lodemap.projections.signals.passages import Stretch
from lodemap.projections.signals.terrain import Terrain, leaf, version_of

_TWIN = 0.25
"""Code that was this alike when a signal was left is never taken for its code. Less alike, nothing is."""
_RENAMED = 0.5
"""How alike code must be to be followed when its name has changed too."""
_COMMON = 30
"""More namesakes than this say nothing about where something went."""
_MOST_TWINS = 30
_SAMPLED = 6
_TELLING_NAME = 16

Candidate = tuple[str, Symbol | None]


def anchor_at(terrain: Terrain, place: Place) -> Anchor:
    """A folder, a file, a named symbol (the one at `start`, if several share the name) or some lines."""
    path = place.path
    if path.endswith("/"):
        return _folder_anchor(terrain, path)
    symbols = terrain.symbols(path)
    if place.symbol:
        named = [each for each in symbols if each.name == place.symbol]
        return _anchor(terrain, path, min(named, key=lambda each: abs(each.start - place.start)))
    if not place.start:
        return _anchor(terrain, path, None)
    host = next((s for s in reversed(symbols) if s.start <= place.start and place.end <= s.end), None)
    anchor, file = _anchor(terrain, path, host), Stretch(terrain.lines(path))
    stretch = Stretch(terrain.lines(path), host.start, host.end) if host else file
    return replace(anchor, passage=stretch.describe(place.start, place.end, file))


def left_at(anchor: Anchor) -> Place:
    span = anchor.passage or anchor
    return Place(anchor.path, span.start, span.end, anchor.symbol)


def locate(terrain: Terrain, anchor: Anchor) -> Place:
    original = left_at(anchor)
    if anchor.scope == "folder":
        found = _find_folder(terrain, anchor)
    elif anchor.version and (entry := terrain.files.get(anchor.path)) and version_of(entry) == anchor.version:
        return original
    elif anchor.passage:
        found = _find_passage(terrain, anchor, anchor.passage)
    else:
        found = _find(terrain, anchor)
    return found or replace(original, stale=True, orphaned=True)


def _anchor(terrain: Terrain, path: str, symbol: Symbol | None) -> Anchor:
    anchor = Anchor(path, terrain.code(path, symbol), version_of(terrain.files[path]))
    if symbol:
        anchor = replace(anchor, symbol=symbol.name, kind=symbol.kind, start=symbol.start, end=symbol.end)
    else:
        names = sorted({each.name for each in terrain.symbols(path)}, key=lambda name: (-len(name), name))
        anchor = replace(anchor, names=tuple(names[:3]))
    candidates = _candidates(terrain, anchor, path)
    telling = len(anchor.symbol) >= _TELLING_NAME
    anchor = replace(anchor, sole=telling and _files_naming(anchor, candidates) == {path})
    twins = {
        _mark(each)
        for each in candidates
        if _mark(each) != _mark((path, symbol)) and anchor.code.likeness(terrain.code(*each)) >= _TWIN
    }
    crowded = len(twins) > _MOST_TWINS
    return replace(anchor, twins=() if crowded else tuple(sorted(twins)), crowded=crowded)


def _home(terrain: Terrain, anchor: Anchor) -> str | None:
    return anchor.path if anchor.path in terrain.files else terrain.renamed(anchor.path)


def _find(terrain: Terrain, anchor: Anchor) -> Place | None:
    """A file or a symbol: under its own name if that is still there, and otherwise by its likeness."""
    home = _home(terrain, anchor)
    if home and not anchor.symbol:
        return _place(terrain, anchor, (home, None))
    if home and (named := [each for each in terrain.symbols(home) if each.name == anchor.symbol]):
        best = max(named, key=lambda s: (_likeness(terrain, anchor, (home, s)), -abs(s.start - anchor.start)))
        return _place(terrain, anchor, (home, best))
    if anchor.crowded:
        return None
    candidates = _candidates(terrain, anchor, home)
    scored = [
        (likeness, each)
        for each in candidates
        if _mark(each) not in anchor.twins
        and _mark((anchor.path if each[0] == home else each[0], each[1])) not in anchor.twins
        and (likeness := _likeness(terrain, anchor, each))
        >= (_TWIN if _is_namesake(anchor, each) else _RENAMED)
    ]
    if not scored and anchor.sole and len(_files_naming(anchor, candidates)) == 1:
        scored = [
            (_likeness(terrain, anchor, each), each) for each in candidates if _is_namesake(anchor, each)
        ]
    if not scored:
        return None
    highest = max(likeness for likeness, _ in scored)
    likeliest = [each for likeness, each in scored if likeness == highest]
    found = max(likeliest, key=lambda each: (_is_namesake(anchor, each), _shared_end(anchor.path, each[0])))
    # If a twin has moved as well, this may be it.
    doubtful = len(likeliest) > 1 or not {*anchor.twins} <= {_mark(each) for each in candidates} | _kin(
        terrain, anchor, found[0]
    )
    place = _place(terrain, anchor, found)
    return replace(place, stale=place.stale or doubtful or place.symbol != anchor.symbol)


def _kin(terrain: Terrain, anchor: Anchor, path: str) -> set[str]:
    """The marks that a file's symbols would have had in the anchor's file, with which they may have moved."""
    return {_mark((anchor.path, symbol)) for symbol in terrain.symbols(path)}


def _candidates(terrain: Terrain, anchor: Anchor, home: str | None) -> list[Candidate]:
    """Where the code could turn up. When the anchor is made, its twins are sought in the same places."""
    if not anchor.symbol:
        return [(path, None) for path in _candidate_files(terrain, anchor)]
    paths, name = terrain.definers(anchor.symbol), leaf(anchor.symbol)
    found: list[Candidate] = [
        (path, symbol)
        for path in paths
        if path != home
        for symbol in terrain.symbols(path)
        if symbol.name == anchor.symbol or (len(paths) <= _COMMON and leaf(symbol.name) == name)
    ]
    if home:
        found += [(home, symbol) for symbol in terrain.symbols(home) if symbol.kind == anchor.kind]
    return found


def _candidate_files(terrain: Terrain, anchor: Anchor) -> list[str]:
    folder, name, ending = dirname(anchor.path), f"/{basename(anchor.path)}", splitext(anchor.path)[1]
    beside = terrain.below(folder and f"{folder}/")
    groups = [
        [path for path in terrain.files if f"/{path}".endswith(name)],
        [path for path in beside if path.endswith(ending) and dirname(path) == folder],
        *map(terrain.definers, anchor.names),
    ]
    same = [
        path for path, entry in terrain.files.items() if entry.blob and version_of(entry) == anchor.version
    ]
    return sorted({*same, *(path for group in groups if len(group) <= _COMMON for path in group)})


def _likeness(terrain: Terrain, anchor: Anchor, candidate: Candidate) -> float:
    """The same code outranks any that merely has the same sketch."""
    code = terrain.code(*candidate)
    return anchor.code.likeness(code) + (code.digest == anchor.code.digest)


def _is_namesake(anchor: Anchor, candidate: Candidate) -> bool:
    return candidate[1] is not None and candidate[1].name == anchor.symbol


def _files_naming(anchor: Anchor, candidates: Iterable[Candidate]) -> set[str]:
    return {each[0] for each in candidates if _is_namesake(anchor, each)}


def _shared_end(one: str, other: str) -> int:
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return sum(ours == theirs for ours, theirs in pairs)


def _mark(candidate: Candidate) -> str:
    return mark(candidate[0], candidate[1].name if candidate[1] else "")[:8]


def _place(terrain: Terrain, anchor: Anchor, candidate: Candidate) -> Place:
    path, symbol = candidate
    stale = terrain.code(path, symbol).digest != anchor.code.digest
    return Place(path, symbol.start, symbol.end, symbol.name, stale) if symbol else Place(path, stale=stale)


def _find_passage(terrain: Terrain, anchor: Anchor, passage: Passage) -> Place | None:
    host = _find(terrain, anchor)
    stretch = Stretch(terrain.lines(host.path), host.start or 1, host.end or None) if host else None
    if host and stretch and (same := stretch.unchanged(passage)):
        return Place(host.path, same[0], same[1], host.symbol, same[2])
    home = _home(terrain, anchor)
    if home and passage.alone and (same := Stretch(terrain.lines(home)).unchanged(passage)):
        return Place(home, same[0], same[1], stale=same[2])
    if not host or not stretch:
        return None
    # With its neighbours rewritten too, its symbol is as near as can be said.
    start, end = stretch.rewritten(passage) or (host.start, host.end)
    return Place(host.path, start, end, host.symbol, stale=True) if start else None


def _folder_anchor(terrain: Terrain, folder: str) -> Anchor:
    inside = sorted(terrain.below(folder), key=lambda path: -terrain.files[path].size)[:_SAMPLED]
    names = tuple(f"{version_of(terrain.files[path])} {path.removeprefix(folder)}" for path in inside)
    twins = sorted(mark(each)[:8] for each in _holders(terrain, names) if each != folder)
    return Anchor(folder, _folder_print(terrain, folder), names=names, twins=tuple(twins))


def _folder_print(terrain: Terrain, folder: str) -> Print:
    return Print(
        mark(*(path.removeprefix(folder) + terrain.files[path].blob for path in terrain.below(folder)))
    )


def _holders(terrain: Terrain, names: Iterable[str]) -> Counter[str]:
    """The folders that hold some of these very files, with how many of them each has in any version."""
    members = [name.partition(" ")[::2] for name in names]
    versions = {version for version, _ in members if version}
    folders = {
        path.removesuffix(inner)
        for path, entry in terrain.files.items()
        if version_of(entry) in versions
        for version, inner in members
        if version == version_of(entry) and path.endswith(f"/{inner}")
    }
    return Counter(folder for folder in folders for _, inner in members if folder + inner in terrain.files)


def _find_folder(terrain: Terrain, anchor: Anchor) -> Place | None:
    folder = anchor.path
    if not terrain.below(folder):
        votes = _holders(terrain, anchor.names)
        for inner in (name.partition(" ")[2] for name in anchor.names):
            if (new := terrain.renamed(folder + inner)) and new.endswith(f"/{inner}"):
                votes[new.removesuffix(inner)] += 1
        new_homes = [each for each in sorted(votes) if mark(each)[:8] not in anchor.twins]
        folder = max(new_homes, key=votes.__getitem__, default="")
        if not folder or 2 * votes[folder] < len(anchor.names):
            return None
    return Place(folder, stale=_folder_print(terrain, folder) != anchor.code)
