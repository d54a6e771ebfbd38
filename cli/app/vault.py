"""Exports an Obsidian vault, after taking in what people edited in it."""

from typing import Annotated

from msgspec import Struct

from lodemap.cli.app.concepts.corrections import decide, remove_corrections
from lodemap.cli.app.concepts.review import accept_items, reject_items
from lodemap.cli.app.operation import Arg, Filter, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.scrub import write_vault
from lodemap.cli.app.signals.operations import review_signals
from lodemap.domain.concepts import Decision
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.paths import storable
from lodemap.domain.projects import Checkout
from lodemap.ingest.vault.exports import choose_folder
from lodemap.ingest.vault.folder import Edit, VaultFolder
from lodemap.projections.concepts.corrections import decision_for
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.runner import Runner
from lodemap.projections.vault.notes import review_item


class VaultAnswer(Struct):
    folder: str
    notes: int
    written: int
    removed: int
    corrections: int
    """How many edited notes were taken in."""
    problems: list[str]


@operation(command="export obsidian")
def export_obsidian(
    request: Request,
    destination: Annotated[Filter | None, Arg("By default, vault/ in Lodemap's home.", "VAULT")] = None,
) -> VaultAnswer:
    """Write linked notes into a vault's Lodemap folder, and take in the names and decisions edited there.

    Examples:
      lodemap export obsidian --destination ~/Notes
    """
    checkout = request.checkout()
    vault = request.file(destination) if destination else request.app.home / "vault"
    name = next(each.name for each in request.app.projects.list() if each.id == checkout.project)
    place = choose_folder(request.app.home, vault, checkout.project, name)
    folder, taken = VaultFolder(place), 0
    for edit in list(folder.edits()):
        try:
            _take_in(request, edit)
            taken += 1
        except (InvalidInput, NotFound) as error:
            folder.problems.append(f"{edit.key}: {error.message} {error.hint}")
            folder.held.add(edit.key)
    counts = request.ask(lambda runner, checkout: write_vault(folder, place, checkout, runner))
    return VaultAnswer(storable(str(place)), *counts, taken, folder.problems)


def _take_in(request: Request, edit: Edit) -> None:
    kind, _, name = edit.key.partition(":")
    verdict = str(edit.after["decision"]).lower() if edit.after["decision"] != edit.before["decision"] else ""
    if verdict not in ("", "accepted", "rejected"):
        raise InvalidInput(f"A decision cannot be changed to {verdict[:40]}.", "Write accepted or rejected.")
    if kind == "signal":
        review_signals(request, (name,), "accepted" if verdict == "accepted" else "rejected")
    elif kind == "proposal":
        (accept_items if verdict == "accepted" else reject_items)(request, (name,))
    else:
        _correct(request, edit, name, verdict)


def _correct(request: Request, edit: Edit, key: str, verdict: str) -> None:
    before, after = edit.before, edit.after

    def work(runner: Runner, checkout: Checkout) -> list[str]:
        projection = runner.get(Concepts)
        concept_map = projection.concept_map(checkout.id)
        concept = concept_map.concepts.get(key) or concept_map.named(key)
        made = [
            decision_for(concept_map, "alias", concept.name, [alias])
            for alias in after["aliases"]
            if alias not in before["aliases"] and alias not in concept.aliases
        ]
        if after["name"] not in (before["name"], concept.name):
            made.append(decision_for(concept_map, "rename", concept.name, [str(after["name"])]))
        if verdict:
            mark, item = concept_map.mark(concept), review_item(edit.key)
            made.append(Decision("accept" if verdict == "accepted" else "reject", mark, item=item))
        decide(request, runner, checkout, made)
        dropped = set(before["aliases"]) - set(after["aliases"])
        return [
            d.id
            for d in projection.decisions()
            if d.decision.action == "alias" and d.decision.words in dropped
        ]

    if undone := request.ask(work):
        remove_corrections(request, tuple(undone))
