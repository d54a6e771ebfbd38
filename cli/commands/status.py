"""`lodemap status`."""

import click

from lodemap.cli.call import Call, as_of_option, place_argument, with_call
from lodemap.cli.operations.status import ProjectionStatus, Skipped, StatusAnswer, status

_SHOWN = 10


@click.command("status")
@click.option("--all", "everything", is_flag=True, help="List every skipped file, not only the first few.")
@place_argument
@as_of_option
@with_call
def status_command(call: Call, everything: bool) -> None:
    """Show what is mapped of this project, and what was skipped and why.

    \b
    Examples:
      lodemap status
      lodemap status shop --all
    """
    call.show(status(call.request), lambda answer: _words(answer, everything))


def _words(answer: StatusAnswer, everything: bool) -> str:
    history = f"{answer.branch or 'detached'} at {answer.head[:10]}, {answer.commits:,} recorded"
    rows = {
        "Project": f"{answer.project} ({answer.root or 'no folder here'})",
        "Commits": history if answer.head else "none",
        "Files": f"{answer.files:,}",
        "Roles": _counts(answer.roles),
        "Languages": _counts(answer.languages),
        "Events": f"{answer.events:,}",
        "Projections": ", ".join(map(_projection, answer.projections)),
    }
    lines = [f"{title:<12} {value}" for title, value in rows.items()]
    lines += _section("Skipped", [each for each in answer.skipped if not each.searchable], everything)
    partly = [each for each in answer.skipped if each.searchable]
    return "\n".join(lines + _section("Searchable, but not fully parsed", partly, everything))


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"


def _projection(each: ProjectionStatus) -> str:
    state = "not built yet" if not each.built else f"{each.lag:,} behind" if each.lag else "current"
    return f"{each.name} {state}" + (f" ({each.set_aside:,} set aside)" if each.set_aside else "")


def _section(title: str, files: list[Skipped], everything: bool) -> list[str]:
    if not files:
        return []
    shown = files if everything else files[:_SHOWN]
    lines = ["", f"{title} ({len(files):,}):"]
    lines += [f"  {each.path}: {each.reason}".replace("\n", "\\n") for each in shown]
    if len(shown) < len(files):
        lines.append(f"  and {len(files) - len(shown):,} more: `lodemap status --all` lists them")
    return lines
