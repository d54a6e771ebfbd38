"""`lodemap query`."""

from typing import Annotated, Any

import click
import orjson

from lodemap.cli.app.operation import Arg
from lodemap.cli.app.query import query, run_cypher
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import handler, run_and_show, wording
from lodemap.projections.graph.cypher import CypherAnswer
from lodemap.projections.search import SearchAnswer


@handler(query)
def _query(
    call: Call,
    arguments: dict[str, Any],
    cypher: Annotated[str | None, Arg("Ask the graph in Cypher instead; read-only.", "Q")] = None,
) -> int:
    limit = {"limit": arguments["limit"]} if arguments["limit"] else {}
    if cypher is None:
        return run_and_show(call, query, {"text": arguments["text"]} | limit)
    if arguments["text"]:
        raise click.UsageError("Give words or --cypher, not both. Put the whole Cypher query in quotes.")
    return run_and_show(call, run_cypher, {"query": cypher} | limit)


@wording(run_cypher)
def _table(answer: CypherAnswer) -> str:
    rows = [answer.columns, *(row.values() for row in answer.results)]
    lines = ["\t".join(v if isinstance(v, str) else orjson.dumps(v).decode() for v in row) for row in rows]
    return "\n".join(lines) + "\nThere are more rows; raise --limit to see them." * answer.truncated


@wording(query)
def _words(answer: SearchAnswer) -> str:
    lines = [f"{r.path}:{r.start}-{r.end}  {r.kind}  {r.name or r.text}".rstrip() for r in answer.results]
    return "\n".join(lines) or "Nothing matches."
