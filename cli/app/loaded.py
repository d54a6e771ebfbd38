"""Decides which projects a long-lived process keeps in memory, with their open files and watches."""

import threading
from collections.abc import Callable, Collection
from time import monotonic

from lodemap.cli.resident.descriptors import descriptor_limit

PAST = "past"
"""Stands among a project's checkouts for its projections of an earlier moment."""
_PROJECT_DESCRIPTORS = 19
_SPARE_DESCRIPTORS = 130
"""For the log, clients, parsers and Git."""
_MOST_DESCRIPTORS = 600


class LoadedProjects:
    """Safe to share between threads. `unload` must not wait: it returns False for a project in use."""

    def __init__(self, unload: Callable[[str], bool]) -> None:
        self._unload = unload
        self._lock = threading.RLock()
        self._used: dict[str, dict[str, float]] = {}
        """By project, the least recently used first: when each of its checkouts was last used."""
        self._budget = min(descriptor_limit() - _SPARE_DESCRIPTORS, _MOST_DESCRIPTORS)

    def projects(self) -> list[str]:
        return list(self._used)

    def use(self, project: str, checkout: str = "") -> None:
        """Note a use, and unload other projects if too many files would be open."""
        with self._lock:
            used = self._used[project] = self._used.pop(project, {})
            used[""] = used[checkout] = monotonic()
            for oldest in list(self._used):
                if self._descriptors() <= self._budget:
                    break
                if oldest != project or len(used) > self._budget // 4:
                    self._try_unload(oldest)
            self._used.setdefault(project, {"": used[""], checkout: used[""]})

    def unload_unused(self, seconds: float, checkouts: Collection[str]) -> bool:
        """Unload each project of which a checkout is idle, or is no longer among `checkouts`."""
        with self._lock:
            since = monotonic() - seconds
            unused = [
                project
                for project, used in self._used.items()
                if min(used.values()) < since or used.keys() - {"", PAST, *checkouts}
            ]
            return any(list(map(self._try_unload, unused)))

    def discard(self, project: str) -> None:
        with self._lock:
            self._used.pop(project, None)

    def _try_unload(self, project: str) -> bool:
        if unloaded := self._unload(project):
            self.discard(project)
        return unloaded

    def _descriptors(self) -> int:
        return sum(_PROJECT_DESCRIPTORS * (1 + (PAST in used)) + len(used) for used in self._used.values())
