"""Turns a diff into the subjects that it touches."""

from lodemap.domain.diffs import Diff, FileDiff
from lodemap.domain.routes import ROUTE
from lodemap.projections.graph.steps import GraphStep, ImpactTarget
from lodemap.projections.graph.targets import subjects_at
from lodemap.projections.links import Links
from lodemap.projections.links.edges import INHERITS, OVERRIDES, REQUESTS, TESTS
from lodemap.projections.links.former import FormerLinks
from lodemap.projections.projection import Sources


def touched(sources: Sources, checkout: str, diff: Diff) -> tuple[list[ImpactTarget], list[GraphStep]]:
    """What changed, and the links that led to what is gone."""
    subjects = [each for path, file in diff.files.items() for each in _changed_parts(path, file)]
    for path, added in sources.get(Links).added_symbols(checkout).items():
        if (file := diff.files.get(path)) and ImpactTarget(path) not in subjects:
            subjects += (
                ImpactTarget(path, each.name)
                for each in added
                if each.kind == ROUTE and file.touches(each.start, each.end)
            )
    changed = {each.path for each in subjects}
    steps = [
        GraphStep(
            ImpactTarget(path, link.source),
            ImpactTarget(link.path, link.symbol),
            (INHERITS if link.kind == OVERRIDES else link.kind,),
            link.certain,
            line=link.line,
        )
        for path, link in FormerLinks(sources.get(Links), checkout, diff.former_facts()).lost()
        if link.kind == REQUESTS or (link.kind != TESTS and link.path in changed)
    ]
    return subjects, steps


def _changed_parts(path: str, file: FileDiff) -> list[ImpactTarget]:
    if not (file.old and file.new and file.lines):
        return [ImpactTarget(path)]
    # A new import matters only to the code that uses it, which has changed too.
    imports, lines = {found.line for found in file.new.facts.imports}, file.new.lines
    added = [line for line in file.lines.added if line not in imports or lines[line - 1][:1].isspace()]
    found = {
        *subjects_at(path, file.old.facts.symbols, file.lines.removed),
        *subjects_at(path, file.new.facts.symbols, added),
    }
    return sorted(found) if found and ImpactTarget(path) not in found else [ImpactTarget(path)]
