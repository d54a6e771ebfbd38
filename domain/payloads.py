"""The events that erase payloads: content that is stored apart from the events that name it."""

from collections.abc import Iterable

from lodemap.domain.events import Event

FORGOTTEN = "forget"
COLLECTED = "gc"
LOST = "lost"
"""Recovery could not find the content, or an import came without it."""
ELSEWHERE = "erased elsewhere"
"""The log that an event came from had erased the content, and that erasure did not come with it."""
_DIGESTS_PER_EVENT = 5000


class PayloadsErased(Event, frozen=True):
    """The content of some payloads was destroyed on purpose."""

    NAME = "payloads.erased"
    digests: tuple[str, ...]
    reason: str = ""

    @property
    def is_forgetting(self) -> bool:
        """Whether someone wants the content gone from every log, and not only noted as absent from one."""
        return self.reason not in (COLLECTED, LOST, ELSEWHERE)


class Forgotten(Event, frozen=True):
    """Someone had things forgotten. Their words are erased, even those that arrive later."""

    NAME = "memory.forgotten"
    tasks: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    before: str = ""
    """The time before which all was forgotten, if it was by age."""
    everything: bool = False


def erasures(digests: Iterable[str], reason: str) -> list[PayloadsErased]:
    """As few events as keep each one small."""
    every = sorted(digests)
    return [
        PayloadsErased(tuple(every[start : start + _DIGESTS_PER_EVENT]), reason)
        for start in range(0, len(every), _DIGESTS_PER_EVENT)
    ]
