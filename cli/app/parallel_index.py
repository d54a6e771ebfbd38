"""Builds a large project's text index in another process while this one builds its links.

It only saves time: if that process fails, the runner builds the index as usual.
"""

import gc
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Collection
from pathlib import Path

from lodemap.domain.files import FileEntry, Role
from lodemap.domain.log import Head
from lodemap.ingest.log.opening import open_log
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.text.index import TextIndex

FEWEST_FILES = 2000
_FEWEST_LARGER_FILES, _FEWEST_BYTES = 300, 3_000_000
"""Below these, starting a process costs more than it saves."""


def build_text_index_in_parallel(home: Path, project: str, runner: Runner) -> None:
    """Call it within `Runner.answer`. It does nothing once the index exists."""
    if runner.label(TextIndex) or (os.cpu_count() or 1) < 2:
        return
    tables = runner.get(Tables)
    if not any(_is_large(tables.files(checkout).values()) for checkout in tables.checkouts()):
        return
    from lodemap.projections.links import Links  # Not above: the other process starts sooner without it.

    head, scratch = tables.checkpoint(), runner.folder / "second-core"
    shutil.rmtree(scratch, ignore_errors=True)
    arguments = [home, project, scratch, head.position, head.hash]
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        links = runner.get(Links)
        for checkout in list(tables.checkouts())[:1]:
            links.edges(checkout)  # Ranking needs them next, and this core would only wait.
        if child.wait() == 0:
            runner.adopt(TextIndex, scratch / TextIndex.NAME)
    finally:
        child.communicate()  # Closes its input, which ends it.
        shutil.rmtree(scratch, ignore_errors=True)


def _is_large(files: Collection[FileEntry]) -> bool:
    size = sum(each.size for each in files if each.text and each.role in (Role.SOURCE, Role.TEST))
    return len(files) >= FEWEST_FILES or (len(files) >= _FEWEST_LARGER_FILES and size >= _FEWEST_BYTES)


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _build(home: str, project: str, scratch: str, position: str, chain: str) -> None:
    gc.disable()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with open_log(Path(home)) as log:
        runner = Runner(log, project, Path(scratch), until=Head(int(position), chain))
        runner.strict = True  # Any trouble is left for the parent to meet and report.
        runner.get(TextIndex)
        runner.close()
    os._exit(0)  # Freeing it all takes a while.


if __name__ == "__main__":
    _build(*sys.argv[1:])
