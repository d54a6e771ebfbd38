"""`lodemap benchmark record` and `lodemap benchmark compare`."""

from pathlib import Path

import click

from lodemap.cli.call import Call, with_call
from lodemap.cli.operations.savings import Measures, RunComparison, compare_runs, record_run
from lodemap.domain.savings import RunRecorded


@click.command("record")
@click.argument("job")
@click.option(
    "--with/--without", "with_lodemap", required=True, default=None, help="Whether the run had Lodemap."
)
@click.option("--needed", multiple=True, metavar="PATH", help="A file that the job needs. Repeatable.")
@click.option("--transcript", metavar="FILE", help="Measure it from Claude Code's or Codex's transcript.")
@click.option("--task", metavar="ID", help="Measure it from a task in the log, which holds no tokens.")
@click.option("--tokens", type=click.IntRange(0, 10**12), help="Enter the tokens.")
@click.option("--seconds", type=click.FloatRange(0, 10**7), help="Enter the time.")
@click.option("--read", multiple=True, metavar="PATH", help="Enter a file that it read. Repeatable.")
@click.option("--success/--failure", default=None, help="Enter whether it worked.")
@with_call
def record_command(
    call: Call,
    job: str,
    with_lodemap: bool,
    needed: tuple[str, ...],
    transcript: str | None,
    task: str | None,
    tokens: int | None,
    seconds: float | None,
    read: tuple[str, ...],
    success: bool | None,
) -> None:
    """Record what one run of an agent on JOB cost. Paths are from the project's root.

    \b
    Examples:
      lodemap benchmark record expiry --without --transcript run.jsonl --needed src/sessions.py
    """
    file = call.terminal.folder / Path(transcript).expanduser() if transcript else None
    entered = Measures(tokens, seconds, read or None, success)
    call.show(record_run(call.request, job, with_lodemap, needed, entered, file, task), _run_words)


@click.command("compare")
@with_call
def compare_command(call: Call) -> None:
    """Set the recorded runs with and without Lodemap side by side.

    A saving counts only where both runs succeeded and both found at least 95% of the needed files.

    \b
    Examples:
      lodemap benchmark compare
    """
    call.show(compare_runs(call.request), _comparison_words)


def _run_words(run: RunRecorded) -> str:
    told = {
        "succeeded": "succeeded" if run.succeeded else "failed",
        "tokens": "tokens unknown" if run.tokens is None else f"{run.tokens:,} tokens",
        "seconds": "time unknown" if run.seconds is None else f"{run.seconds:,.0f} s",
        "files": f"{len(run.files)} file{'s' * (len(run.files) != 1)}",
    }
    return ", ".join(words + " (entered)" * (field in run.entered) for field, words in told.items())


def _comparison_words(comparison: RunComparison) -> str:
    if not comparison.jobs:
        return "No run is recorded. See `lodemap benchmark record --help`."
    lines = []
    for job in comparison.jobs:
        lines.append(job.job + (f" (not counted: {job.not_counted})" if job.not_counted else ""))
        sides = (("with", job.with_lodemap), ("without", job.without_lodemap))
        lines += [f"  {side:8}{_run_words(run)}" for side, run in sides if run]
    saved = ", ".join(
        f"{share:g}% of {what}" for what, share in comparison.saved.items() if share is not None
    )
    return "\n".join(
        [*lines, f"{comparison.counted} of {len(comparison.jobs)} count. Saved: {saved or 'nothing'}."]
    )
