"""Where to start on a task, in a budget of tokens."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from lodemap.cli.app.all_projects import ask_each, project_requests
from lodemap.cli.app.concepts.project_links import linked
from lodemap.cli.app.operation import UNBOUNDED, Arg, Text, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.domain.arguments import checked_text
from lodemap.domain.overview_questions import asks_for_overview
from lodemap.projections.concepts.project_links import LinkedConcept
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.context.all_projects import ContextEverywhere, merge_contexts
from lodemap.projections.context.answer import ContextAnswer, answer_task
from lodemap.projections.context.budget import DEFAULT_BUDGET, SMALLEST_BUDGET

_Task = Annotated[Text, Arg(metavar="TASK|-", words=True)]
_Files = Annotated[Annotated[int, Meta(ge=1, le=1000)] | None, Arg("Rank this many files, however unlikely.")]
Budget = Annotated[
    int, Meta(ge=SMALLEST_BUDGET, le=UNBOUNDED), Arg("The most that the text may cost.", "TOKENS")
]
WithSource = Annotated[bool, Arg("Spend the budget on the numbered code of the likeliest functions.")]


@operation(route="GET,POST /context", role="reader", over="some")
def context_everywhere(
    request: Request,
    task: _Task,
    limit: _Files = None,
    budget: Budget = DEFAULT_BUDGET,
    source: WithSource = False,
) -> ContextEverywhere:
    """The files and lines to start a task from, in every project that the caller may read."""
    task = checked_text(task, 'lodemap context --all-projects "sessions expire too early"')
    places = project_requests(request)

    def ask(name: str, share: int = budget) -> ContextAnswer:
        return context(places[name], task, limit, share, source=source, provisional=False)

    return merge_contexts(
        task,
        ask_each(places, ask),
        ask,
        lambda name, paths: _links_of_files(places[name], paths),
        limit,
        budget,
    )


@operation(
    command="context",
    route="GET,POST /context",
    role="reader",
    everywhere=context_everywhere,
    tool=Tool(
        "context",
        "The code to start a task from, and similar past tasks. Use first. budget: tokens, best 4000.",
        "task budget source",
        always_loaded=True,
        defaults={"source": True},
    ),
)
def context(
    request: Request,
    task: _Task,
    limit: _Files = None,
    budget: Budget = DEFAULT_BUDGET,
    rerank: Annotated[
        bool, Arg("Spend one call to the explorer's model on reordering the best files.", http=False)
    ] = False,
    source: WithSource = False,
    provisional: Annotated[
        bool | None,
        Arg(
            "While a large project is first mapped: answer at once, or wait as JSON does.",
            flag="--provisional/--wait",
        ),
    ] = None,
) -> ContextAnswer:
    """Show the files and lines to start a task from.

    TASK is a line, a whole issue or a traceback, in English or Chinese; - reads it from standard input.

    Examples:
      lodemap context "QuerySet.bulk_update ignores F() expressions"
      lodemap context - --source --budget 4000 < issue.md
      lodemap context - --limit 20 --json < issue.md
      lodemap context "who sends the invoice?" --all-projects
    """
    task = checked_text(task, 'lodemap context "sessions expire too early"')
    if provisional is None:
        provisional = request.in_words or request.by_agent
    first_map = request.first_map() if provisional and not rerank else None
    if first_map and asks_for_overview(task, request.checkout().name):
        first_map = None
    if first_map and (early := first_map.ask(lambda index: index.answer(task, limit, budget, source))):
        return early
    first: Sequence[str] = ()
    if rerank:
        from lodemap.cli.app.explore import preferred_files  # Nothing else here needs an HTTP client.

        first = preferred_files(request, task)
    return request.ask(
        lambda runner, checkout: answer_task(
            runner,
            checkout,
            task,
            limit=limit,
            budget=budget,
            first=first,
            source=source,
            symbols=not request.in_words,
        )
    )


def _links_of_files(request: Request, paths: Sequence[str]) -> list[LinkedConcept]:
    concepts = request.ask(
        lambda runner, checkout: runner.get(Concepts).concept_map(checkout.id).of_files(paths)
    )
    return linked(request, [each.id for each in concepts])
