"""A signal as one line of text, and the key by which a session remembers having read it."""

from lodemap.domain.anchors import mark
from lodemap.projections.signals.located import Signal


def key_of(signal: Signal) -> str:
    """Changes when there is something new to read. It is too short to give the words away."""
    return f"{signal.id}:{mark(signal.type, signal.message)[:3]}"


def signal_line(signal: Signal, longest: int | None = None) -> str:
    """On one line, so that no message can pass for another signal."""
    message = " ".join(signal.message.split())
    if longest and len(message) > longest:
        message = message[: longest - 1] + "…"
    state = " (orphaned)" if signal.orphaned else " (stale)" if signal.stale else ""
    return f"{signal.type} {signal.where}{f' {signal.symbol}' if signal.symbol else ''}{state}: {message}"
