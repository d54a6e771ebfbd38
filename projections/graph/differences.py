"""Turns the difference between files' former and present versions into the subjects that it touches."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from msgspec import Struct

from lodemap.domain.facts import FileFacts, decode_facts
from lodemap.domain.files import FileEntry
from lodemap.projections.graph.steps import GraphStep
from lodemap.projections.graph.targets import ImpactTarget, subjects_at
from lodemap.projections.links import Links
from lodemap.projections.links.edges import INHERITS, OVERRIDES, TESTS
from lodemap.projections.projection import Sources

_LONGEST_COMPARED = 20_000
"""In lines. A longer file counts as changed throughout."""


class FormerVersion(Struct, frozen=True):
    """A file as some commit has it."""

    entry: FileEntry
    text: bytes
    facts: bytes


def touched(
    sources: Sources,
    checkout: str,
    files: Mapping[str, FileEntry],
    formers: Mapping[str, FormerVersion | None],
) -> tuple[list[ImpactTarget], list[GraphStep]]:
    """What changed, and the links that led to what is gone. A former version of None means a new file."""
    subjects: list[ImpactTarget] = []
    restored = []
    for path, former in sorted(formers.items()):
        entry = files.get(path)
        if former and entry and entry.text and former.entry.text:
            text = sources.payload(entry.text) or b""
            if text == former.text:
                continue  # Only line ends or the encoding differ, as after Git's own conversion.
            facts = decode_facts(sources.payload(entry.facts) if entry.facts else None)
            subjects += _changed_parts(path, (former.text, text), (decode_facts(former.facts), facts))
        else:
            subjects.append(ImpactTarget(path))
        if former and (entry is None or entry.facts != former.entry.facts):
            restored.append((former.entry, former.facts))
    links, wanted = sources.get(Links), set(subjects)
    steps = [
        GraphStep(
            ImpactTarget(path, link.source),
            ImpactTarget(link.path, link.symbol),
            (INHERITS if link.kind == OVERRIDES else link.kind,),
            link.certain,
            line=link.line,
        )
        for path, link in links.lost_links(checkout, restored)
        if link.kind != TESTS
        and not wanted.isdisjoint((ImpactTarget(link.path), ImpactTarget(link.path, link.symbol)))
    ]
    return subjects, steps


def _changed_parts(path: str, texts: Sequence[bytes], facts: Sequence[FileFacts]) -> list[ImpactTarget]:
    old, new = (text.split(b"\n") for text in texts)
    if max(len(old), len(new)) > _LONGEST_COMPARED:
        return [ImpactTarget(path)]
    removed: list[int] = []
    added: list[int] = []
    for change, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            removed += (at + 1 for at in range(old_from, old_to) if old[at].strip())
            added += (at + 1 for at in range(new_from, new_to) if new[at].strip())
    # A new import matters only to the code that uses it, which has changed too.
    imports = {found.line for found in facts[1].imports}
    added = [line for line in added if line not in imports or new[line - 1][:1].isspace()]
    found = {*subjects_at(path, facts[0].symbols, removed), *subjects_at(path, facts[1].symbols, added)}
    return sorted(found) if found and ImpactTarget(path) not in found else [ImpactTarget(path)]
