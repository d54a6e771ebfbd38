"""Finds the folder, file, symbol or lines that a target names, for signals and `audit`."""

import os
from collections.abc import Callable
from pathlib import Path

from lodemap.domain.anchors import Place
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.globs import glob_covers, is_glob
from lodemap.domain.located_signals import ROOT
from lodemap.domain.targets import Target, parse_target
from lodemap.projections.graph.link_graph import LinkGraph
from lodemap.projections.graph.targets import TargetResolver
from lodemap.projections.runner import Runner
from lodemap.projections.signals.view import SignalView


def place_of(
    runner: Runner,
    view: SignalView,
    spelled: Callable[[str], list[str]],
    typed: str,
    *,
    or_gone: bool = False,
) -> Place:
    """With `or_gone`, a path that only orphans still name will do."""
    root, checkout_files = view.checkout.root, view.located.checkout_files
    target = parse_target(typed)
    if not spelled(target.path):
        raise InvalidInput(f"{target.path} is outside the project.", f"Name something under {root}.")
    if view.located.is_unmapped and not view.checkout.on_disk:
        return _glob(view, spelled, typed) or _unseen(view, spelled(target.path)[0], target)
    for path in spelled(typed):
        for place in (path, f"{path}/") if path else (ROOT,):
            exists = checkout_files.below(place) if place.endswith("/") else place in checkout_files.files
            if exists or (or_gone and place in view.located.by_path):
                return Place(place)
    if glob := _glob(view, spelled, typed):
        return glob
    try:
        subject = TargetResolver(LinkGraph(runner, view.checkout.id), spelled).named(typed)[0]
    except NotFound as error:
        paths = spelled(target.path)
        if any(_exists_in(root, each) for each in paths) and checkout_files.files.keys().isdisjoint(paths):
            raise NotFound(
                f"{target.path} is ignored or empty, so it is not mapped.", "Mark the folder above it."
            ) from error
        raise NotFound(error.message, error.hint.partition(" For a deleted one")[0]) from error
    if target.lines:
        return Place(subject.path, *target.lines)
    named = [each for each in checkout_files.symbols(subject.path) if each.name == subject.symbol]
    if not named:
        return Place(subject.path)
    # Of overloads and declarations, the one with the body.
    symbol = max(named, key=lambda each: each.end - each.start)
    return Place(subject.path, symbol.start, symbol.end, symbol.name)


def _glob(view: SignalView, spelled: Callable[[str], list[str]], typed: str) -> Place | None:
    """`operator*` and `valid?` are symbols, so a bare word is a pattern only if it matches a file."""
    if not is_glob(typed) or "::" in typed:
        return None
    patterns = spelled(typed) if "/" in typed.rstrip("/") else [typed]
    # A folder's closing slash would make it pass for a folder.
    patterns = [each.rstrip("/") + "/**" * typed.endswith("/") for each in patterns]
    found = next((each for each in patterns if any(glob_covers(each, path) for path in view.files)), None)
    if not found and patterns and "*" in typed and ("/" in typed or "*." in typed):
        found = patterns[0]  # It is for files that are yet to come.
    return Place(found, glob=True) if found else None


def _exists_in(root: Path, path: str) -> bool:
    """False beyond a link that leaves the project, so that no caller learns what exists there."""
    file = root / path
    return os.path.lexists(file) and Path(os.path.realpath(file.parent)).is_relative_to(root)


def _unseen(view: SignalView, path: str, target: Target) -> Place:
    """With no map to check it against, a target is taken at its word. A folder's path ends in a slash."""
    if not path:
        return Place(ROOT)
    if target.path.endswith("/") or any(known.startswith(f"{path}/") for known in view.located.by_path):
        return Place(f"{path}/")
    return Place(path, *(target.lines or (0, 0)), target.name)
