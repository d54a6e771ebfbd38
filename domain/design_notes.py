"""Tells a repository's decision records and design notes from its other files, by their paths."""

import re

from lodemap.domain.files import FileEntry, Role

LARGEST_NOTE = 200_000
_ENDINGS = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt")
_KINDS = "adrs?|rfcs?|rfds?|decisions?|designs?|architecture|proposals?|rationale|internals"
_NAMED = re.compile(rf"(?<![a-z])(?:{_KINDS})(?![a-z])|设计|架构|决策|方案", re.IGNORECASE)
_NOT_A_NOTE = re.compile(
    r"(?:^|/)(?:(?:adr|rfc|[0x]+)[-_])?template\.\w+$|design[-_]system|ant-design", re.IGNORECASE
)


def is_design_note(entry: FileEntry) -> bool:
    """Such as docs/adr/0007-queues.md, ARCHITECTURE.md or 文档/数据库设计.md."""
    if entry.role is not Role.DOCUMENT or not entry.text or not entry.path.lower().endswith(_ENDINGS):
        return False
    return bool(_NAMED.search(entry.path)) and not _NOT_A_NOTE.search(entry.path)
