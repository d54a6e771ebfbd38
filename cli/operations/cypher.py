"""Ask the graph in Cypher."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lodemap.cli.request import Request
from lodemap.projections.graph.cypher import CypherAnswer, checked, run_statement
from lodemap.projections.graph.memory_tables import copy_graph

DEFAULT_ROWS = 1000
_ABANDONED_SECONDS = 3600


def run_cypher(request: Request, query: str, limit: int = DEFAULT_ROWS) -> CypherAnswer:
    """One statement, which can neither change the graph nor reach a file."""
    statement = checked(query)
    # It runs on a copy, so that a slow statement keeps nothing else waiting.
    copies = request.app.home / "projections" / "cypher"
    copies.mkdir(parents=True, exist_ok=True)
    for abandoned in copies.iterdir():
        with suppress(OSError):
            if abs(time.time() - abandoned.stat().st_mtime) > _ABANDONED_SECONDS:
                shutil.rmtree(abandoned)
    with TemporaryDirectory(dir=copies, ignore_cleanup_errors=True) as folder:
        file = Path(folder, "graph.kuzu")
        request.ask(lambda runner, checkout: copy_graph(runner, checkout.id, statement, file))
        return run_statement(file, statement, limit)
