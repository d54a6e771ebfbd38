"""`lodemap status`."""

from typing import Annotated

from lodemap.cli.app.operation import Arg
from lodemap.cli.app.scan import status
from lodemap.cli.terminal.declare import wording
from lodemap.projections.status import ProjectionStatus, Skipped, StatusAnswer

_SHOWN = 10


@wording(status, place=True)
def _words(
    answer: StatusAnswer,
    everything: Annotated[
        bool, Arg("List every skipped file, not only the first few.", flag="--all")
    ] = False,
) -> str:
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
