"""Finds the signals and saved documents on the code that a branch changed."""

from collections.abc import Iterator

from lodemap.domain.findings import Finding, Risk
from lodemap.domain.located_signals import Signal
from lodemap.domain.paths import some_files
from lodemap.domain.signals import DANGER
from lodemap.projections.changes.branch import Branch
from lodemap.projections.documents.projection import Documents
from lodemap.projections.moves import Moves
from lodemap.projections.signals.projection import Signals, view_signals
from lodemap.projections.tables import Tables

_LONGEST = 300


def touched_signals(branch: Branch) -> Iterator[Finding]:
    if not branch.runner.get(Signals).stored():
        return
    view, files = view_signals(branch.runner, branch.checkout), branch.diff.files
    signals = [
        each
        for each in view.counting(files)
        if each.line is None or branch.is_edited(each.path, each.line, each.end or each.line)
    ]
    signals += (
        signal
        for item in view.accepted()
        if (signal := item.at(view.now)).orphaned
        and signal.strength > 0
        and _took_away(branch, signal, item.stored.anchor.start, item.stored.anchor.end)
    )
    for each in signals:
        text = f"{each.type}{' on code that is gone' * each.orphaned}: {_short(each.message)}"
        risk: Risk = "high" if each.type == DANGER else "low"
        yield Finding(risk, "signal", each.path, each.line or 0, text, each.symbol or "")


def _took_away(branch: Branch, signal: Signal, first: int, last: int) -> bool:
    if (file := branch.diff.files.get(signal.path)) is None:
        return False
    names = {each.name for each in branch.symbols if each.path == signal.path and each.change == "removed"}
    return not file.lines or signal.symbol in names or any(first <= n <= last for n in file.lines.removed)


def touched_decisions(branch: Branch) -> Iterator[Finding]:
    moves = Moves(branch.runner.get(Tables), branch.checkout.id)
    for document in branch.runner.get(Documents).library().documents.values():
        shown = document.summarised(moves)
        if paths := [path for path in shown.files if path in branch.diff.files and path != shown.name]:
            gist = shown.summary or "".join(each.text for each in document.passages[:1])
            text = f'"{shown.title}" (document {shown.id}) describes {some_files(paths)}: {_short(gist)}'
            yield Finding("medium", "decision", paths[0], 0, text)


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text[:_LONGEST] + "…" * (len(text) > _LONGEST)
