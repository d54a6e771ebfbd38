"""Builds a large project's links and text index side by side, each in a process of its own.

That uses a second core, and the memory that building takes goes when the process ends. If one fails, the
runner builds its projection as usual.
"""

import gc
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name

from lodemap.domain.files import Role
from lodemap.domain.log import Head
from lodemap.domain.progress import Silent
from lodemap.ingest.log.opening import open_log
from lodemap.projections.projection import Projection
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.text.index import TextIndex

FEWEST_FILES = 2000
_FEWEST_LARGER_FILES, _FEWEST_BYTES = 300, 3_000_000
"""Below these, a project is mapped so soon that no other process, and no provisional answer, is worth it."""
_KINDS = ("lodemap.projections.links:Links", "lodemap.projections.text.index:TextIndex")
"""By name, so that each process imports only its own."""


def is_large(files: int, code_sizes: Iterable[int]) -> bool:
    """`code_sizes` are those of its source files and tests."""
    return files >= FEWEST_FILES or (files >= _FEWEST_LARGER_FILES and sum(code_sizes) >= _FEWEST_BYTES)


def build_in_parallel(home: Path, project: str, runner: Runner) -> None:
    """Call it within `Runner.answer`. It does nothing once both exist."""
    kinds: dict[str, type[Projection]] = {name: resolve_name(name) for name in _KINDS}
    if not (missing := [name for name, kind in kinds.items() if not runner.is_built(kind)]):
        return
    tables = runner.get(Tables)
    if not any(
        is_large(
            len(files), (f.size for f in files.values() if f.text and f.role in (Role.SOURCE, Role.TEST))
        )
        for files in map(tables.files, tables.checkouts())
    ):
        return
    head, scratch = tables.checkpoint(), runner.folder / "second-core"
    shutil.rmtree(scratch, ignore_errors=True)
    with ExitStack() as running:
        running.callback(shutil.rmtree, scratch, ignore_errors=True)
        children = {}
        for name in missing:
            arguments = [name, home, project, scratch / kinds[name].NAME, head.position, head.hash]
            children[kinds[name]] = running.enter_context(  # Leaving closes its input, which ends it.
                subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, *map(str, arguments)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                    text=True,
                )
            )
        for kind, child in children.items():
            for line in child.stdout or ():
                done, total, label = line.split(maxsplit=2)
                runner.reporter.progress(label.strip(), int(done), int(total))
            if child.wait() == 0:
                runner.adopt(kind, scratch / kind.NAME / kind.NAME)


class _Progress(Silent):
    def progress(self, label: str, done: int, total: int) -> None:
        if done % 50 == 0 or done == total:
            print(done, total, label, flush=True)  # noqa: T201


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _prepare(runner: Runner, kind: type[Projection]) -> None:
    if isinstance(built := runner.get(kind), TextIndex):
        for checkout in list(runner.get(Tables).checkouts())[:1]:
            built.corpus(checkout)


def _build(kind: str, home: str, project: str, scratch: str, position: str, chain: str) -> None:
    gc.disable()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with open_log(Path(home)) as log:
        runner = Runner(log, project, Path(scratch), until=Head(int(position), chain))
        runner.strict = True  # Any trouble is left for the parent to meet and report.
        runner.reporter = _Progress()
        runner.answer(lambda _: _prepare(runner, resolve_name(kind)))
        runner.close()
    os._exit(0)  # Freeing it all takes a while.


if __name__ == "__main__":
    _build(*sys.argv[1:])
