"""Chooses a project's folder in a vault, and keeps the list of those that were exported to."""

from pathlib import Path

import msgspec

from lodemap.domain.concepts import slug
from lodemap.domain.errors import InvalidInput
from lodemap.domain.paths import native, storable

OWN_FOLDER = "Lodemap"


def choose_folder(home: Path, vault: Path, project: str, name: str) -> Path:
    """It is listed before anything is written, so that `forget` can always find it."""
    if vault.exists() and not vault.is_dir():
        raise InvalidInput(f"{vault} is not a folder.", "Name the vault's folder.")
    known = exported_folders(home, project)
    place = vault.resolve() / OWN_FOLDER / f"{slug(name)[:40]}-{project[:6]}"
    place = next((each for each in known if each.parent == place.parent), place)
    if place.resolve() != place:
        raise InvalidInput(f"{place} leads out of the vault through a link.", "Remove the link.")
    if place not in known:
        _list_file(home, project).parent.mkdir(exist_ok=True)
        _list_file(home, project).write_bytes(
            msgspec.json.encode([storable(str(p)) for p in (*known, place)])
        )
    return place


def _list_file(home: Path, project: str) -> Path:
    return home / "exports" / f"{project}.json"


def exported_folders(home: Path, project: str) -> list[Path]:
    try:
        listed = msgspec.json.decode(_list_file(home, project).read_bytes(), type=list[str])
    except (FileNotFoundError, msgspec.DecodeError):
        return []
    return [_in_this_home(home.resolve(), Path(native(each))) for each in listed]


def _in_this_home(home: Path, place: Path) -> Path:
    """A home that was copied or moved has a default vault of its own, and leaves the original's alone."""
    own = home / "vault" / OWN_FOLDER / place.name
    other = place.parents[2] if place.parts[-3:-2] == ("vault",) else None
    return own if other and own.exists() and ((other / "exports").exists() or not place.exists()) else place
