"""A note of an Obsidian vault."""

from msgspec import Struct

Properties = dict[str, str | list[str]]


class VaultNote(Struct):
    path: str
    """Within the project's folder of the vault."""
    body: str
    properties: Properties = {}
    """Those that a person may edit."""
