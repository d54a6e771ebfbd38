"""`lodemap document`, `recall` and `embeddings`."""

from importlib.util import find_spec
from textwrap import indent
from typing import Annotated, Any

from lodemap.cli.app.documents.embeddings import EmbeddingsStatus, embeddings_status, install_embeddings
from lodemap.cli.app.documents.operations import (
    DocumentDetails,
    delete_document,
    list_documents,
    show_document,
)
from lodemap.cli.app.documents.recall import recall, recall_everywhere
from lodemap.cli.app.documents.saving import add_document, validate_document
from lodemap.cli.app.operation import Arg
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import handler, wording
from lodemap.domain.paths import some_files
from lodemap.ingest.models.embedding import DOWNLOAD_SIZE, MODELS, installed
from lodemap.projections.context.all_projects import RecallEverywhere
from lodemap.projections.documents.projection import DocumentSummary
from lodemap.projections.documents.recall import RecallAnswer

wording(add_document)(
    lambda added: f'{"Replaced" if added.replaces else "Added"} {added.id} "{added.title}".'
)
wording(validate_document)(
    lambda checked: f'"{checked.title}" is valid.' + " Adding it needs --replace." * checked.replaces
)
wording(list_documents, lists="documents")(
    lambda answer: "\n".join(map(_line, answer.documents)) or "No documents."
)
wording(install_embeddings)(
    lambda answer: f"Installed {answer.model}. `lodemap embeddings status --wait` builds the index now."
)


@wording(show_document)
def _shown(
    document: DocumentDetails, source: Annotated[bool, Arg("Print its source instead of its text.")] = False
) -> str:
    return f"{_line(document)}\n\n{((source and document.source) or document.text).rstrip()}"


@handler(delete_document)
def _delete(
    call: Call,
    arguments: dict[str, Any],
    yes: Annotated[bool, Arg("Do not ask first.", flag="--yes -y --force")] = False,
) -> int:
    if not yes and not arguments["dry_run"]:
        [planned] = call.run(delete_document, **arguments | {"dry_run": True}).documents
        if not call.confirm(f'This erases "{planned.title}" for good.', "Go ahead?"):
            call.terminal.notice("Nothing was erased.")
            return 1
    [gone] = (answer := call.run(delete_document, **arguments)).documents
    call.show(
        answer, lambda _: f"Would erase {_line(gone)}" if arguments["dry_run"] else f"Erased {gone.id}."
    )
    return 0


@wording(embeddings_status)
def _embeddings(found: EmbeddingsStatus) -> str:
    if not found.model:
        return "No model. `lodemap embeddings install` gets one."
    return (
        f"{found.model} ({found.dimensions} dimensions): {found.embedded:,} of {found.passages:,} passages."
    )


@wording(recall, recall_everywhere)
def _recalled(answer: RecallAnswer | RecallEverywhere, call: Call) -> str:
    if answer.note:
        call.terminal.notice(answer.note)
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
    words = "\n\n".join(parts + ["\n".join(["Related:", *related])] * bool(related))
    if not (answer.install and _may_offer_model(call)):
        return words
    call.terminal.say(words)
    if not call.confirm(f"Search by meaning needs a model of {DOWNLOAD_SIZE}.", "Download it now?"):
        return "`lodemap embeddings install` gets it later."
    return f"Installed {call.run(install_embeddings).model}. Ask again to search by meaning too."


def _may_offer_model(call: Call) -> bool:
    """Once for a home, and only to a person."""
    terminal, folder = call.terminal, call.request.app.home / MODELS
    is_person = terminal.stdin.isatty() and terminal.stdout.isatty() and not terminal.environment.get("CI")
    if not (is_person and find_spec("fastembed")) or installed(folder) or (folder / "offered").exists():
        return False
    folder.mkdir(exist_ok=True)
    (folder / "offered").touch()
    return True


def _project_of(found: object) -> str:
    return f"{name}: " if (name := getattr(found, "project", "")) else ""


def _line(document: DocumentSummary) -> str:
    line = f"{document.id}  {document.title}  ({document.name})" + "".join(
        f" #{tag}" for tag in document.tags
    )
    line += "  in the repository" * (document.origin == "repository")
    return (line + f"  stale: {some_files(document.changed)} changed since" * document.stale).replace(
        "\n", " "
    )
