"""What a change would reach, or what the changes so far have reached."""

from typing import Annotated

from lodemap.cli.app.operation import Arg, Filter, Limit, Names, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.diffs import Diff
from lodemap.domain.errors import InvalidInput
from lodemap.domain.projects import Checkout
from lodemap.ingest.git import Git
from lodemap.ingest.scan.diff_base import read_diff, repository_of
from lodemap.ingest.scan.revisions import Range, range_of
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
        always_loaded=True,
        worded=True,
    ),
)
def impact(
    request: Request,
    target: Annotated[Filter, Arg(flag=False)] = "",
    more: Annotated[Names, Arg(flag=False, http=False)] = (),
    diff: Annotated[
        bool, Arg("Ask about all that differs from REF, by default HEAD, or over a range.")
    ] = False,
    depth: Annotated[Limit, Arg("How many files away to look.")] = 3,
) -> ImpactAnswer:
    """Show what depends on a file or symbol, what it depends on, and the tests to run.

    Examples:
      lodemap impact src/cart.py
      lodemap impact src/cart.py:42 --depth 1
      lodemap impact Cart.total src/tax.py
      lodemap impact data/sales.xlsx#sheet:Raw
      lodemap impact --diff main
      lodemap impact --diff main...HEAD
    """
    if diff:
        if more[1:]:
            raise InvalidInput("--diff takes one commit or range, and no targets.", "Ask about them apart.")
        span = range_of(repository_to_compare(request), "..".join((target or "HEAD", *more)))
        return request.ask(lambda runner, at: impact_of_changes(runner, at, diff_of(runner, at, span), depth))
    if not target:
        raise InvalidInput(
            "The target is missing or empty.", "Name a file, a folder or a symbol, or pass --diff."
        )
    return request.ask(
        lambda runner, at: impact_of_targets(runner, at, request.paths(at), (target, *more), depth)
    )


def repository_to_compare(request: Request) -> Git:
    if not request.checkout().on_disk:
        raise InvalidInput("This server has no folder of the project, so it has no diff.", "Name a target.")
    if request.as_of:
        raise InvalidInput(
            "A diff compares the files as they are now.", "With --as-of, give `impact` a target instead."
        )
    return repository_of(request.checkout().root)


def diff_of(runner: Runner, checkout: Checkout, span: Range) -> Diff:
    """Untracked files are part of the work tree."""
    return read_diff(checkout.root, runner.get(Tables).files(checkout.id), runner.payload, span)
