"""`lodemap recall`, and `lodemap embeddings` for its model."""

from textwrap import indent
from typing import get_args

import click

from lodemap.cli.call import Call, as_of_option, with_call
from lodemap.cli.commands.context import all_projects_option
from lodemap.cli.commands.documents import document_line
from lodemap.cli.commands.family import Family
from lodemap.cli.operations import embeddings
from lodemap.cli.operations.all_projects import RecallEverywhere, recall_everywhere
from lodemap.cli.operations.recall import RecallAnswer, recall
from lodemap.projections.documents.recall import RecallMode


@click.command("recall")
@click.argument("question", nargs=-1, required=True, metavar="QUESTION")
@click.option("--limit", type=click.IntRange(1, 100), default=5, show_default=True, help="The most chunks.")
@click.option(
    "--hops",
    type=click.IntRange(0, 5),
    default=1,
    show_default=True,
    help="How many relationships to follow.",
)
@click.option(
    "--mode",
    type=click.Choice(get_args(RecallMode)),
    default="blend",
    help="Search by text or vectors alone.",
)
@all_projects_option
@as_of_option
@with_call
def recall_command(
    call: Call, question: tuple[str, ...], limit: int, hops: int, mode: RecallMode, all_projects: bool
) -> None:
    """Find what the saved documents say about a question, in English or Chinese.

    \b
    Examples:
      lodemap recall "why do we round down?"
      lodemap recall "退款要几天" --limit 3
    """
    answer = (recall_everywhere if all_projects else recall)(
        call.request, " ".join(question), limit, hops, mode
    )
    if answer.note and not call.as_json:
        call.terminal.notice(answer.note)
    call.show(answer, _recalled)


@click.group("embeddings", cls=Family)
def embeddings_command() -> None:
    """The local model with which `recall` searches by meaning."""


@embeddings_command.command("install")
@click.argument("name", required=False)
@click.option("--from", "folder", metavar="DIR", help="Copy an ONNX model from here, and download nothing.")
@with_call
def install_command(call: Call, name: str | None, folder: str | None) -> None:
    """Download a model from Hugging Face: by default, one that serves English and Chinese.

    \b
    Examples:
      lodemap embeddings install
      lodemap embeddings install --from ~/models/multilingual
    """
    answer = embeddings.install(call.request, name, folder)
    call.show(
        answer,
        lambda _: f"Installed {answer.model}. `lodemap embeddings status --wait` builds the index now.",
    )


@embeddings_command.command("status")
@click.option("--wait", is_flag=True, help="Finish this project's index first.")
@with_call
def status_command(call: Call, wait: bool) -> None:
    """Show the model, and how much of this project has vectors.

    \b
    Examples:
      lodemap embeddings status --wait
    """
    found = embeddings.status(call.request, wait=wait)
    words = (
        f"{found.model} ({found.dimensions} dimensions): {found.embedded:,} of {found.passages:,} passages."
    )
    call.show(found, lambda _: words if found.model else "No model. `lodemap embeddings install` gets one.")


def _project_of(found: object) -> str:
    return f"{name}: " if (name := getattr(found, "project", "")) else ""


def _recalled(answer: RecallAnswer | RecallEverywhere) -> str:
    parts = []
    for group in answer.context_groups:
        lines = [_project_of(group) + document_line(group.document)]
        for each in answer.results:
            if (each.document, _project_of(each)) == (group.document.id, _project_of(group)):
                lines += [f"  {each.citation}  {each.heading}", indent(each.text, "    ")]
        parts.append(
            "\n".join([*lines, *(f"  via {f.source} {f.relation} {f.target}" for f in group.evidence)])
        )
    parts = parts or ["No document matches. `lodemap document add FILE` saves one."]
    related = [
        f"  {_project_of(each)}{each.kind} {each.id}: {' '.join(each.text.split())[:120]}"
        for each in answer.related
    ]
    return "\n\n".join(parts + ["\n".join(["Related:", *related])] * bool(related))
