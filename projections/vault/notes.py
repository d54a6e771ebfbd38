"""Renders each concept, file, task, signal and document as a linked Obsidian note."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby

from lodemap.domain.concepts import slug
from lodemap.domain.vault import Properties, VaultNote
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.concepts.review import item_id, pending
from lodemap.projections.documents.projection import Documents
from lodemap.projections.links.projection import Links
from lodemap.projections.projection import Sources
from lodemap.projections.signals.projection import Signals
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import summarise

_MARKUP = re.compile(r"[\\`*\[\]<>#|$%!~=]|(?<!\w)_|_(?!\w)")
_UNFIT = re.compile(r'[\x00-\x1f<>:"\\|?*#^\[\]%]|(?:^|(?<=/))\.|[. ](?=/)')
_LONGEST_NAME = 150
_MOST_LINKS = 30


def write_notes(sources: Sources, checkout: str, base: str, moved: Mapping[str, str]) -> dict[str, VaultNote]:
    """By `kind:id`. `base` is the project's folder in the vault, and `moved` where people put some notes."""
    concepts, tasks, links = sources.get(Concepts), sources.get(Tasks), sources.get(Links)
    concept_map, edges = concepts.concept_map(checkout), concepts.edges(checkout)
    files, notes, mentions = (
        concept_map.moves.files,
        dict[str, VaultNote](),
        defaultdict[str, list[str]](list),
    )

    def place(key: str) -> str:
        kind, _, name = key.partition(":")
        return moved.get(key) or f"{kind.capitalize()}s/{_file_name(name)}.md"

    def link(key: str, label: str) -> str:
        label = " ".join(re.sub(r"[\[\]|`<>%]", " ", label).split())
        return f"[[{base}/{place(key)}|{label}]]"

    def to_file(path: str, back: str = "") -> str:
        if path not in files:
            return plain(path)
        mentions[path] += [back] * bool(back)
        return link(f"file:{path}", path)

    def to_concepts(paths: Iterable[str]) -> str:
        return _list(
            "Concepts", [link(f"concept:{each.id}", each.name) for each in concept_map.of_files(paths)]
        )

    def add(key: str, title: str, parts: Iterable[str], properties: Properties | None = None) -> None:
        notes[key] = VaultNote(
            place(key), "\n\n".join(filter(None, [f"# {plain(title)}", *parts])), properties or {}
        )

    for key, concept in concept_map.concepts.items():
        parts, back = [plain(concept.summary)], link(f"concept:{key}", concept.name)
        for kind, run in groupby(edges[key], lambda edge: edge.kind):
            lines = [
                (
                    link(f"concept:{e.target}", concept_map.concepts[e.target].name)
                    if e.to_concept
                    else to_file(e.target, back)
                )
                + f" ({e.confidence:.0%}: {plain('; '.join(e.evidence))})"
                for e in run
                if e.source != "suggested"
            ]
            parts.append(_list(plain(kind.replace("_", " ").capitalize()), lines))
        decision = "pending" if concept.source == "automatic" else "accepted"
        add(
            f"concept:{key}",
            concept.name,
            parts,
            {"name": concept.name, "aliases": concept.aliases, "decision": decision},
        )
    for each in pending(concepts, checkout):
        if each.item.kind == "proposal":
            parts = [
                plain(each.accept.summary),
                _list("Files", [to_file(file.path) for file in each.accept.files]),
            ]
            add(f"proposal:{each.item.id}", each.item.title, parts, {"decision": "pending"})
    for task in (summarise(tasks, each) for each in tasks.newest_first()):
        modified = [to_file(path, link(f"task:{task.id}", task.title)) for path in task.files]
        parts = [f"{task.time:%Y-%m-%d}, {task.status}", plain(task.summary), _list("Modified", modified)]
        add(f"task:{task.id}", task.title, [*parts, to_concepts(task.files)])
    for key, item in sources.get(Signals).located(checkout).by_id.items():
        signal, status = item.signal, item.stored.state.status
        if status != "rejected":
            title = f"{signal.type} {signal.where}" + " (stale)" * signal.stale
            parts = [plain(signal.message), to_file(signal.path, link(f"signal:{key}", title))]
            add(f"signal:{key}", title, parts, {"decision": "pending" if status == "proposed" else status})
    documents = sources.get(Documents)
    for key, document in documents.library().documents.items():
        shown, metadata = document.summarised(concept_map.moves), document.card.metadata
        back = link(f"document:{key}", shown.title)
        described = [
            to_file(path, back) + " (changed since)" * (path in shown.changed) for path in shown.files
        ]
        entities = [
            link(f"concept:{same.id}", each.name)
            if (same := concept_map.find(each.name))
            else plain(each.name)
            for each in metadata.entities
        ]
        stated = [plain(f"{each.source} {each.type} {each.target}") for each in metadata.relationships]
        tags = " ".join(f"#{slug(tag)}" for tag in shown.tags)
        parts = [
            plain(shown.summary),
            tags,
            _list("Describes", described),
            _list("Entities", entities + stated),
        ]
        add(f"document:{key}", shown.title, [*parts, "---", _inert(documents.text(document.event.text))])
    for path, backs in mentions.items():
        uses = [e.target for e in links.dependencies(checkout, path) if e.target in mentions][:_MOST_LINKS]
        used = _list("Depends on", [link(f"file:{each}", each) for each in uses])
        add(f"file:{path}", path, [_list("Belongs to and is named by", backs), used])
    return notes


def review_item(key: str) -> str:
    """The item of the review that a note's `decision` settles."""
    kind, _, name = key.partition(":")
    return item_id(kind, name) if kind == "concept" else name


def plain(text: str) -> str:
    """Text that Obsidian shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _inert(markdown: str) -> str:
    """A document stays Markdown, but cannot end its block, embed a page or run a plug-in's script."""
    markdown = re.sub(r"(?i)(```|~~~)[ \t]*dataviewjs", r"\1js", markdown.strip().replace("%%", "%\u200b%"))
    return re.sub(r"(?i)<(?=/?(?:script|iframe|object|embed|img)\b)", "&lt;", markdown).replace("`$=", "` $=")


def _list(title: str, lines: list[str]) -> str:
    return "\n- ".join([f"## {title}", *lines]) if lines else ""


def _file_name(name: str) -> str:
    """Fit for any file system and for a link. A name that had to change, or has capitals, is told apart."""
    fit = _UNFIT.sub("_", name)
    if len(fit.encode()) > _LONGEST_NAME:
        fit = fit.rpartition("/")[2][-40:]
    return fit if fit == name.lower() else f"{fit} {hashlib.sha256(name.encode()).hexdigest()[:6]}"
