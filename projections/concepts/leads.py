"""Raises the files of a concept whose user-given name or alias a task mentions."""

from lodemap.projections.concepts.projection import Concepts
from lodemap.projections.ranking.files import Lead
from lodemap.projections.runner import Runner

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
