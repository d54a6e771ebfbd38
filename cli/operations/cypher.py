"""Ask the graph in Cypher."""

from lodemap.cli.request import Request
from lodemap.domain.projects import Checkout
from lodemap.projections.graph.cypher import CypherAnswer, checked, run_statement
from lodemap.projections.graph.meaning import graph_for
from lodemap.projections.runner import Runner

DEFAULT_ROWS = 1000


def run_cypher(request: Request, query: str, limit: int = DEFAULT_ROWS) -> CypherAnswer:
    """One statement, which can neither change the graph nor reach a file."""
    statement = checked(query)

    def run(runner: Runner, checkout: Checkout) -> CypherAnswer:
        with graph_for(runner, checkout.id, statement) as file:
            return run_statement(file, statement, limit)

    return request.ask(run)
