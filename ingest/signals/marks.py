"""Takes PheroPath's marks in as signals, and writes signals out as marks."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from time import monotonic
from typing import Any
from weakref import WeakKeyDictionary

from lodemap.domain.anchors import Place, mark
from lodemap.domain.errors import LodemapError
from lodemap.domain.located_signals import ROOT, LocatedSignal, Signal, SignalLookup, folders_above
from lodemap.domain.redaction import redact_and_trim
from lodemap.domain.signals import DANGER, LONGEST_DECAY, LONGEST_MESSAGE, Note, SignalImported
from lodemap.ingest.signals.pheropath import Mark, MarkStorage, holders_of, marked, time_of
from lodemap.ingest.signals.service import SignalService

_FULL_READ_SECONDS = 60
_last_full_read: WeakKeyDictionary[object, float] = WeakKeyDictionary()


def take_marks(
    service: SignalService, paths: Iterable[str] = (), *, everywhere: bool = False
) -> list[LodemapError]:
    """Reads these paths' marks, and now and then every file's. Returns what could not be read."""
    view = service.signals
    if everywhere or monotonic() - _last_full_read.get(view.cache_key, -math.inf) > _FULL_READ_SECONDS:
        paths, _last_full_read[view.cache_key] = _everything(view), monotonic()
    problems, seen = [], set()
    for path, holder in marked(view.checkout.root, paths, view.is_ignored):
        try:
            for each in holder.marks():
                if (change := _imported(service, path, each)) and change.signal not in seen:
                    seen.add(change.signal)
                    service.changes.append(change)
        except LodemapError as problem:
            problems.append(problem)
    return problems


def marked_dangers(view: SignalLookup, paths: Iterable[str]) -> Iterator[Signal]:
    """The DANGER marks on these paths and above them that have not been taken in yet."""
    places = dict.fromkeys(place for path in paths for place in (path, *folders_above(path)))
    for path, holder in marked(view.checkout.root, places, view.is_ignored):
        with suppress(LodemapError):  # `sniff` reports a mark that cannot be read.
            for each in holder.marks():
                expiry, strength = time_of(each.expiry), _strength(each)
                if each.type.upper() == DANGER and not _is_known(view, path, each):
                    line = each.line or None
                    yield Signal(
                        *(_id(path, each), path.removesuffix("/"), line, line, None),
                        "folder" if path.endswith("/") else "lines" if line else "file",
                        *(
                            DANGER,
                            _message(each),
                            0.0 if expiry and expiry < view.now else strength,
                            False,
                            False,
                        ),
                        *("PheroPath", None, time_of(each.timestamp) or view.now, expiry),
                    )


def write_marks(view: SignalLookup, *, sidecars: bool) -> int:
    """Others' marks stay, unless their signal was cleansed or is written anew. Returns how many it wrote."""
    root, ours = view.checkout.root, dict[str, list[dict[str, Any]]]()
    for item in view.accepted():
        if item.at(view.now).counts and not item.place.glob:
            ours.setdefault(item.place.path, []).append(_mark_of(item))
    present = {path for path, _ in marked(root, _everything(view), view.is_ignored)}
    # All are read before any is written, so that a broken one stops everything.
    documents = {
        path: [(holder, holder.document(), holder.marks()) for holder in holders_of(root, path)]
        for path in sorted(present | ours.keys())
    }
    for path, held in documents.items():
        waiting = ours.get(path, [])
        for holder, document, marks in held:
            pairs = zip(document["signals"], marks, strict=True)
            others = [raw for raw, each in pairs if not _is_known(view, path, each)]
            if (holder.sidecar or not sidecars) and _put(holder, document, others + waiting):
                waiting = []
            else:
                _put(holder, document, others)
    return sum(map(len, ours.values()))


def _put(holder: MarkStorage, document: dict[str, Any], marks: list[Any]) -> bool:
    return marks == document["signals"] or holder.write(document | {"signals": marks})


def _everything(view: SignalLookup) -> list[str]:
    files = sorted(view.files)
    parents = {path.rpartition("/")[0] + "/_" for path in files if "/" in path}
    return [*sorted({ROOT, *(folder for path in parents for folder in folders_above(path))}), *files]


def _id(path: str, each: Mark) -> str:
    own = re.fullmatch(r"[0-9a-z]{4,32}", each.lodemap)
    return each.lodemap if own else mark(path, each.type, each.message, str(each.timestamp), str(each.line))


def _is_known(view: SignalLookup, path: str, each: Mark) -> bool:
    """A mark that moved with its file has a new id, but its signal has followed it."""
    said = each.type.upper(), _message(each), time_of(each.timestamp)
    return _id(path, each) in view.states or any(
        (item.signal.type, item.signal.message, said[2] and item.signal.created) == said
        for item in view.by_path.get(path, ())
    )


def _message(each: Mark) -> str:
    return redact_and_trim(each.message.strip(), LONGEST_MESSAGE) or each.type


def _strength(each: Mark) -> float:
    return next(value for value in (each.strength, each.intensity, 1.0) if value is not None)


def _imported(service: SignalService, path: str, each: Mark) -> SignalImported | None:
    view = service.signals
    if _is_known(view, path, each) or not (path.endswith("/") or path in view.files):
        return None
    created, expiry = time_of(each.timestamp) or view.now, time_of(each.expiry)
    decay = min(max((expiry - created) / timedelta(days=1), 1e-6), LONGEST_DECAY) if expiry else 0.0
    line = each.line if each.line and each.line <= view.line_count(path) else 0
    return SignalImported(
        _id(path, each),
        created,
        each.type.upper(),
        service.store(Note(_message(each), "PheroPath")),
        service.anchor(Place(path, line, line)),
        _strength(each),
        decay,
    )


def _mark_of(item: LocatedSignal) -> dict[str, Any]:
    signal = item.signal
    fields = {
        "type": signal.type,
        "message": signal.message,
        "timestamp": item.stored.state.renewed.timestamp(),
        "strength": signal.strength,
        "line": signal.line,
        "expiry": signal.expires and signal.expires.timestamp(),
        "lodemap": signal.id,
    }
    return {name: value for name, value in fields.items() if value is not None}
