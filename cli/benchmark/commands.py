"""`lodemap benchmark`: the words for its answers, and the command that times whole processes."""

from typing import Annotated

import msgspec

from lodemap.cli.app.operation import Arg, Limit, Position
from lodemap.cli.benchmark.accuracy import Evaluation, Summary, evaluate
from lodemap.cli.benchmark.callers import CallerEvaluation, evaluate_callers
from lodemap.cli.benchmark.cases import MinedCases, mine_benchmark
from lodemap.cli.benchmark.memory import MemoryEvaluation, evaluate_memory
from lodemap.cli.benchmark.savings import RunComparison, compare_runs, record_run
from lodemap.cli.benchmark.speed import Peer, Speed, measure_speed
from lodemap.cli.terminal.call import Call
from lodemap.cli.terminal.declare import command, wording
from lodemap.domain.cases import CUTOFFS, Accuracy
from lodemap.domain.savings import RunRecorded


@wording(mine_benchmark)
def _mined(answer: MinedCases, call: Call) -> str:
    call.terminal.stdout.write(msgspec.json.Encoder().encode_lines(answer.cases).decode())
    return ""


@command("benchmark speed")
def _speed(
    call: Call,
    task: Annotated[str, Arg("The question to time.")] = "fix the error raised when the config cache expires",
    runs: Annotated[Limit, Arg("Runs for each median.")] = 11,
    peers: Annotated[
        tuple[tuple[str, str, str], ...],
        Arg(
            "Time another tool too, by its two commands. In QUERY, {task} stands for the task.",
            "NAME INDEX QUERY",
            flag="--peer",
        ),
    ] = (),
    commits: Annotated[Position, Arg("Also measure the disk after following this many commits.")] = 0,
    quick: Annotated[bool, Arg("Leave out switching branches and rebuilding.")] = False,
) -> int:
    """Time Lodemap on a scratch clone of the project, beside tree-sitter, git status and rg.

    Examples:
      lodemap benchmark speed
      lodemap benchmark speed --peer other "other index" "other search {task}"
    """
    root, terminal = call.request.checkout().root, call.terminal
    speed = measure_speed(
        root, task, [Peer(*peer) for peer in peers], runs, terminal.environment, terminal, commits, quick
    )
    call.show(speed, _speed_words)
    return int(speed.same_after_rebuild is False)


@wording(record_run)
def _run_words(run: RunRecorded) -> str:
    told = {
        "succeeded": "succeeded" if run.succeeded else "failed",
        "tokens": "tokens unknown" if run.tokens is None else f"{run.tokens:,} tokens",
        "seconds": "time unknown" if run.seconds is None else f"{run.seconds:,.0f} s",
        "files": f"{len(run.files)} file{'s' * (len(run.files) != 1)}",
    }
    return ", ".join(words + " (entered)" * (field in run.entered) for field, words in told.items())


@wording(compare_runs)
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


def _speed_words(speed: Speed) -> str:
    lines = [f"{speed.files:,} files; the parsing baseline is for those in {speed.language}."]
    for figure in speed.figures:
        value = f"{figure.value:,.{3 if figure.unit == 's' else 0}f}"
        against = f"{figure.ratio:6.2f}× {figure.baseline}" if figure.ratio else ""
        lines.append(f"{figure.name:36}{value:>9} {figure.unit:6}{against}".rstrip())
    if speed.same_after_rebuild is None:
        return "\n".join(lines)
    same = "the same" if speed.same_after_rebuild else "DIFFERENT"
    return "\n".join([*lines, f"After the projections were deleted, the answer was {same}."])


@wording(evaluate)
def _table(evaluation: Evaluation) -> str:
    rows = [*evaluation.repositories, evaluation.overall][-1 if len(evaluation.repositories) == 1 else 0 :]
    width = max(len(row.name) for row in rows)
    measures = "".join(f"{f'Acc@{k}':>7}" for k in CUTOFFS) + f"{'MRR':>7}"
    lead = f"{'':{width}} {'cases':>5}"
    return "\n".join(
        [
            f"{'':{len(lead)}}{'  Lodemap':{len(measures) + 35}} |  BM25",
            f"{lead}{measures}{'Fn@5':>7}{'Fn@10':>7}{'lines':>7}{'tokens':>7}{'ms':>7} |{measures}",
            *(f"{row.name:{width}} {row.cases:5}{_ours(row)} |{_cells(row.bm25)}" for row in rows),
        ]
    )


@wording(evaluate_callers)
def _callers_table(evaluation: CallerEvaluation) -> str:
    width = max(len(row.name) for row in evaluation.repositories)
    titles = ("cases", "recall", "all missed", "precision", "test in 3", "silent")
    rows = [("", *titles), *map(msgspec.structs.astuple, evaluation.repositories)]
    return "\n".join(
        f"{name:{width}}" + "".join(f"{'-' if cell is None else cell:>12}" for cell in cells)
        for name, *cells in rows
    )


@wording(evaluate_memory)
def _memory_table(evaluation: MemoryEvaluation) -> str:
    runs = {"with memory": evaluation.with_memory, "without": evaluation.without_memory}
    shown = {title: run for title, run in runs.items() if run}
    lines = [f"{evaluation.conversations:,} conversations, {evaluation.with_memory.prompts:,} prompts"]
    lines.append(f"{'':44}" + "".join(f"{title:>13}" for title in shown))
    for title, field, unit in (
        ("prompts that were given files", "injected", "%"),
        ("files named in an injection", "files_named", ""),
        ("tokens for a prompt", "tokens", ""),
        ("files named that were then read or edited", "files_used", "%"),
        ("wholly useless injections", "useless_injections", "%"),
        ("newly edited files foretold", "edits_foretold", "%"),
        ("  of those that the prompt did not name", "unnamed_edits_foretold", "%"),
    ):
        values = (getattr(run, field) for run in shown.values())
        lines.append(f"{title:44}" + "".join(f"{'-' if v is None else f'{v:g}{unit}':>13}" for v in values))
    return "\n".join(lines)


def _ours(row: Summary) -> str:
    functions = "".join(f"{row.functions.acc[k] if row.functions else '-':>7}" for k in (5, 10))
    lines = "-" if row.line_recall is None else f"{row.line_recall:.1f}"
    return f"{_cells(row.lodemap)}{functions}{lines:>7}{row.tokens:7}{row.milliseconds:7.0f}"


def _cells(accuracy: Accuracy) -> str:
    return "".join(f"{accuracy.acc[k]:7.1f}" for k in CUTOFFS) + f"{accuracy.mrr:7.3f}"
