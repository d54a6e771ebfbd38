"""Records agents' runs, and sets those with and without Lodemap side by side."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from lodemap.cli.app.operation import Arg, Filter, Names, operation
from lodemap.cli.app.request import Request
from lodemap.cli.app.tasks import show_task
from lodemap.domain.errors import InvalidInput, NotFound
from lodemap.domain.explore import Explored
from lodemap.domain.projects import Checkout
from lodemap.domain.savings import RunRecorded, why_not_counted
from lodemap.ingest.shell.effects import effects_of
from lodemap.ingest.tasks.records import project_paths
from lodemap.ingest.tasks.transcripts import Transcript

_LONGEST_NAME = 100


class Measures(Struct):
    """None where it is not known."""

    tokens: int | None = None
    seconds: float | None = None
    files: Sequence[str] | None = None
    succeeded: bool | None = None


class Job(Struct):
    job: str
    with_lodemap: RunRecorded | None
    without_lodemap: RunRecorded | None
    not_counted: str
    """Why it is left out of the savings, or "" if it counts."""


class RunComparison(Struct):
    jobs: list[Job]
    counted: int
    saved: dict[str, float | None]
    """For tokens, seconds and files: the percentage saved over the jobs that count. A loss is negative."""


@operation(command="benchmark record", internal=True)
def record_run(
    request: Request,
    job: Annotated[str, Arg(positional=True)],
    with_lodemap: Annotated[bool, Arg("Whether the run had Lodemap.", flag="--with/--without")],
    needed: Annotated[Names, Arg("A file that the job needs. Repeatable.", "PATH")] = (),
    transcript: Annotated[Filter, Arg("Measure it from Claude Code's or Codex's transcript.", "FILE")] = "",
    task: Annotated[Filter, Arg("Measure it from a task in the log, which holds no tokens.", "ID")] = "",
    tokens: Annotated[Annotated[int, Meta(ge=0, le=10**12)] | None, Arg("Enter the tokens.")] = None,
    seconds: Annotated[Annotated[float, Meta(ge=0, le=10**7)] | None, Arg("Enter the time.")] = None,
    read: Annotated[Names, Arg("Enter a file that it read. Repeatable.", "PATH")] = (),
    success: Annotated[bool | None, Arg("Enter whether it worked.", flag="--success/--failure")] = None,
) -> RunRecorded:
    """Record what one run of an agent on JOB cost. Paths are from the project's root.

    What is entered outranks what is measured, and is marked.

    Examples:
      lodemap benchmark record expiry --without --transcript run.jsonl --needed src/sessions.py
    """
    entered = Measures(tokens, seconds, read or None, success)
    if not 0 < len(job) <= _LONGEST_NAME or (transcript and task):
        raise InvalidInput(
            f"Give a job's name of up to {_LONGEST_NAME} characters, and one source at most.",
            "Drop --task or --transcript.",
        )
    checkout = request.checkout()
    run = (
        _of_transcript(request, checkout, request.file(transcript))
        if transcript
        else _of_task(request, task)
        if task
        else Measures()
    )
    typed = tuple(field for field in Measures.__struct_fields__ if getattr(entered, field) is not None)
    for field in typed:
        setattr(run, field, getattr(entered, field))
    if run.succeeded is None:
        raise InvalidInput("Nothing says whether the run succeeded.", "Pass --success or --failure.")

    def inside(paths: Sequence[str]) -> tuple[str, ...]:
        return project_paths(checkout.root, (os.path.join(checkout.root, path) for path in paths))

    event = RunRecorded(
        job,
        with_lodemap,
        run.succeeded,
        run.tokens,
        run.seconds,
        inside(run.files or ()),
        inside(needed),
        typed,
    )
    request.app.log.record(checkout.project, [event], actor=request.actor)
    return event


@operation(command="benchmark compare", internal=True)
def compare_runs(request: Request) -> RunComparison:
    """Set the latest recorded runs with and without Lodemap side by side.

    A saving counts only where both runs succeeded and both found at least 95% of the needed files.

    Examples:
      lodemap benchmark compare
    """
    recorded = request.app.log.read(project=request.checkout().project, names=[RunRecorded.NAME])
    runs = {
        (run.job, run.with_lodemap): run for each in recorded if isinstance(run := each.event, RunRecorded)
    }
    pairs = {job: (runs.get((job, True)), runs.get((job, False))) for job, _ in sorted(runs)}
    jobs = [Job(job, *pair, why_not_counted(*pair)) for job, pair in pairs.items()]
    counted = [(job.with_lodemap, job.without_lodemap) for job in jobs if not job.not_counted]
    saved = {}
    for field in ("tokens", "seconds", "files"):
        values = [[getattr(run, field) for run in pair] for pair in counted]
        known = [[len(v) if field == "files" else v for v in pair] for pair in values if None not in pair]
        ours, theirs = (sum(pair[side] for pair in known) for side in (0, 1))
        saved[field] = round(100 * (1 - ours / theirs), 1) if theirs else None
    return RunComparison(jobs, len(counted), saved)


def _of_transcript(request: Request, checkout: Checkout, file: Path) -> Measures:
    if not file.is_file():
        raise NotFound(f"There is no transcript {file}.", "Name a .jsonl file of Claude Code's or Codex's.")
    transcript = Transcript(file)
    records = transcript.records
    if not records or transcript.bad_lines:
        cause = f"line {transcript.bad_lines[0]} is unreadable" if transcript.bad_lines else "it holds no run"
        raise InvalidInput(
            f"Cannot measure {file}: {cause}.", "Name a whole transcript of Claude Code's or Codex's."
        )
    files, tests_passed = [], None
    for record in records:
        if record.kind == "tool" and record.action != "searched":
            effects = effects_of(record.text, record.folder)
            files += [
                *(os.path.join(record.folder, p) for p in record.paths),
                *effects.read,
                *effects.modified,
            ]
            if effects.action == "tested":
                tests_passed = record.ok if record.verdict is None else record.verdict
    first, last = records[0], records[-1]
    # What Lodemap's own explorer spent is part of the price.
    explorer = sum(
        each.event.prompt_tokens + each.event.completion_tokens
        for each in request.app.log.read(project=checkout.project, names=[Explored.NAME])
        if isinstance(each.event, Explored) and first.time <= each.envelope.time.timestamp() <= last.time
    )
    tokens = sum(transcript.tokens.values()) + explorer if transcript.tokens else None
    succeeded = last.kind == "stop" and last.result == "completed" and tests_passed is not False
    return Measures(tokens, round(last.time - first.time, 1), files, succeeded)


def _of_task(request: Request, name: str) -> Measures:
    task = show_task(request, name)
    seconds = round((task.ended - task.time).total_seconds(), 1) if task.ended else None
    succeeded = None if task.status == "open" else task.status == "completed" and task.tests != "failed"
    return Measures(None, seconds, [*task.read, *task.files], succeeded)
