"""`lodemap query`."""

import click
import orjson

from lodemap.cli.call import Call, as_of_option, with_call
from lodemap.cli.operations.cypher import DEFAULT_ROWS, run_cypher
from lodemap.cli.operations.search import search
from lodemap.projections.graph.cypher import CypherAnswer
from lodemap.projections.search import SearchAnswer


@click.command("query")
@click.argument("text", nargs=-1)
@click.option("--cypher", metavar="Q", help="Ask the graph in Cypher instead; read-only.")
@click.option(
    "--limit", type=click.IntRange(1, 10**6), help="The most results.  [default: 20; 1000 rows of Cypher]"
)
@as_of_option
@with_call
def query_command(call: Call, text: tuple[str, ...], cypher: str | None, limit: int | None) -> None:
    """Find definitions, files and lines by name or by words.

    \b
    Examples:
      lodemap query bulk_update
      lodemap query "session expiry" --limit 5
      lodemap query --cypher "MATCH (a)-[:CALLS]->(b {name: 'Cart.total'}) RETURN a.path, a.name"
    """
    if cypher is None:
        call.show(search(call.request, " ".join(text), limit or 20), _words)
    elif text:
        raise click.UsageError("Give words or --cypher, not both. Put the whole Cypher query in quotes.")
    else:
        call.show(run_cypher(call.request, cypher, limit or DEFAULT_ROWS), _table)


def _table(answer: CypherAnswer) -> str:
    rows = [answer.columns, *(row.values() for row in answer.results)]
    lines = ["\t".join(v if isinstance(v, str) else orjson.dumps(v).decode() for v in row) for row in rows]
    return "\n".join(lines) + "\nThere are more rows; raise --limit to see them." * answer.truncated


def _words(answer: SearchAnswer) -> str:
    lines = [f"{r.path}:{r.start}-{r.end}  {r.kind}  {r.name or r.text}".rstrip() for r in answer.results]
    return "\n".join(lines) or "Nothing matches."
