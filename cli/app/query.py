"""Looks code up by name or by words, or asks the graph in Cypher."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from lodemap.cli.app.operation import Arg, Limit, Text, operation
from lodemap.cli.app.request import Request
from lodemap.domain.arguments import checked_text
from lodemap.projections.graph.cypher import CypherAnswer, checked, run_statement
from lodemap.projections.graph.memory_tables import copy_graph
from lodemap.projections.search import SearchAnswer, find

_ABANDONED_SECONDS = 3600


@operation(command="query", route="GET /query", role="reader")
def query(
    request: Request,
    text: Annotated[Text, Arg(metavar="[TEXT]...", words=True, terminal_default="")],
    limit: Annotated[
        Limit, Arg("The most results.  [default: 20; 1000 rows of Cypher]", terminal_default=None)
    ] = 20,
) -> SearchAnswer:
    """Find definitions, files and lines by name or by words.

    Examples:
      lodemap query bulk_update
      lodemap query "session expiry" --limit 5
      lodemap query --cypher "MATCH (a)-[:CALLS]->(b {name: 'Cart.total'}) RETURN a.path, a.name"
    """
    text = checked_text(text, "lodemap query bulk_update")
    return request.ask(lambda runner, checkout: find(runner, checkout.id, text, limit))


@operation(route="POST /cypher", role="reader", reads=True)
def run_cypher(request: Request, query: Text, limit: Limit = 1000) -> CypherAnswer:
    """Run one Cypher statement, which can neither change the graph nor reach a file."""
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
