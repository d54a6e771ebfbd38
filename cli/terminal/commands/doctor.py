"""`lodemap doctor`."""

from lodemap.cli.app.doctor.checks import DoctorAnswer, doctor
from lodemap.cli.terminal.declare import wording


@wording(doctor)
def _words(answer: DoctorAnswer) -> str:
    lines = list(answer.repaired)
    for check in answer.checks:
        lines.append(f"{check.state:<8} {check.name:<12} {check.message}")
        if check.hint:
            lines.append(f"{'':<21} {check.hint}")
    return "\n".join(lines)
