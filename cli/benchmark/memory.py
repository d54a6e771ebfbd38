"""Replays real conversations through the hook, and scores the files that it names by what was then opened."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from lodemap.cli.app.application import Application
from lodemap.cli.app.hooks.briefing import brief_in
from lodemap.cli.app.log.backfill import history_places
from lodemap.cli.app.operation import Arg, Limit, Names, operation
from lodemap.cli.app.request import Request
from lodemap.cli.benchmark.cases import own_git
from lodemap.cli.benchmark.conversations import Conversation, placed_turns, read_conversations
from lodemap.domain.errors import NotFound
from lodemap.domain.paths import NOTHING_EXCLUDED
from lodemap.domain.payloads import Forgotten
from lodemap.domain.progress import Silent
from lodemap.domain.projects import Checkout
from lodemap.domain.token_count import count_tokens
from lodemap.ingest.git import Git
from lodemap.ingest.tasks.records import HookRecord
from lodemap.ingest.tasks.sandbox_intake import SandboxIntake, SandboxRecord, owned_session
from lodemap.projections.runner import Runner
from lodemap.projections.tables import Tables
from lodemap.projections.tasks.projection import Tasks

_ACTOR = "replay"
Briefer = Callable[[Request, Checkout, HookRecord], HookRecord | None]


class ReplayedTurn(Struct):
    prompt: str
    named: list[str]
    tokens: int
    read: list[str]
    edited: list[str]
    new: list[str]
    """Those of `edited` that the commit lacks, which nothing could have named."""


class MemoryFigures(Struct):
    """Percentages, but for the counts of prompts, files and tokens. None where there is nothing to count."""

    prompts: int
    injected: float | None
    files_named: float | None
    tokens: int
    files_used: float | None
    useless_injections: float | None
    edits_foretold: float | None
    unnamed_edits_foretold: float | None


class MemoryEvaluation(Struct):
    conversations: int
    with_memory: MemoryFigures
    without_memory: MemoryFigures | None


@operation(command="benchmark memory", internal=True)
def evaluate_memory(
    request: Request,
    sources: Annotated[Names, Arg(metavar="[TRANSCRIPTS]...", positional=True)] = (),
    compare: Annotated[bool, Arg("Also run with no memory of earlier conversations.")] = False,
    limit: Annotated[Limit | None, Arg("Only the latest conversations.")] = None,
) -> MemoryEvaluation:
    """Replay transcripts in order through the hook, and score the files that it names.

    Without TRANSCRIPTS, it reads the agents' own for this project. Files or folders that you name
    are taken to be this project's, from whatever machine. Your log is not changed.

    Examples:
      lodemap benchmark memory --compare
      lodemap benchmark memory ~/transcripts --limit 50
    """
    git = own_git(request)
    found = read_conversations([each for each in history_places(request, sources) if each.is_file()])
    if not sources:
        found = [each for each in found if _is_of(git, Path(each[0].folder))]
    if not found:
        raise NotFound(
            "No conversation of this project was found.",
            "Name Claude Code's or Codex's transcripts (*.jsonl), or a folder of them.",
        )
    found = found[-limit:] if limit else found
    return MemoryEvaluation(
        len(found),
        score(list(replay(request, git, found))),
        score(list(replay(request, git, found, remembers=False))) if compare else None,
    )


def _is_of(git: Git, folder: Path) -> bool:
    around = next(filter(None, map(Git.of, (folder, *folder.parents))), None)
    return around is not None and around.shared == git.shared


def _hook_briefing(request: Request, checkout: Checkout, asked: HookRecord) -> HookRecord | None:
    return brief_in(request, checkout, asked, NOTHING_EXCLUDED)


def replay(
    request: Request,
    git: Git,
    conversations: Sequence[Conversation],
    *,
    remembers: bool = True,
    brief: Briefer = _hook_briefing,
) -> Iterator[list[ReplayedTurn]]:
    """Each starts at the last commit before it. All share one home, which is deleted afterwards."""
    checkout = Checkout(_ACTOR, _ACTOR, _ACTOR, git.folder, on_disk=False)
    with TemporaryDirectory() as home, closing(Application(Path(home))) as bench:
        own, runner = Request(bench, git.folder), bench.runner(checkout.project, Silent())
        for done, conversation in enumerate(conversations, 1):
            bench.scanner.scan_commit(checkout, git.folder, _commit_before(git, conversation[0].time))
            files = runner.answer(lambda _: runner.get(Tables).files(checkout.id))
            yield [_play(own, runner, checkout, turn, brief) for turn in placed_turns(conversation, files)]
            if not remembers:
                tasks = runner.answer(lambda _: tuple(runner.get(Tasks).by_id()))
                bench.log.record(checkout.project, [Forgotten(tasks)])
            request.reporter.progress("Replaying", done, len(conversations))


def _commit_before(git: Git, time: float) -> str:
    found = git.run("rev-list", "-1", "--first-parent", f"--min-age={int(time)}", "HEAD")
    return (found or git.run("rev-list", "--first-parent", "--max-parents=0", "HEAD")).decode().strip()


def _play(
    request: Request, runner: Runner, checkout: Checkout, turn: list[SandboxRecord], brief: Briefer
) -> ReplayedTurn:
    def take(records: Sequence[SandboxRecord]) -> None:
        def work(_: Runner) -> None:
            files = runner.get(Tables).files(checkout.id)
            SandboxIntake(request.app.log, _ACTOR, checkout, files, runner.get(Tasks)).take(records)

        runner.answer(work)

    def outcome(_: Runner) -> ReplayedTurn:
        own = (each for each in runner.get(Tasks).by_id().values() if each.session == session)
        task, files = max(own, key=lambda each: each.position), runner.get(Tables).files(checkout.id)
        named, tokens = (given.paths, count_tokens(given.text)) if given else ([], 0)
        new = [path for path in task.modified if path not in files]
        return ReplayedTurn(prompt.text, named, tokens, list(task.read), list(task.modified), new)

    prompt, session = turn[0], owned_session(_ACTOR, turn[0].session)
    take([prompt])
    told = []
    if given := brief(request, checkout, replace(prompt, session=session)):
        fields = {"id": f"{prompt.id} given", "text": given.text, "paths": given.paths, "keys": given.keys}
        told.append(replace(prompt, kind="given", **fields))
    take([*told, *turn[1:]])
    return runner.answer(outcome)


def score(conversations: Sequence[Sequence[ReplayedTurn]]) -> MemoryFigures:
    used: list[bool] = []
    useless: list[bool] = []
    foretold: list[bool] = []
    unnamed: list[bool] = []
    for turns in conversations:
        told, opened = set[str](), set[str]()
        for place, turn in enumerate(turns):
            if turn.named:
                later = {path for each in turns[place:] for path in (*each.read, *each.edited)}
                used += [path in later for path in turn.named]
                useless.append(later.isdisjoint(turn.named))
            told.update(turn.named)
            for path in (each for each in turn.edited if each not in opened and each not in turn.new):
                foretold.append(path in told)
                unnamed += [path in told] * (posixpath.basename(path) not in turn.prompt)
            opened.update(turn.read, turn.edited)
    every = [turn for turns in conversations for turn in turns]
    return MemoryFigures(
        len(every),
        _share([bool(turn.named) for turn in every]),
        round(len(used) / len(useless), 1) if useless else None,
        sum(turn.tokens for turn in every) // max(1, len(every)),
        *map(_share, (used, useless, foretold, unnamed)),
    )


def _share(found: Sequence[bool]) -> float | None:
    return round(100 * sum(found) / len(found), 1) if found else None
