"""Which files an answer names: the ranking with what memory adds, and the part that a hook passes on."""

from collections.abc import Sequence

from msgspec.structs import replace

from lodemap.domain.anchors import mark
from lodemap.domain.paths import NOTHING_EXCLUDED, ExcludedPaths
from lodemap.domain.projects import Checkout
from lodemap.domain.tasks import Task
from lodemap.projections.concepts.leads import concept_leads
from lodemap.projections.context.memory import (
    off_limits,
)
from lodemap.projections.context.selection import Conversation, candidate_features, shipped_model
from lodemap.projections.explore.projection import Explorations
from lodemap.projections.generated import generated_files
from lodemap.projections.ranking.files import Lead, RankedFile, Ranking, rank_files
from lodemap.projections.ranking.named_parts import with_named_parts
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.leads import leads_from
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import (
    RelatedTask,
)

LED_FILES = 5
_MOST_SOURCES = 3
_SOURCE_OF = "the source of"


def file_keys(file: RankedFile) -> list[str]:
    """Keys are kept in events, which cannot be erased, so they hold a mark of a symbol and not its name."""
    return [*(f"file:{file.path}#{mark(r.symbol or '')}" for r in file.regions), f"file:{file.path}"]


def worth_naming(
    runner: Runner,
    checkout: Checkout,
    conversation: Conversation,
    task: str,
    ranking: Ranking,
    related: Sequence[RelatedTask],
) -> Ranking:
    """A file is told again only if its likeliest place is new."""
    if ranking.match != "good":
        return Ranking(ranking.match, [])
    candidates = candidate_features(runner, checkout.id, conversation, task, ranking.files)
    new = {file.path: file for file in ranking.files if file_keys(file)[0] not in conversation.told}
    chosen = set(shipped_model().choose(candidates))
    # What answered this very request before, or what people named for it, needs no estimate.
    chosen.update(
        lead.path for lead in _sure_leads(runner, checkout, task, related) if lead.path in candidates
    )
    chosen.update(file.path for file in ranking.files if any(why.startswith(_SOURCE_OF) for why in file.why))
    chosen -= off_limits(runner, chosen)
    return Ranking("good", [file for path, file in new.items() if path in chosen])


def with_sources(
    runner: Runner, checkout: Checkout, ranking: Ranking, told: Sequence[Task], excluded: ExcludedPaths
) -> Ranking:
    """A file that a rule forbids editing goes last, and gives its place to the files that generate it."""
    tried = [path for each in told for path in each.modified[:LED_FILES]]
    ranked = {file.path: file for file in ranking.files}
    if not (barred := off_limits(runner, [*ranked, *tried])):
        return ranking
    entries, generated = runner.get(Tables).files(checkout.id), generated_files(runner, checkout.id)
    files: dict[str, RankedFile] = {}
    for path in dict.fromkeys([*(path for path in tried if path in barred), *ranked]):
        if path not in barred:
            files.setdefault(path, ranked[path])
        elif len(files) < LED_FILES and (origin := generated.origin(path)):
            for source in (each for each in origin.sources[:_MOST_SOURCES] if not excluded.covers(each)):
                file = ranked.get(source) or RankedFile(source, 0.0, entries[source].role, [], [], [], [])
                files[source] = replace(file, why=[f"{_SOURCE_OF} {path}", *file.why])
    files |= {path: file for path, file in ranked.items() if path in barred}
    is_led = any(file.why and file.why[0].startswith(_SOURCE_OF) for file in files.values())
    return Ranking("good" if is_led and not barred.isdisjoint(tried) else ranking.match, list(files.values()))


def rank_with_memory(
    runner: Runner,
    checkout: Checkout,
    task: str,
    limit: int | None,
    related: Sequence[RelatedTask],
    first: Sequence[str] = (),
    excluded: ExcludedPaths = NOTHING_EXCLUDED,
    with_code: bool = False,
) -> Ranking:
    tasks, tables = runner.get(Tasks), runner.get(Tables)
    files, commits = tables.files(checkout.id), tables.history(checkout.id)
    leads = [
        *leads_from(tasks, related, files, commits),
        *concept_leads(runner, checkout.id, task),
        *runner.get(Explorations).leads(task),
    ]
    ranking = rank_files(
        runner,
        checkout.id,
        task,
        limit=limit,
        leads=leads,
        first=first,
        excluded=excluded,
        with_code=with_code,
    )
    if leads := _sure_leads(runner, checkout, task, related):
        ranked = {file.path: file for file in ranking.files}
        led = {
            lead.path: ranked.get(lead.path)
            or RankedFile(lead.path, 0.0, files[lead.path].role, [lead.why], [], [], [])
            for lead in leads
        }
        # The code may not use the task's words, but its predecessor found the way, or people defined them.
        ordered = ranked | led if ranking.match == "good" else led | ranked
        ranking = replace(ranking, match="good", files=list(ordered.values())[:limit])
    return with_named_parts(runner, checkout.id, task, ranking, limit).without(excluded)


def _sure_leads(runner: Runner, checkout: Checkout, task: str, related: Sequence[RelatedTask]) -> list[Lead]:
    tables, repeats = runner.get(Tables), [each for each in related if each.is_repeat]
    leads = leads_from(runner.get(Tasks), repeats, tables.files(checkout.id), tables.history(checkout.id))
    leads = [lead for lead in leads if lead.why.startswith("modified")]
    leads += concept_leads(runner, checkout.id, task)
    return list({lead.path: lead for lead in leads}.values())[:LED_FILES]
