"""What a hook on this machine asks for: a briefing for the agent, and the intake of the spool."""

from msgspec.structs import asdict

from lodemap.cli.app.operation import operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.rules import watch_commands
from lodemap.domain.paths import ExcludedPaths
from lodemap.domain.projects import Checkout
from lodemap.ingest.hooks.searches import searched_names
from lodemap.ingest.projects import NotAProject
from lodemap.ingest.settings import read_settings
from lodemap.ingest.tasks.records import HookRecord, derived_id
from lodemap.projections.context.briefing import (
    Briefing,
    prompt_briefing,
    provisional_briefing,
    session_briefing,
)
from lodemap.projections.context.search_note import search_note
from lodemap.projections.tasks.projection import Tasks
from lodemap.projections.tasks.recall import load_topics
from lodemap.projections.tasks.versions import Versions


@operation(internal=True)
def brief(request: Request, asked: HookRecord, behind: bool = False) -> HookRecord | None:
    """A record of kind `given`, for the hook to spool once it has passed the text on."""
    if asked.kind == "prompt" and (early := _provisionally(request, asked)):
        return early
    request.take_in(settling=asked.kind == "prompt" and not behind)
    refusals: list[NotAProject] = []
    if checkout := request.app.hooked_checkout(asked.folder, refusals.append):
        watch_commands(request, checkout)
        return brief_in(
            request, checkout, asked, request.app.exclusion().within(checkout.root), behind=behind
        )
    return _say_once(request, asked, refusals[0]) if refusals and asked.kind != "tool" else None


def _provisionally(request: Request, asked: HookRecord) -> HookRecord | None:
    checkout = request.app.hooked_checkout(asked.folder)
    if not checkout or not (first_map := request.app.first_map(checkout, for_hook=True)):
        return None
    settings, excluded = read_settings(request.app.home).hooks, request.app.exclusion().within(checkout.root)
    if not settings.inject:
        return None
    return _given(
        asked, first_map.ask(lambda index: provisional_briefing(index, settings.budget, excluded, asked.text))
    )


def _say_once(request: Request, asked: HookRecord, refusal: NotAProject) -> HookRecord | None:
    said = request.app.home / "projections" / "notices" / derived_id(refusal.message)
    if said.exists() or not read_settings(request.app.home).hooks.inject:
        return None
    said.parent.mkdir(parents=True, exist_ok=True)
    said.touch()
    text = f"{refusal.message} {refusal.hint}"
    return HookRecord(kind="given", session=asked.session, folder=asked.folder, text=text)


def brief_in(
    request: Request, checkout: Checkout, asked: HookRecord, excluded: ExcludedPaths, *, behind: bool = False
) -> HookRecord | None:
    settings = read_settings(request.app.home).hooks
    if not settings.inject:
        return None
    if asked.kind in ("prompt", "tool") and not behind:
        request.app.scan(checkout, request.reporter)

    runner = request.app.runner(checkout.project, request.reporter)
    if asked.kind == "tool":
        names = searched_names(asked.action, asked.text)
        note = runner.answer(
            lambda _: search_note(runner, checkout, asked.session, asked.agent, names, excluded)
        )
        return _given(asked, note)
    shared = runner, checkout, asked.session, settings.budget, excluded
    is_prompt = asked.kind == "prompt"
    told = runner.answer(
        lambda _: (
            prompt_briefing(*shared, asked.text, behind=behind) if is_prompt else session_briefing(*shared)
        ),
        first_use=True,
    )
    return _given(asked, told)


def _given(asked: HookRecord, told: Briefing | None) -> HookRecord | None:
    return (
        HookRecord(kind="given", session=asked.session, folder=asked.folder, **asdict(told)) if told else None
    )


@operation(internal=True)
def intake(request: Request, warm: bool = False) -> None:
    """Take in the spool. With `warm`, also scan and load all that the first prompt will need."""
    request.take_in()
    if warm and (checkout := request.app.hooked_checkout(str(request.folder))):
        if first_map := request.app.first_map(checkout, for_hook=True):
            first_map.wait(request.reporter)
        request.app.map_fully(checkout, request.reporter)
        runner = request.app.runner(checkout.project, request.reporter)
        runner.answer(lambda _: load_topics(runner.get(Tasks)), first_use=True)
        runner.answer(lambda _: runner.get(Versions), first_use=True)
