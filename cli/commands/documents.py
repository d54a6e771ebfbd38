"""`lodemap document`."""

from collections.abc import Callable

import click

from lodemap.cli.call import Call, as_of_option, limit_option, with_call
from lodemap.cli.commands.family import Family
from lodemap.cli.operations import documents
from lodemap.cli.operations.sections import some_files
from lodemap.projections.documents.projection import DocumentSummary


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
    call.show(answer, lambda _: "\n".join(map(document_line, answer.documents)) or "No documents.")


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
    call.show(
        shown, lambda _: f"{document_line(shown)}\n\n{((source and shown.source) or shown.text).rstrip()}"
    )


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
            call.show(plan, lambda _: f"Would erase {document_line(plan.documents[0])}")
            return 0
        if not (force := call.confirm(f'This erases "{plan.documents[0].title}" for good.', "Go ahead?")):
            call.terminal.notice("Nothing was erased.")
            return 1
    answer = documents.delete(call.request, name, force=force)
    call.show(answer, lambda _: f"Erased {answer.documents[0].id}.")
    return 0


def document_line(document: DocumentSummary) -> str:
    line = f"{document.id}  {document.title}  ({document.name})" + "".join(
        f" #{tag}" for tag in document.tags
    )
    return (line + f"  stale: {some_files(document.changed)} changed since" * document.stale).replace(
        "\n", " "
    )
