"""`lodemap resume` and `lodemap task threads`."""

from lodemap.cli.app.threads import ResumeAnswer, list_threads, resume
from lodemap.cli.terminal.declare import wording
from lodemap.domain.rule_wording import line_with_scope
from lodemap.projections.tasks.handover import ThreadSummary, handover_lines
from lodemap.projections.tasks.recall import clipped

wording(list_threads)(lambda answer: "\n".join(map(_line, answer.threads)) or "No threads.")


@wording(resume)
def _handover(answer: ResumeAnswer) -> str:
    if answer.thread is None:
        return "There is no work to resume. Hooks record it: see `lodemap integration install`."
    parts = [handover_lines(answer.thread)]
    for title, lines in (
        ("Standing rules:", list(map(line_with_scope, answer.rules))),
        ("Other threads:", list(map(_line, answer.others))),
    ):
        parts += [[title, *(f"  {line}" for line in lines)]] * bool(lines)
    return "\n\n".join("\n".join(part) for part in parts)


def _line(thread: ThreadSummary) -> str:
    size = f"{thread.tasks} task{'s' * (thread.tasks != 1)}" + ", unfinished" * thread.unfinished
    return f"{thread.id}  {thread.updated.astimezone():%Y-%m-%d}  {clipped(thread.goal, 70)}  ({size})"
