"""`lodemap concept`, `review` and `correction`."""

from itertools import groupby
from typing import Annotated

from lodemap.cli.app.concepts.browsing import list_concepts, show_concept
from lodemap.cli.app.concepts.corrections import add_correction, list_corrections, remove_corrections
from lodemap.cli.app.concepts.review import (
    ReviewAnswer,
    accept_items,
    list_review,
    propose_concepts,
    reject_items,
)
from lodemap.cli.app.operation import Arg, Limit
from lodemap.cli.terminal.declare import wording
from lodemap.domain.paths import some_files
from lodemap.projections.browsing.concepts import ConceptAnswer, ConceptsAnswer, ConceptShown
from lodemap.projections.concepts.corrections import CorrectionsAnswer


@wording(list_concepts, lists="concepts")
def _listing(answer: ConceptsAnswer) -> str:
    return "\n".join(map(_line, answer.concepts)) or "No concepts: no source was found."


def _line(concept: ConceptShown) -> str:
    names = concept.name + (f" ({', '.join(concept.aliases)})" if concept.aliases else "")
    return f"{names:<28} {len(concept.files):>5,} file{'s' * (len(concept.files) != 1):<1}  {concept.source}"


@wording(show_concept)
def _details(
    answer: ConceptAnswer, limit: Annotated[Limit, Arg("The most lines in each list; JSON has all.")] = 25
) -> str:
    [concept] = answer.concepts
    parts = ["\n".join(filter(None, [_line(concept), concept.summary]))]
    for kind, run in groupby(concept.edges, lambda edge: edge.kind):
        lines = [
            f"{e.confidence:.2f}  {e.target}  ({'; '.join(e.evidence)})"
            + "  suggested" * (e.source == "suggested")
            for e in run
        ]
        more = [f"and {len(lines) - limit:,} more"] * (len(lines) > limit)
        parts.append("\n  ".join([f"{kind}:", *lines[:limit], *more]))
    for title, lines in (("Routes", concept.routes), ("Tables", concept.tables)):
        more = [f"and {len(lines) - limit:,} more"] * (len(lines) > limit)
        parts += ["\n  ".join([f"{title}:", *lines[:limit], *more])] * bool(lines)
    if concept.links:
        parts.append("\n  ".join(["Other projects:", *(link.words for link in concept.links)]))
    named = (("Saved documents", concept.documents), ("Affected by tasks", concept.tasks))
    return "\n\n".join([*parts, *(f"{title}: {some_files(keys)}" for title, keys in named if keys)])


@wording(list_review, propose_concepts)
def _items(answer: ReviewAnswer) -> str:
    lines = [
        f"{e.id}  {e.kind:<8} {e.confidence:.2f}  {e.title}  ({some_files(e.evidence)})" for e in answer.items
    ]
    more = answer.total - len(lines)
    return "\n".join(lines + [f"and {more:,} more; see --kind and --limit"] * bool(more)) or "Nothing awaits "


@wording(add_correction)
def _corrections(answer: CorrectionsAnswer) -> str:
    lines = [
        f"{each.id}  {each.action} {each.concept}  {some_files(each.values)}".rstrip()
        for each in answer.corrections
    ]
    return "\n".join(lines) or "No corrections."


wording(list_corrections, lists="corrections")(_corrections)
wording(remove_corrections)(lambda answer: f"Undone:\n{_corrections(answer)}")
wording(accept_items)(lambda answer: f"Accepted:\n{_items(answer)}")
wording(reject_items)(lambda answer: f"Rejected:\n{_items(answer)}")
