"""What concepts add to `context`."""

from collections.abc import Sequence

from lodemap.cli.operations.sections import Item, Section
from lodemap.domain.anchors import mark
from lodemap.projections.concepts.concept_map import ConceptBrief
from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.context import Lead, RankedFile
from lodemap.projections.runner import Runner

_SHOWN = 3
_MOST_LEADS = 200
# A concept's files become 20 times likelier, and one that a person mapped to it 55 times.
_MEMBER_LOG_ODDS, _MAPPED_LOG_ODDS = 3.0, 4.0


def concept_leads(runner: Runner, checkout: str, task: str) -> list[Lead]:
    """Only people's decisions lead anywhere: their names for a concept, and the files that they mapped."""
    concepts = runner.get(Concepts)
    if not concepts.decisions():
        return []
    concept_map, leads = concepts.concept_map(checkout), dict[str, Lead]()
    for concept, name, is_given in concept_map.called_in(task):
        why = f"concept {concept.name}" + f" ({name})" * (name != concept.name)
        mapped = concept.mapped
        members = (
            sorted(concept.files, key=lambda path: (-concept_map.moves.files[path].size, path))
            if is_given
            else []
        )
        for path in (*mapped, *members):
            leads.setdefault(path, Lead(path, _MAPPED_LOG_ODDS if path in mapped else _MEMBER_LOG_ODDS, why))
    return list(leads.values())[:_MOST_LEADS]


def concept_section(runner: Runner, checkout: str, files: Sequence[RankedFile]) -> Section:
    found = (
        runner.get(Concepts).concept_map(checkout).of_files([file.path for file in files[:_SHOWN]])[:_SHOWN]
    )
    # Keys are kept in events, which cannot be erased, and an id may be a person's name for the concept.
    return Section("concepts", "Concepts:", 0.08, [Item(f"concept:{mark(c.id)}", _line(c), c) for c in found])


def _line(concept: ConceptBrief) -> str:
    return concept.name + (f" ({', '.join(concept.aliases)})" if concept.aliases else "")
