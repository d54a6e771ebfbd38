"""A checkout's signals in their places. Only those that a change may have moved are located again."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

import msgspec

from lodemap.domain.anchors import Anchor, Place
from lodemap.domain.commits import Commit
from lodemap.domain.files import FileEntry
from lodemap.domain.globs import glob_covers
from lodemap.domain.located_signals import LocatedSignal, Signal, StoredSignal, folders_above
from lodemap.domain.log import Payloads
from lodemap.domain.signals import SAFE, Note, SignalState
from lodemap.projections import redacted
from lodemap.projections.signals.anchoring import left_at, locate
from lodemap.projections.signals.checkout_files import CheckoutFiles


class LocatedSignals:
    def __init__(self, payloads: Payloads) -> None:
        self.checkout_files = CheckoutFiles(payloads)
        self.by_id: dict[str, LocatedSignal] = {}
        """By id, in the order of their places. Proposed and rejected signals are here too."""
        self.by_path: dict[str, list[LocatedSignal]] = {}
        """The accepted ones. A folder's path ends in a slash."""
        self.derived: dict[Any, Any] = {}
        """For callers to keep what they work out from it. It is emptied by any change."""
        self.is_unmapped = False
        """No scan is in the log, so a signal is taken to be where it was left."""
        self._revisions: tuple[object, object] | None = None

    def update(
        self,
        stored: Mapping[str, StoredSignal],
        files: Mapping[str, FileEntry],
        commits: Sequence[Commit],
        revisions: tuple[object, object],
    ) -> None:
        """`revisions` are two values, which change when the signals and when the files do."""
        moved = (
            not self._revisions
            or revisions[1] != self._revisions[1]
            or files is not self.checkout_files.files
        )
        if not moved and revisions == self._revisions:
            return
        if moved:
            self.checkout_files.update(files, commits)
        items = sorted((self._locate(each, moved) for each in stored.values()), key=_order)
        by_path = defaultdict(list)
        for item in items:
            if item.stored.state.status == "accepted":
                by_path[item.place.path].append(item)
        self.by_id, self.by_path, self.derived = {item.signal.id: item for item in items}, dict(by_path), {}
        self._revisions = revisions

    def over(self, paths: Iterable[str]) -> list[LocatedSignal]:
        """On these files or folders, on the folders above them, and on the globs that match them."""
        paths = list(paths)
        places = dict.fromkeys(place for path in paths for place in (path, *folders_above(path)))
        if "globs" not in self.derived:
            self.derived["globs"] = [
                item for items in self.by_path.values() for item in items if item.place.glob
            ]
        matched = (
            item for item in self.derived["globs"] if any(glob_covers(item.place.path, p) for p in paths)
        )
        named = (item for place in places for item in self.by_path.get(place, ()) if not item.place.glob)
        return [*named, *matched]

    def _locate(self, stored: StoredSignal, moved: bool) -> LocatedSignal:
        anchor, known = stored.anchor, self.by_id.get(stored.state.id)
        entry = self.checkout_files.files.get(anchor.path)
        if known and known.stored is stored and (not moved or (entry and known.entry == entry)):
            return known
        place = left_at(anchor) if self.is_unmapped else locate(self.checkout_files, anchor)
        at_home = not place.orphaned and (place.path, place.symbol) == (anchor.path, anchor.symbol)
        return LocatedSignal(stored, place, entry if at_home else None, _shown(stored, place))


def load_signal(state: SignalState, payloads: Payloads) -> StoredSignal | None:
    """None if its words or its anchor were erased."""
    stored_note, anchor = payloads.payload(state.note), payloads.payload(state.anchor)
    if not stored_note or not anchor:
        return None
    note = redacted.record(stored_note, Note)
    # An edit or the team's file stores the author as it was shown, with its "via".
    names = filter(None, [*note.author.split(" via "), state.via])
    note = Note(note.message, " via ".join(name for name, _ in groupby(names)), note.editor)
    return StoredSignal(state, note, msgspec.json.decode(anchor, type=Anchor))


def _order(item: LocatedSignal) -> tuple[str, int, datetime, str]:
    return item.place.path, item.place.start, item.signal.created, item.signal.id


def _shown(stored: StoredSignal, place: Place) -> Signal:
    state, scope = stored.state, stored.anchor.scope
    # Work in a folder is no news about the folder, unless someone vouched for all of it.
    stale = place.orphaned or (place.stale and (scope != "folder" or state.type == SAFE))
    return Signal(
        state.id,
        place.path.removesuffix("/"),
        place.start or None,
        place.end or None,
        place.symbol or None,
        scope,
        state.type,
        stored.note.message,
        0.0 if stale and state.type == SAFE else state.strength,
        stale,
        place.orphaned,
        stored.note.author,
        state.task or None,
        state.created,
        state.expires,
        stored.note.editor,
    )
