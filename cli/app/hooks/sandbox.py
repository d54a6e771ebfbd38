"""A server's side of a hook in a sandbox. It keeps no session, so any server can take any call."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from lodemap.cli.app.hooks.briefing import brief_in
from lodemap.cli.app.operation import operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.rules import watch_commands
from lodemap.domain.paths import ExcludedPaths
from lodemap.domain.projects import Checkout
from lodemap.ingest.hooks.clients import LONGEST_PROMPT
from lodemap.ingest.settings import read_settings
from lodemap.ingest.signals.reminders import reminders
from lodemap.ingest.signals.ruling import GateDecision, PendingToolCall, gate_mode, ruling_on
from lodemap.ingest.signals.writes import Write, changed_by
from lodemap.ingest.tasks.records import HookRecord
from lodemap.ingest.tasks.sandbox import SandboxPaths
from lodemap.ingest.tasks.sandbox_intake import SandboxIntake, SandboxRecord, SandboxWrite, owned_session
from lodemap.projections.generated import generated_files
from lodemap.projections.rules import Rules
from lodemap.projections.runner import Runner
from lodemap.projections.signals.projection import view_signals
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks


class HookAnswer(Struct):
    rejected: list[str]
    """The ids of the records that cannot be read."""
    given: HookRecord | None = None
    ruling: GateDecision | None = None
    watched: list[str] = []
    """Marks of the programs that rules name, about which the hook is to ask too."""


@operation(route="POST /hook hook", role="writer", internal=True)
def answer_hook(
    request: Request,
    records: Annotated[tuple[dict[str, Any], ...], Meta(max_length=200)] = (),
    brief: SandboxRecord | None = None,
    write: SandboxWrite | None = None,
) -> HookAnswer:
    """For `lodemap hook` in a sandbox: take its records, then answer a prompt or rule on a write."""
    answer, sound = HookAnswer([]), list[SandboxRecord]()

    def take(runner: Runner, checkout: Checkout) -> None:
        files = runner.get(Tables).files(checkout.id)
        SandboxIntake(request.app.log, request.actor, checkout, files, runner.get(Tasks)).take(sound)

    for each in records:
        try:
            sound.append(msgspec.convert(each, SandboxRecord))
        except msgspec.ValidationError:
            answer.rejected.append(str(each.get("id"))[:100])
    if sound:
        request.look(take)
    if brief:
        asked = replace(
            brief, session=owned_session(request.actor, brief.session), text=brief.text[:LONGEST_PROMPT]
        )
        if given := brief_in(request, request.checkout(), asked, ExcludedPaths(brief.excluded)):
            answer.given = replace(given, session=brief.session)
        answer.watched = watch_commands(request, request.checkout())
    if write and (ruling := _gate(request, write)):
        answer.ruling = replace(
            ruling, given=replace(ruling.given, session=write.session, folder=write.folder)
        )
    return answer


def _gate(request: Request, write: SandboxWrite) -> GateDecision | None:
    attempt = PendingToolCall(
        owned_session(request.actor, write.session), write.folder, "", {}, agent=write.agent
    )
    if (mode := gate_mode(request.app.home, attempt)) == "off":
        return None

    def decide(runner: Runner, checkout: Checkout) -> GateDecision | None:
        view, sandbox = (
            view_signals(runner, checkout),
            SandboxPaths(write.root, runner.get(Tables).files(checkout.id)),
        )
        effects = sandbox.effects(write.command, write.folder, powershell=write.tool == "PowerShell")
        writes = [Write(path, write.edits) for path in sandbox.inside(write.paths)]
        writes += map(Write, sandbox.inside(changed_by(effects)))
        dangers = [signal for each in writes for signal in view.dangers(each.path, each.spans)]
        origin_of, paths = generated_files(runner, checkout.id).origin, [each.path for each in writes]
        notes = reminders(
            runner.get(Rules).all(), origin_of, paths, effects.commands, ExcludedPaths(write.excluded)
        )
        notes = notes if read_settings(request.app.home).hooks.inject else []
        return ruling_on(attempt, mode, dangers, notes, runner.get(Tasks).given(attempt.session))

    return request.ask(decide)
