"""Maps a large project in the background when it is first seen, and answers provisionally meanwhile."""

import threading
import traceback
from collections.abc import Callable, Collection
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lodemap.cli.app.parallel_index import is_large
from lodemap.domain.errors import LodemapError
from lodemap.domain.progress import Notices, Reporter

if TYPE_CHECKING:
    from lodemap.projections.context.provisional import ProvisionalIndex

T = TypeVar("T")

_POLL_SECONDS = 0.1
_LATE_BYTES = 500_000
"""With more code than this, the map may not be ready by a hook's deadline."""


class _Progress(Notices):
    def __init__(self, closing: threading.Event) -> None:
        super().__init__()
        self.latest: tuple[str, int, int] | None = None
        self._closing = closing

    def progress(self, activity: str, done: int, total: int) -> None:
        if self._closing.is_set():
            raise LodemapError("Mapping was stopped.", "It resumes with the next command.")
        self.latest = activity, done, total


class FirstMap(threading.Thread):
    """It only saves time. Whatever fails here is done again, and reported, by the next request."""

    def __init__(
        self,
        root: Path,
        excluded: Collection[str],
        map_fully: Callable[[Reporter], None],
        release_memory: Callable[[], None],
        closing: threading.Event,
        *,
        for_hook: bool,
    ) -> None:
        super().__init__()
        self._for_hook = for_hook
        self._root, self._excluded = root, excluded
        self._map_fully, self._release_memory = map_fully, release_memory
        self._progress = _Progress(closing)
        self._index: ProvisionalIndex | None = None
        self._previewed = threading.Event()
        self._asking = threading.Lock()

    def run(self) -> None:
        try:
            self._index = self._preview()
            self._previewed.set()
            if self._index:
                with self._asking:
                    pass  # Whoever waits is answered before the cores are taken.
                self._map_fully(self._progress)
                self._index = None
                self._release_memory()
        except LodemapError:
            pass
        except Exception:
            traceback.print_exc()
        finally:
            self._index = None
            self._previewed.set()

    def ask(self, question: Callable[["ProvisionalIndex"], T]) -> T | None:
        """None if the project is small, or its map is ready."""
        with self._asking:
            self._previewed.wait()
            index = self._index
            return question(index) if index else None

    def wait(self, reporter: Reporter) -> None:
        """Until the map is ready, passing on its progress and what it had to say."""
        while self.is_alive():
            self.join(_POLL_SECONDS)
            if self._progress.latest:
                reporter.progress(*self._progress.latest)
        heard, self._progress.heard = self._progress.heard, []
        for message in heard:
            reporter.notice(message)

    def _preview(self) -> "ProvisionalIndex | None":
        from lodemap.ingest.scan.preview import Preview

        preview = Preview(self._root, self._excluded)
        is_late = self._for_hook and any(size > _LATE_BYTES for size in accumulate(preview.code_sizes()))
        if not (is_late or is_large(len(preview.roles), preview.code_sizes())):
            return None
        history = preview.read_history()
        from lodemap.projections.context.provisional import ProvisionalIndex

        payloads = preview.payloads
        return ProvisionalIndex(
            preview.read_files(self._progress), lambda digest: payloads[digest].unpacked(), history.result
        )
