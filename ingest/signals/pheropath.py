"""PheroPath's marks: JSON in a file's extended attribute, or in a sidecar beside it."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from lodemap.domain.errors import LodemapError
from lodemap.domain.paths import native
from lodemap.domain.signals import Strength
from lodemap.ingest.atomic_write import replace_file
from lodemap.ingest.signals.shared_file import is_plausible
from lodemap.ingest.text import decode

ATTRIBUTE = "user.pheropath"
SIDECAR = ".pheromone"
_LARGEST = 4_000_000

if sys.platform == "darwin":
    import xattr

    _attributes: Any = xattr
else:
    _attributes = os if hasattr(os, "getxattr") else None


class Mark(Struct, frozen=True):
    type: Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,29}\Z")]
    message: str
    timestamp: float | str | None = None
    strength: Strength | None = None
    intensity: Strength | None = None
    """What PheroPath's own commands call the strength."""
    line: Annotated[int, Meta(ge=0)] | None = None
    expiry: float | str | None = None
    lodemap: str = ""
    """The signal's id, on a mark that Lodemap wrote."""

    def __post_init__(self) -> None:
        time_of(self.timestamp)
        time_of(self.expiry)


class _Marks(Struct):
    signals: list[Mark]


def time_of(value: float | str | None) -> datetime | None:
    """From seconds or milliseconds since 1970, or ISO 8601, which is local time unless it says otherwise."""
    if not value:
        return None
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
            time = datetime.fromisoformat(value).astimezone(UTC)
        else:
            time = datetime.fromtimestamp(float(value) / (1000 if float(value) > 1e11 else 1), UTC)
        if is_plausible(time):
            return time
    raise ValueError(f"{value!r:.40} is not a time")


class MarkStorage(Struct, frozen=True):
    """A file's or folder's attribute, or its sidecar."""

    place: str
    sidecar: str = ""

    def __str__(self) -> str:
        return self.sidecar or f"the attribute {ATTRIBUTE} of {self.place}"

    def document(self) -> dict[str, Any]:
        """Checked, and with every field that other tools put there."""
        try:
            text = decode(self._content()).strip() or '{"signals": []}'
            document: dict[str, Any] = msgspec.json.decode(text)
            msgspec.convert(document, _Marks, strict=False)
        except (msgspec.DecodeError, ValueError, RecursionError, OSError) as error:
            raise LodemapError(
                f"Cannot read {self}: {str(error).replace('$.', '')}.",
                'Mend it or delete it; it was left as it is. It should hold {"signals": [...]}.',
            ) from error
        return document

    def marks(self) -> list[Mark]:
        return msgspec.convert(self.document(), _Marks, strict=False).signals

    def write(self, document: dict[str, Any]) -> bool:
        """False where the file system has no attributes, or no room in one."""
        content = msgspec.json.encode(document)
        is_empty = document == {"signals": []}
        if self.sidecar and is_empty:
            Path(self.sidecar).unlink(missing_ok=True)
        elif self.sidecar:
            replace_file(Path(self.sidecar), msgspec.json.format(content) + b"\n")
        elif not _attributes or os.path.islink(self.place):
            return False
        else:
            try:
                if is_empty:
                    _attributes.removexattr(self.place, ATTRIBUTE)
                else:
                    _attributes.setxattr(self.place, ATTRIBUTE, content)
            except OSError:
                return False
        return True

    def _content(self) -> bytes:
        if not self.sidecar:
            return _attribute(self.place)
        if not os.path.lexists(self.sidecar):
            return b""
        if os.path.islink(self.sidecar) or not os.path.isfile(self.sidecar):
            raise ValueError("it is not a regular file")
        if os.path.getsize(self.sidecar) > _LARGEST:
            raise ValueError(f"it is larger than {_LARGEST // 10**6} MB")
        return Path(self.sidecar).read_bytes()


def holders_of(root: Path, path: str) -> list[MarkStorage]:
    """The attribute, the sidecar that Lodemap writes, and for a file a hidden one that it also reads."""
    place = os.path.normpath(os.path.join(root, native(path)))
    if path.endswith("/"):
        return [MarkStorage(place), MarkStorage(place, os.path.join(place, SIDECAR))]
    folder, name = os.path.split(place)
    return [
        MarkStorage(place),
        MarkStorage(place, place + SIDECAR),
        MarkStorage(place, f"{folder}{os.sep}.{name}{SIDECAR}"),
    ]


def marked(
    root: Path, paths: Iterable[str], is_ignored: Callable[[str], bool]
) -> Iterator[tuple[str, MarkStorage]]:
    """The holders that are there, each with the path of its file or folder."""
    with_sidecars: dict[str, bool] = {}
    for path in paths:
        place = f"{root}/{native(path)}"
        folder = place.rpartition("/")[0]
        if folder not in with_sidecars:
            with_sidecars[folder] = False
            with suppress(OSError):
                with_sidecars[folder] = any(name.endswith(SIDECAR) for name in os.listdir(folder))
        if (with_sidecars[folder] or _attribute(place)) and not is_ignored(path):
            for holder in holders_of(root, path):
                if os.path.lexists(holder.sidecar) if holder.sidecar else _attribute(place):
                    yield path, holder


def _attribute(place: str) -> bytes:
    try:
        content = bytes(_attributes.getxattr(place, ATTRIBUTE)) if _attributes else b""
    except OSError:
        return b""
    return b"" if os.path.islink(place) else content
