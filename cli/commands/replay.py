"""`lodemap replay`."""

import click

from lodemap.cli.call import Call, with_call
from lodemap.cli.operations.replay import ReplayAnswer, replay


@click.command("replay")
@click.argument("projections", nargs=-1, metavar="[PROJECTION]...")
@click.option("--reset", is_flag=True, help="Rebuild from the first event instead of catching up.")
@click.option("--strict", is_flag=True, help="Stop at an event that cannot be applied.")
@click.option(
    "--verify", is_flag=True, help="Rebuild aside, and name the rows in which the live ones differ."
)
@with_call
def replay_command(call: Call, projections: tuple[str, ...], reset: bool, strict: bool, verify: bool) -> int:
    """Bring the project's projections up to date from the log alone.

    \b
    Examples:
      lodemap replay --reset
      lodemap replay text --strict
      lodemap replay --verify
    """
    answer = replay(call.request, projections, reset=reset, strict=strict, verify=verify)
    call.show(answer, _words)
    return 0 if answer.ok else 1


def _words(answer: ReplayAnswer) -> str:
    lines = []
    for each in answer.projections:
        lines.append(f"{each.name}: at event {each.position:,} ({each.seconds:.1f} s)")
        lines += [f"  set aside: {problem.reason}" for problem in each.set_aside]
        if (found := each.comparison) and found.differing:
            lines.append(f"  differs from a rebuild in {found.differing:,} of {found.rows:,} rows:")
            lines += [f"    {row.how}: {row.table} {row.key}" for row in found.differences]
            lines.append(f"  `lodemap replay {each.name} --reset` mends it.")
        elif found:
            lines[-1] += f", the same as a rebuild in {found.rows:,} rows"
    return "\n".join(lines)
