"""What a change would reach, or what the changes so far have reached."""

from typing import Annotated

from lodemap.cli.app.operation import Arg, Filter, Limit, Names, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.errors import InvalidInput
from lodemap.domain.projects import Checkout
from lodemap.ingest.reading import Reading
from lodemap.ingest.scan.diff_base import former_versions
from lodemap.projections.graph.differences import FormerVersion
from lodemap.projections.graph.impact import ImpactAnswer
from lodemap.projections.impact import impact_of_changes, impact_of_targets
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables


@operation(
    command="impact",
    route="GET /impact",
    role="reader",
    tool=Tool(
        "impact",
        "What depends on a path, path:line or symbol, and the tests to run. diff: of uncommitted changes.",
        "target diff depth",
    ),
)
def impact(
    request: Request,
    target: Annotated[Filter, Arg(flag=False)] = "",
    more: Annotated[Names, Arg(flag=False, http=False)] = (),
    diff: Annotated[bool, Arg("Ask about all that differs from REF, by default from HEAD.")] = False,
    depth: Annotated[Limit, Arg("How many files away to look.")] = 3,
) -> ImpactAnswer:
    """Show what depends on a file or symbol, what it depends on, and the tests to run.

    Examples:
      lodemap impact src/cart.py
      lodemap impact src/cart.py:42 --depth 1
      lodemap impact Cart.total src/tax.py
      lodemap impact data/sales.xlsx#sheet:Raw
      lodemap impact --diff main
    """
    if diff:
        if more:
            raise InvalidInput("--diff takes one commit, and no targets.", "Ask about them apart.")
        return _impact_of_diff(request, target or "HEAD", depth)
    if not target:
        raise InvalidInput(
            "The target is missing or empty.", "Name a file, a folder or a symbol, or pass --diff."
        )
    return request.ask(
        lambda runner, at: impact_of_targets(runner, at, request.paths(at), (target, *more), depth)
    )


def _impact_of_diff(request: Request, revision: str, depth: int) -> ImpactAnswer:
    """The targets are what differs between a commit and the work tree, untracked files included."""
    if not request.checkout().on_disk:
        raise InvalidInput("This server has no folder of the project, so it has no diff.", "Name a target.")
    if request.as_of:
        raise InvalidInput(
            "--diff compares the files as they are now.", "With --as-of, name a target instead."
        )

    def query(runner: Runner, checkout: Checkout) -> ImpactAnswer:
        readings = former_versions(checkout.root, runner.get(Tables).files(checkout.id), revision)
        formers = {path: _former(reading) if reading else None for path, reading in readings.items()}
        return impact_of_changes(runner, checkout, formers, depth)

    return request.ask(query)


def _former(reading: Reading) -> FormerVersion:
    contents = {payload.digest: payload.content() or b"" for payload in reading.payloads}
    return FormerVersion(
        reading.entry, contents.get(reading.entry.text, b""), contents.get(reading.entry.facts, b"")
    )
