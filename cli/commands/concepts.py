"""`lodemap concept`, `review` and `correction`."""

from itertools import groupby
from typing import get_args

import click

from lodemap.cli.call import Call, as_of_option, limit_option, with_call
from lodemap.cli.commands.family import Family
from lodemap.cli.operations import concepts, corrections, review
from lodemap.cli.operations.sections import some_files
from lodemap.domain.concepts import ConceptAction
from lodemap.projections.concepts.review import Kind

_ids_argument = click.argument("ids", nargs=-1, required=True, metavar="ID...")


@click.group("concept", cls=Family)
def concept_command() -> None:
    """The named parts of a project. `correction` and `review` change them."""


@concept_command.command("list")
@as_of_option
@limit_option
@with_call
def list_command(call: Call, limit: int | None) -> None:
    """List the concepts, the largest first.

    \b
    Examples:
      lodemap concept list
    """
    answer = concepts.list_concepts(call.request)
    answer.concepts = call.first(answer.concepts, limit)
    call.show(answer, lambda _: "\n".join(map(_line, answer.concepts)) or "No concepts: no source was found.")


@concept_command.command("show")
@click.argument("name", nargs=-1, required=True, metavar="CONCEPT")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="The most lines in each list; JSON has all.",
)
@as_of_option
@with_call
def show_command(call: Call, name: tuple[str, ...], limit: int) -> None:
    """Show a concept's files, tests, documents and dependencies, each with its confidence and evidence.

    \b
    Examples:
      lodemap concept show billing
      lodemap concept show billing --limit 50
    """
    answer = concepts.show_concept(call.request, " ".join(name))
    call.show(answer, lambda _: _details(answer.concepts[0], limit))


@concept_command.command("propose")
@with_call
def propose_command(call: Call) -> None:
    """Send the source files' paths to the provider that you set up, and list its concepts for review.

    \b
    Examples:
      lodemap concept propose
    """
    call.show(review.propose_concepts(call.request), _items)


@click.group("review", cls=Family)
def review_command() -> None:
    """Accept or reject proposed signals, concepts and uncertain edges."""


@review_command.command("list")
@click.option(
    "--kind", "kinds", type=click.Choice(get_args(Kind)), multiple=True, help="Only this kind. Repeatable."
)
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True, help="The most to list.")
@with_call
def review_list_command(call: Call, kinds: tuple[str, ...], limit: int) -> None:
    """List what awaits a decision, with the evidence.

    \b
    Examples:
      lodemap review list
      lodemap review list --kind signal --limit 5
    """
    call.show(review.list_review(call.request, kinds, limit), _items)


@review_command.command("accept")
@_ids_argument
@with_call
def accept_command(call: Call, ids: tuple[str, ...]) -> None:
    """Accept items. `correction remove` undoes it, or for a signal `signal reject`.

    \b
    Examples:
      lodemap review accept 3f9a1c 77b0e2
    """
    call.show(review.review(call.request, ids, accept=True), lambda done: f"Accepted:\n{_items(done)}")


@review_command.command("reject")
@_ids_argument
@with_call
def reject_command(call: Call, ids: tuple[str, ...]) -> None:
    """Reject items. `correction remove` undoes it, or for a signal `signal accept`.

    \b
    Examples:
      lodemap review reject 3f9a1c
    """
    call.show(review.review(call.request, ids, accept=False), lambda done: f"Rejected:\n{_items(done)}")


@click.group("correction", cls=Family)
def correction_command() -> None:
    """Correct concepts. Your word outranks everything automatic, and can be taken back."""


@correction_command.command("add")
@click.argument("action", type=click.Choice(list(corrections.CORRECTIONS)), metavar="ACTION")
@click.argument("name", metavar="CONCEPT")
@click.argument("values", nargs=-1, metavar="[VALUE]...")
@with_call
def add_command(call: Call, action: ConceptAction, name: str, values: tuple[str, ...]) -> None:
    """Make a correction, and print it with its id.

    \b
    Examples:
      lodemap correction add create billing src/invoices.py src/tax/
      lodemap correction add rename auth accounts
      lodemap correction add alias accounts 会员
      lodemap correction add merge refunds billing
      lodemap correction add map billing src/money.py
      lodemap correction add unmap billing src/tax/legacy.py
      lodemap correction add relate billing accounts depends_on
      lodemap correction add unrelate billing sessions
    """
    call.show(corrections.add_correction(call.request, action, name, values), _corrections)


@correction_command.command("list")
@as_of_option
@limit_option
@with_call
def corrections_command(call: Call, limit: int | None) -> None:
    """List the corrections and review decisions in force, in the order in which they apply.

    \b
    Examples:
      lodemap correction list
    """
    answer = corrections.list_corrections(call.request)
    answer.corrections = call.first(answer.corrections, limit)
    call.show(answer, _corrections)


@correction_command.command("remove")
@_ids_argument
@with_call
def remove_command(call: Call, ids: tuple[str, ...]) -> None:
    """Undo corrections or review decisions.

    \b
    Examples:
      lodemap correction remove 3f9a1c
    """
    call.show(
        corrections.remove_corrections(call.request, ids), lambda done: f"Undone:\n{_corrections(done)}"
    )


def _line(concept: concepts.ConceptShown) -> str:
    names = concept.name + (f" ({', '.join(concept.aliases)})" if concept.aliases else "")
    return f"{names:<28} {len(concept.files):>5,} file{'s' * (len(concept.files) != 1):<1}  {concept.source}"


def _details(concept: concepts.ConceptShown, limit: int) -> str:
    assert isinstance(concept, concepts.ConceptDetails)
    parts = ["\n".join(filter(None, [_line(concept), concept.summary]))]
    for kind, run in groupby(concept.edges, lambda edge: edge.kind):
        lines = [
            f"{e.confidence:.2f}  {e.target}  ({'; '.join(e.evidence)})"
            + "  suggested" * (e.source == "suggested")
            for e in run
        ]
        more = [f"and {len(lines) - limit:,} more"] * (len(lines) > limit)
        parts.append("\n  ".join([f"{kind}:", *lines[:limit], *more]))
    if concept.links:
        parts.append("\n  ".join(["Other projects:", *(link.words for link in concept.links)]))
    named = (("Saved documents", concept.documents), ("Affected by tasks", concept.tasks))
    return "\n\n".join([*parts, *(f"{title}: {some_files(keys)}" for title, keys in named if keys)])


def _items(answer: review.ReviewAnswer) -> str:
    lines = [
        f"{e.id}  {e.kind:<8} {e.confidence:.2f}  {e.title}  ({some_files(e.evidence)})" for e in answer.items
    ]
    more = answer.total - len(lines)
    return (
        "\n".join(lines + [f"and {more:,} more; see --kind and --limit"] * bool(more))
        or "Nothing awaits review."
    )


def _corrections(answer: corrections.CorrectionsAnswer) -> str:
    lines = [
        f"{each.id}  {each.action} {each.concept}  {some_files(each.values)}".rstrip()
        for each in answer.corrections
    ]
    return "\n".join(lines) or "No corrections."
