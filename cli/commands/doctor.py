"""`lodemap doctor`."""

import click

from lodemap.cli.call import Call, with_call
from lodemap.cli.operations.doctor import DoctorAnswer, doctor


@click.command("doctor")
@click.option("--repair", is_flag=True, help="First mend all that can be rebuilt from the log or the files.")
@with_call
def doctor_command(call: Call, repair: bool) -> int:
    """Check the installation and the home folder, and say how to mend what is wrong.

    \b
    Examples:
      lodemap doctor
      lodemap doctor --repair
    """
    answer = doctor(lambda: call.request, mend=repair)
    call.show(answer, _words)
    return 0 if answer.ok else 1


def _words(answer: DoctorAnswer) -> str:
    lines = list(answer.repaired)
    for check in answer.checks:
        lines.append(f"{check.state:<8} {check.name:<12} {check.message}")
        if check.hint:
            lines.append(f"{'':<21} {check.hint}")
    return "\n".join(lines)
