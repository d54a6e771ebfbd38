"""`lodemap benchmark`."""

from pathlib import Path

import click
import msgspec

from lodemap.cli.call import Call, with_call
from lodemap.cli.commands.context import budget_option
from lodemap.cli.commands.family import Family
from lodemap.cli.commands.savings import compare_command, record_command
from lodemap.cli.operations.accuracy import Evaluation, Summary, evaluate
from lodemap.cli.operations.cases import mine
from lodemap.cli.speed.trial import Peer, Speed, measure_speed
from lodemap.domain.cases import CUTOFFS, Accuracy


@click.group("benchmark", cls=Family)
def benchmark_command() -> None:
    """Measure Lodemap, on your own code too."""


benchmark_command.add_command(record_command)
benchmark_command.add_command(compare_command)


@benchmark_command.command("evaluate")
@click.argument("cases")
@click.option(
    "--repos", metavar="DIR", help="The folder with a clone of each repository that the cases name."
)
@click.option("--fresh", is_flag=True, help="Run every case again instead of resuming.")
@budget_option
@with_call
def evaluate_command(call: Call, cases: str, repos: str | None, fresh: bool, budget: int) -> None:
    """Score `context` on CASES, a JSON Lines file of tasks and the files that their fixes changed.

    A case with no "repo" runs on the current project. No clone is changed.

    \b
    Examples:
      lodemap benchmark evaluate cases.jsonl
      lodemap benchmark evaluate issues.jsonl --repos ~/clones
    """
    here = call.terminal.folder
    folder = here / Path(repos).expanduser() if repos else None
    call.show(evaluate(call.request, here / cases, folder, budget=budget, fresh=fresh), _table)


@benchmark_command.command("mine")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True, help="The most cases.")
@click.option("--from", "revision", default="HEAD", metavar="REF", help="The newest commit to use.")
@click.option("--repo", metavar="OWNER/NAME", help="Name the repository in each case, for use with --repos.")
@click.option("--bodies", is_flag=True, help="Use whole commit messages as tasks, not only their subjects.")
@with_call
def mine_command(call: Call, limit: int, revision: str, repo: str | None, bodies: bool) -> None:
    """Print cases made from the project's recent commits, as JSON Lines.

    \b
    Examples:
      lodemap benchmark mine --limit 50 > cases.jsonl
    """
    cases = mine(call.request, limit, revision=revision, repo=repo, bodies=bodies)
    if call.as_json:
        call.terminal.say_json({"cases": cases})
    else:
        call.terminal.stdout.write(msgspec.json.Encoder().encode_lines(cases).decode())


@benchmark_command.command("speed")
@click.option(
    "--task", default="fix the error raised when the config cache expires", help="The question to time."
)
@click.option("--runs", type=click.IntRange(1), default=11, show_default=True, help="Runs for each median.")
@click.option(
    "--peer",
    "peers",
    type=(str, str, str),
    multiple=True,
    metavar="NAME INDEX QUERY",
    help="Time another tool too, by its two commands. In QUERY, {task} stands for the task.",
)
@click.option(
    "--commits",
    type=click.IntRange(0),
    default=0,
    help="Also measure the disk after following this many commits.",
)
@with_call
def speed_command(
    call: Call, task: str, runs: int, peers: tuple[tuple[str, str, str], ...], commits: int
) -> int:
    """Time Lodemap on a scratch clone of the project, beside tree-sitter, git status and rg.

    \b
    Examples:
      lodemap benchmark speed
      lodemap benchmark speed --peer other "other index" "other search {task}"
    """
    root, terminal = call.request.checkout().root, call.terminal
    speed = measure_speed(
        root, task, [Peer(*peer) for peer in peers], runs, terminal.environment, terminal, commits
    )
    call.show(speed, _speed_words)
    return 0 if speed.same_after_rebuild else 1


def _speed_words(speed: Speed) -> str:
    lines = [f"{speed.files:,} files; the parsing baseline is for those in {speed.language}."]
    for figure in speed.figures:
        value = f"{figure.value:,.{3 if figure.unit == 's' else 0}f}"
        against = f"{figure.ratio:6.2f}× {figure.baseline}" if figure.ratio else ""
        lines.append(f"{figure.name:36}{value:>9} {figure.unit:6}{against}".rstrip())
    same = "the same" if speed.same_after_rebuild else "DIFFERENT"
    return "\n".join([*lines, f"After the projections were deleted, the answer was {same}."])


def _table(evaluation: Evaluation) -> str:
    rows = [*evaluation.repositories, evaluation.overall][-1 if len(evaluation.repositories) == 1 else 0 :]
    width = max(len(row.name) for row in rows)
    measures = "".join(f"{f'Acc@{k}':>7}" for k in CUTOFFS) + f"{'MRR':>7}"
    lead = f"{'':{width}} {'cases':>5}"
    return "\n".join(
        [
            f"{'':{len(lead)}}{'  Lodemap':{len(measures) + 21}} |  BM25",
            f"{lead}{measures}{'lines':>7}{'tokens':>7}{'ms':>7} |{measures}",
            *(f"{row.name:{width}} {row.cases:5}{_ours(row)} |{_cells(row.bm25)}" for row in rows),
        ]
    )


def _ours(row: Summary) -> str:
    lines = "-" if row.line_recall is None else f"{row.line_recall:.1f}"
    return f"{_cells(row.lodemap)}{lines:>7}{row.tokens:7}{row.milliseconds:7.0f}"


def _cells(accuracy: Accuracy) -> str:
    return "".join(f"{accuracy.acc[k]:7.1f}" for k in CUTOFFS) + f"{accuracy.mrr:7.3f}"
