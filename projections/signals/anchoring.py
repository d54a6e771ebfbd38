"""Makes an anchor from code, and finds the code from an anchor and a checkout's files alone."""

from collections import Counter
from collections.abc import Iterable
from posixpath import basename, dirname, splitext

from msgspec.structs import replace

from lodemap.domain.anchors import Anchor, Fingerprint, Passage, Place, mark
from lodemap.domain.facts import Symbol
from lodemap.projections.signals.checkout_files import CheckoutFiles, leaf, version_of
from lodemap.projections.signals.token_ranges import TokenRange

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


def anchor_at(checkout_files: CheckoutFiles, place: Place) -> Anchor:
    """A folder, a file, a named symbol (the one at `start`, if several share the name) or some lines."""
    path = place.path
    if path.endswith("/"):
        return _folder_anchor(checkout_files, path)
    symbols = checkout_files.symbols(path)
    if place.symbol:
        named = [each for each in symbols if each.name == place.symbol]
        return _anchor(checkout_files, path, min(named, key=lambda each: abs(each.start - place.start)))
    if not place.start:
        return _anchor(checkout_files, path, None)
    host = next((s for s in reversed(symbols) if s.start <= place.start and place.end <= s.end), None)
    anchor, file = _anchor(checkout_files, path, host), TokenRange(checkout_files.lines(path))
    stretch = TokenRange(checkout_files.lines(path), host.start, host.end) if host else file
    return replace(anchor, passage=stretch.describe(place.start, place.end, file))


def left_at(anchor: Anchor) -> Place:
    span = anchor.passage or anchor
    return Place(anchor.path, span.start, span.end, anchor.symbol, glob=anchor.glob)


def locate(checkout_files: CheckoutFiles, anchor: Anchor) -> Place:
    original = left_at(anchor)
    if anchor.glob:
        return original
    if anchor.scope == "folder":
        found = _find_folder(checkout_files, anchor)
    elif (
        anchor.version
        and (entry := checkout_files.files.get(anchor.path))
        and version_of(entry) == anchor.version
    ):
        return original
    elif anchor.passage:
        found = _find_passage(checkout_files, anchor, anchor.passage)
    else:
        found = _find(checkout_files, anchor)
    return found or replace(original, stale=True, orphaned=True)


def _anchor(checkout_files: CheckoutFiles, path: str, symbol: Symbol | None) -> Anchor:
    anchor = Anchor(path, checkout_files.code(path, symbol), version_of(checkout_files.files[path]))
    if symbol:
        anchor = replace(anchor, symbol=symbol.name, kind=symbol.kind, start=symbol.start, end=symbol.end)
    else:
        names = sorted(
            {each.name for each in checkout_files.symbols(path)}, key=lambda name: (-len(name), name)
        )
        anchor = replace(anchor, names=tuple(names[:3]))
    candidates = _candidates(checkout_files, anchor, path)
    telling = len(anchor.symbol) >= _TELLING_NAME
    anchor = replace(anchor, sole=telling and _files_naming(anchor, candidates) == {path})
    twins = {
        _mark(each)
        for each in candidates
        if _mark(each) != _mark((path, symbol)) and anchor.code.likeness(checkout_files.code(*each)) >= _TWIN
    }
    crowded = len(twins) > _MOST_TWINS
    return replace(anchor, twins=() if crowded else tuple(sorted(twins)), crowded=crowded)


def _home(checkout_files: CheckoutFiles, anchor: Anchor) -> str | None:
    return anchor.path if anchor.path in checkout_files.files else checkout_files.renamed(anchor.path)


def _find(checkout_files: CheckoutFiles, anchor: Anchor) -> Place | None:
    """A file or a symbol: under its own name if that is still there, and otherwise by its likeness."""
    home = _home(checkout_files, anchor)
    if home and not anchor.symbol:
        return _place(checkout_files, anchor, (home, None))
    if home and (named := [each for each in checkout_files.symbols(home) if each.name == anchor.symbol]):
        best = max(
            named, key=lambda s: (_likeness(checkout_files, anchor, (home, s)), -abs(s.start - anchor.start))
        )
        return _place(checkout_files, anchor, (home, best))
    if anchor.crowded:
        return None
    candidates = _candidates(checkout_files, anchor, home)
    scored = [
        (likeness, each)
        for each in candidates
        if _mark(each) not in anchor.twins
        and _mark((anchor.path if each[0] == home else each[0], each[1])) not in anchor.twins
        and (likeness := _likeness(checkout_files, anchor, each))
        >= (_TWIN if _is_namesake(anchor, each) else _RENAMED)
    ]
    if not scored and anchor.sole and len(_files_naming(anchor, candidates)) == 1:
        scored = [
            (_likeness(checkout_files, anchor, each), each)
            for each in candidates
            if _is_namesake(anchor, each)
        ]
    if not scored:
        return None
    highest = max(likeness for likeness, _ in scored)
    likeliest = [each for likeness, each in scored if likeness == highest]
    found = max(likeliest, key=lambda each: (_is_namesake(anchor, each), _shared_end(anchor.path, each[0])))
    # If a twin has moved as well, this may be it.
    doubtful = len(likeliest) > 1 or not {*anchor.twins} <= {_mark(each) for each in candidates} | _kin(
        checkout_files, anchor, found[0]
    )
    place = _place(checkout_files, anchor, found)
    return replace(place, stale=place.stale or doubtful or place.symbol != anchor.symbol)


def _kin(checkout_files: CheckoutFiles, anchor: Anchor, path: str) -> set[str]:
    """The marks that a file's symbols would have had in the anchor's file, with which they may have moved."""
    return {_mark((anchor.path, symbol)) for symbol in checkout_files.symbols(path)}


def _candidates(checkout_files: CheckoutFiles, anchor: Anchor, home: str | None) -> list[Candidate]:
    """Where the code could turn up. When the anchor is made, its twins are sought in the same places."""
    if not anchor.symbol:
        return [(path, None) for path in _candidate_files(checkout_files, anchor)]
    paths, name = checkout_files.definers(anchor.symbol), leaf(anchor.symbol)
    found: list[Candidate] = [
        (path, symbol)
        for path in paths
        if path != home
        for symbol in checkout_files.symbols(path)
        if symbol.name == anchor.symbol or (len(paths) <= _COMMON and leaf(symbol.name) == name)
    ]
    if home:
        found += [(home, symbol) for symbol in checkout_files.symbols(home) if symbol.kind == anchor.kind]
    return found


def _candidate_files(checkout_files: CheckoutFiles, anchor: Anchor) -> list[str]:
    folder, name, ending = dirname(anchor.path), f"/{basename(anchor.path)}", splitext(anchor.path)[1]
    beside = checkout_files.below(folder and f"{folder}/")
    groups = [
        [path for path in checkout_files.files if f"/{path}".endswith(name)],
        [path for path in beside if path.endswith(ending) and dirname(path) == folder],
        *map(checkout_files.definers, anchor.names),
    ]
    same = [
        path
        for path, entry in checkout_files.files.items()
        if entry.blob and version_of(entry) == anchor.version
    ]
    return sorted({*same, *(path for group in groups if len(group) <= _COMMON for path in group)})


def _likeness(checkout_files: CheckoutFiles, anchor: Anchor, candidate: Candidate) -> float:
    """The same code outranks any that merely has the same sketch."""
    code = checkout_files.code(*candidate)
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


def _place(checkout_files: CheckoutFiles, anchor: Anchor, candidate: Candidate) -> Place:
    path, symbol = candidate
    stale = checkout_files.code(path, symbol).digest != anchor.code.digest
    return Place(path, symbol.start, symbol.end, symbol.name, stale) if symbol else Place(path, stale=stale)


def _find_passage(checkout_files: CheckoutFiles, anchor: Anchor, passage: Passage) -> Place | None:
    host = _find(checkout_files, anchor)
    stretch = TokenRange(checkout_files.lines(host.path), host.start or 1, host.end or None) if host else None
    if host and stretch and (same := stretch.unchanged(passage)):
        return Place(host.path, same[0], same[1], host.symbol, same[2])
    home = _home(checkout_files, anchor)
    if home and passage.alone and (same := TokenRange(checkout_files.lines(home)).unchanged(passage)):
        return Place(home, same[0], same[1], stale=same[2])
    if not host or not stretch:
        return None
    # With its neighbours rewritten too, its symbol is as near as can be said.
    start, end = stretch.rewritten(passage) or (host.start, host.end)
    return Place(host.path, start, end, host.symbol, stale=True) if start else None


def _folder_anchor(checkout_files: CheckoutFiles, folder: str) -> Anchor:
    inside = sorted(checkout_files.below(folder), key=lambda path: -checkout_files.files[path].size)[
        :_SAMPLED
    ]
    names = tuple(f"{version_of(checkout_files.files[path])} {path.removeprefix(folder)}" for path in inside)
    twins = sorted(mark(each)[:8] for each in _holders(checkout_files, names) if each != folder)
    return Anchor(folder, _folder_print(checkout_files, folder), names=names, twins=tuple(twins))


def _folder_print(checkout_files: CheckoutFiles, folder: str) -> Fingerprint:
    return Fingerprint(
        mark(
            *(
                path.removeprefix(folder) + checkout_files.files[path].blob
                for path in checkout_files.below(folder)
            )
        )
    )


def _holders(checkout_files: CheckoutFiles, names: Iterable[str]) -> Counter[str]:
    """The folders that hold some of these very files, with how many of them each has in any version."""
    members = [name.partition(" ")[::2] for name in names]
    versions = {version for version, _ in members if version}
    folders = {
        path.removesuffix(inner)
        for path, entry in checkout_files.files.items()
        if version_of(entry) in versions
        for version, inner in members
        if version == version_of(entry) and path.endswith(f"/{inner}")
    }
    return Counter(
        folder for folder in folders for _, inner in members if folder + inner in checkout_files.files
    )


def _find_folder(checkout_files: CheckoutFiles, anchor: Anchor) -> Place | None:
    folder = anchor.path
    if not checkout_files.below(folder):
        votes = _holders(checkout_files, anchor.names)
        for inner in (name.partition(" ")[2] for name in anchor.names):
            if (new := checkout_files.renamed(folder + inner)) and new.endswith(f"/{inner}"):
                votes[new.removesuffix(inner)] += 1
        new_homes = [each for each in sorted(votes) if mark(each)[:8] not in anchor.twins]
        folder = max(new_homes, key=votes.__getitem__, default="")
        if not folder or 2 * votes[folder] < len(anchor.names):
            return None
    return Place(folder, stale=_folder_print(checkout_files, folder) != anchor.code)
