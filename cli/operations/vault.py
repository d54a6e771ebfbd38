"""Exports an Obsidian vault, after taking in what people edited in it."""

from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from lodemap.cli.application import Application
from lodemap.cli.operations import corrections, review, signals
from lodemap.cli.request import Request
from lodemap.cli.vault_folder import Edit, VaultFolder
from lodemap.domain.concepts import Decision, slug
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.paths import native, storable
from lodemap.domain.progress import Reporter
from lodemap.domain.projects import Checkout
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.runner import Runner
from lodemap.projections.vault.notes import review_item, write_notes

_OWN_FOLDER = "Lodemap"


class Exported(Struct):
    folder: str
    notes: int
    written: int
    removed: int
    corrections: int
    """How many edited notes were taken in."""
    problems: list[str]


def export_obsidian(request: Request, destination: str | None = None) -> Exported:
    checkout = request.checkout()
    vault = request.folder / Path(destination).expanduser() if destination else request.app.home / "vault"
    if vault.exists() and not vault.is_dir():
        raise InvalidInput(f"{vault} is not a folder.", "Name the vault's folder.")
    vault, known = vault.resolve(), _known(request.app, checkout.project)
    name = next(each.name for each in request.app.projects.list() if each.id == checkout.project)
    place = vault / _OWN_FOLDER / f"{slug(name)[:40]}-{checkout.project[:6]}"
    place = next((each for each in known if each.parent == place.parent), place)
    if place.resolve() != place:
        raise InvalidInput(f"{place} leads out of the vault through a link.", "Remove the link.")
    if place not in known:
        _list_file(request.app, checkout.project).parent.mkdir(exist_ok=True)
        _list_file(request.app, checkout.project).write_bytes(
            msgspec.json.encode([storable(str(p)) for p in (*known, place)])
        )
    folder, taken = VaultFolder(place), 0
    for edit in list(folder.edits()):
        try:
            _take_in(request, edit)
            taken += 1
        except (InvalidInput, NotFound) as error:
            folder.problems.append(f"{edit.key}: {error.message} {error.hint}")
            folder.held.add(edit.key)
    counts = request.ask(lambda runner, checkout: _write(folder, place, checkout, runner))
    return Exported(storable(str(place)), *counts, taken, folder.problems)


def rewrite_vaults(app: Application, project: str, reporter: Reporter) -> None:
    """Take erased text out of every vault that was exported. Edits there wait for the next export."""
    checkouts = [c for each in app.projects.list() if each.id == project for c in each.checkouts]
    for place in filter(Path.is_dir, _known(app, project)):
        folder = VaultFolder(place)
        edited = {edit.key for edit in folder.edits()}
        folder.held |= edited
        if checkouts:
            app.runner(project, reporter).answer(partial(_write, folder, place, checkouts[0]), first_use=True)
        else:
            folder.write({})
        for problem in folder.problems:
            reporter.notice(f"In the vault {place}: {problem}")


def _write(folder: VaultFolder, place: Path, checkout: Checkout, runner: Runner) -> tuple[int, int, int]:
    notes = write_notes(runner, checkout.id, f"{_OWN_FOLDER}/{place.name}", folder.moved)
    return len(notes), *folder.write(notes)


def _take_in(request: Request, edit: Edit) -> None:
    kind, _, name = edit.key.partition(":")
    verdict = str(edit.after["decision"]).lower() if edit.after["decision"] != edit.before["decision"] else ""
    if verdict not in ("", "accepted", "rejected"):
        raise InvalidInput(f"A decision cannot be changed to {verdict[:40]}.", "Write accepted or rejected.")
    if kind == "signal":
        signals.review(request, [name], "accepted" if verdict == "accepted" else "rejected")
    elif kind == "proposal":
        review.review(request, [name], accept=verdict == "accepted")
    else:
        _correct(request, edit, name, verdict)


def _correct(request: Request, edit: Edit, key: str, verdict: str) -> None:
    before, after = edit.before, edit.after

    def decide(runner: Runner, checkout: Checkout) -> list[str]:
        projection = runner.get(Concepts)
        concept_map = projection.concept_map(checkout.id)
        concept = concept_map.concepts.get(key) or concept_map.named(key)
        made = [
            corrections.correction(concept_map, "alias", concept.name, [alias])
            for alias in after["aliases"]
            if alias not in before["aliases"] and alias not in concept.aliases
        ]
        if after["name"] not in (before["name"], concept.name):
            made.append(corrections.correction(concept_map, "rename", concept.name, [str(after["name"])]))
        if verdict:
            mark, item = concept_map.mark(concept), review_item(edit.key)
            made.append(Decision("accept" if verdict == "accepted" else "reject", mark, item=item))
        corrections.record_decisions(request, runner, checkout, made)
        dropped = set(before["aliases"]) - set(after["aliases"])
        return [
            d.id
            for d in projection.decisions()
            if d.decision.action == "alias" and d.decision.words in dropped
        ]

    if undone := request.ask(decide):
        corrections.remove_corrections(request, undone)


def _list_file(app: Application, project: str) -> Path:
    return app.home / "exports" / f"{project}.json"


def _known(app: Application, project: str) -> list[Path]:
    try:
        listed = msgspec.json.decode(_list_file(app, project).read_bytes(), type=list[str])
    except (FileNotFoundError, msgspec.DecodeError):
        return []
    return [_in_this_home(app.home.resolve(), Path(native(each))) for each in listed]


def _in_this_home(home: Path, place: Path) -> Path:
    """A home that was copied or moved has a default vault of its own, and leaves the original's alone."""
    own = home / "vault" / _OWN_FOLDER / place.name
    other = place.parents[2] if place.parts[-3:-2] == ("vault",) else None
    return own if other and own.exists() and ((other / "exports").exists() or not place.exists()) else place
