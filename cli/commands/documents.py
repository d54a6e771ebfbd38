"""`lodemap document`, `recall`, `embeddings` and `export`."""

from collections.abc import Callable
from textwrap import indent
from typing import get_args

import click

from lodemap.cli.call import Call, as_of_option, limit_option, with_call
from lodemap.cli.commands.context import all_projects_option
from lodemap.cli.commands.family import Family
from lodemap.cli.operations import documents, embeddings, vault
from lodemap.cli.operations.all_projects import RecallEverywhere, recall_everywhere
from lodemap.cli.operations.sections import some_files
from lodemap.projections.documents.projection import DocumentSummary
from lodemap.projections.documents.recall import Mode


def _bundle_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option(
        "--metadata-file", metavar="FILE", help="JSON: title, summary, tags, entities and so on."
    )(command)
    command = click.option("--source-file", metavar="FILE", help="What the text was refined from.")(command)
    return click.argument("file")(command)


@click.group("document", cls=Family)
def document_command() -> None:
    """Save notes and decisions for `recall` and `context` to find."""


@document_command.command("add")
@_bundle_options
@click.option("--replace", is_flag=True, help="Replace the document that was added from this path.")
@with_call
def add_command(
    call: Call, file: str, source_file: str | None, metadata_file: str | None, replace: bool
) -> None:
    """Save a Markdown file, or a folder with document.md, source.md and metadata.json.

    \b
    Examples:
      lodemap document add notes/tax.md
      lodemap document add notes/tax.md --replace --source-file notes/meeting.txt
    """
    added = documents.add(call.request, file, source_file, metadata_file, replace=replace)
    call.show(added, lambda _: f'{"Replaced" if added.replaces else "Added"} {added.id} "{added.title}".')


@document_command.command("validate")
@_bundle_options
@with_call
def validate_command(call: Call, file: str, source_file: str | None, metadata_file: str | None) -> None:
    """Check what `add` would save, and save nothing.

    \b
    Examples:
      lodemap document validate notes/tax.md --metadata-file notes/tax.json
    """
    checked = documents.validate(call.request, file, source_file, metadata_file)
    call.show(
        checked, lambda _: f'"{checked.title}" is valid.' + " Adding it needs --replace." * checked.replaces
    )


@document_command.command("list")
@click.option("--tag", "tags", multiple=True, help="Only those with this tag. Repeatable.")
@as_of_option
@limit_option
@with_call
def list_command(call: Call, tags: tuple[str, ...], limit: int | None) -> None:
    """List the saved documents, the newest first.

    \b
    Examples:
      lodemap document list
      lodemap document list --tag billing
    """
    answer = documents.list_documents(call.request, tags)
    answer.documents = call.first(answer.documents, limit)
    call.show(answer, lambda _: "\n".join(map(_line, answer.documents)) or "No documents.")


@document_command.command("show")
@click.argument("name", metavar="ID|PATH|TITLE")
@click.option("--source", is_flag=True, help="Print its source instead of its text.")
@as_of_option
@with_call
def show_command(call: Call, name: str, source: bool) -> None:
    """Print a saved document.

    \b
    Examples:
      lodemap document show notes/tax.md
    """
    shown = documents.show(call.request, name)
    call.show(shown, lambda _: f"{_line(shown)}\n\n{((source and shown.source) or shown.text).rstrip()}")


@document_command.command("delete")
@click.argument("name", metavar="ID|PATH|TITLE")
@click.option("--yes", "-y", "--force", "force", is_flag=True, help="Do not ask first.")
@click.option("--dry-run", is_flag=True, help="Only say what would be erased.")
@with_call
def delete_command(call: Call, name: str, force: bool, dry_run: bool) -> int:
    """Erase a document and its earlier versions. The file that it was added from stays.

    \b
    Examples:
      lodemap document delete notes/tax.md --yes
    """
    if dry_run or (not force and call.terminal.stdin.isatty()):
        plan = documents.delete(call.request, name, force=False, dry_run=True)
        if dry_run:
            call.show(plan, lambda _: f"Would erase {_line(plan.documents[0])}")
            return 0
        if not (force := call.confirm(f'This erases "{plan.documents[0].title}" for good.', "Go ahead?")):
            call.terminal.notice("Nothing was erased.")
            return 1
    answer = documents.delete(call.request, name, force=force)
    call.show(answer, lambda _: f"Erased {answer.documents[0].id}.")
    return 0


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
    "--mode", type=click.Choice(get_args(Mode)), default="blend", help="Search by text or vectors alone."
)
@all_projects_option
@as_of_option
@with_call
def recall_command(
    call: Call, question: tuple[str, ...], limit: int, hops: int, mode: Mode, all_projects: bool
) -> None:
    """Find what the saved documents say about a question, in English or Chinese.

    \b
    Examples:
      lodemap recall "why do we round down?"
      lodemap recall "退款要几天" --limit 3
    """
    answer = (recall_everywhere if all_projects else documents.recall)(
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


@click.group("export", cls=Family)
def export_command() -> None:
    """Write what Lodemap knows for another tool to read."""


@export_command.command("obsidian")
@click.option("--destination", metavar="VAULT", help="By default, vault/ in Lodemap's home.")
@with_call
def obsidian_command(call: Call, destination: str | None) -> int:
    """Write linked notes into a vault's Lodemap folder, and take in the names and decisions edited there.

    \b
    Examples:
      lodemap export obsidian --destination ~/Notes
    """
    done = vault.export_obsidian(call.request, destination)
    for problem in done.problems:
        call.terminal.error(problem)
    counts = f"{done.written:,} written, {done.removed:,} removed, {done.corrections:,} edited and taken in"
    call.show(done, lambda _: f"{done.notes:,} notes in {done.folder}: {counts}.")
    return int(bool(done.problems))


def _line(document: DocumentSummary) -> str:
    line = f"{document.id}  {document.title}  ({document.name})" + "".join(
        f" #{tag}" for tag in document.tags
    )
    return (line + f"  stale: {some_files(document.changed)} changed since" * document.stale).replace(
        "\n", " "
    )


def _project_of(found: object) -> str:
    return f"{name}: " if (name := getattr(found, "project", "")) else ""


def _recalled(answer: documents.RecallAnswer | RecallEverywhere) -> str:
    parts = []
    for group in answer.context_groups:
        lines = [_project_of(group) + _line(group.document)]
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
