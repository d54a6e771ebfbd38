"""Tells a JSON, YAML or XML file that is a list of records, and so data, from one that holds settings."""

from collections import Counter, defaultdict

from lodemap.domain.files import Role
from lodemap.ingest.extractors.key_trees import Key
from lodemap.ingest.extractors.parts import Parts
from lodemap.ingest.extractors.protocol import Extraction, Source

FEWEST = 20
"""How many alike records make a file data."""
FEWEST_IN_DATA_FOLDER = 2
"""The same in a folder of data or tests."""
_ALIKE = 0.8
"""The share of a list's records that must have a field, and of the file's keys that the list must hold."""
_MOST_FIELDS = 200


def outline(source: Source, role: Role, top: list[Key]) -> Extraction | None:
    """The names of a list's fields, to store in place of its rows; or None if the file is no such list."""
    is_hidden = any(name.startswith(".") for name in source.path.split("/"))  # It belongs to some tool.
    if is_hidden or source.extension not in ("json", "yaml", "yml", "xml"):
        return None
    lists: dict[str, list[Key]] = defaultdict(list)
    for key in top:
        if key.name is None or source.extension == "xml":
            lists[key.name or ""].append(key)
        else:
            lists[key.name] += (item for item in key.children if item.name is None)
    fewest = FEWEST_IN_DATA_FOLDER if role in (Role.DATA, Role.TEST) else FEWEST
    lists = {name: items for name, items in lists.items() if len(items) >= fewest and _are_alike(items)}
    # A small file's few other keys, such as a count, must not outweigh its records.
    if not lists or sum(map(_size, lists.values())) + len(lists) + 1 < _ALIKE * _size(top):
        return None
    parts = Parts()
    for name, records in lists.items():
        parts.write(f"{len(records):,} records")
        name = parts.describe(name, "key")
        for field in list(dict.fromkeys(field for each in records for field in _fields(each)))[:_MOST_FIELDS]:
            if not field.isdigit():
                parts.describe(f"{name}.{field}" if name else field, "column", bool(name))
    return parts.extraction()


def _fields(record: Key) -> list[str]:
    return [*record.attributes, *(each.name or str(place) for place, each in enumerate(record.children))]


def _are_alike(records: list[Key]) -> bool:
    counts = Counter(field for record in records for field in set(_fields(record)))
    shared = [count for count in counts.values() if count >= _ALIKE * len(records)]
    return len(shared) > 1 and 3 * sum(shared) >= 2 * counts.total()


def _size(keys: list[Key]) -> int:
    return len(keys) + sum(_size(key.children) for key in keys if key.children)
