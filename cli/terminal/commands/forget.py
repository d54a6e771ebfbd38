"""`lodemap forget` and `lodemap log gc`."""

from typing import Any

from lodemap.cli.app.log.forget import forget
from lodemap.cli.app.log.gc import GcAnswer, collect_garbage
from lodemap.cli.terminal.call import Call, Yes
from lodemap.cli.terminal.declare import handler, run_and_show, wording
from lodemap.ingest.forget.plan import ForgetAnswer

_SHOWN = 5


@handler(forget)
def _forget(call: Call, arguments: dict[str, Any], yes: Yes = False) -> int:
    if not yes and not arguments["dry_run"]:
        planned = call.run(forget, **arguments | {"dry_run": True})
        if not planned.payloads and not planned.tasks:
            call.show(planned, _words)
            return 0
        call.terminal.notice(_words(planned))
        if not call.confirm("Forgetting cannot be undone.", "Erase it?"):
            call.terminal.notice("Nothing was erased.")
            return 1
    return run_and_show(call, forget, arguments)


@wording(forget)
def _words(answer: ForgetAnswer) -> str:
    verb = "Erased" if answer.erased else "To erase"
    lines = [f"{verb} from {answer.project}: {answer.payloads:,} stored texts."]
    if not answer.payloads and not answer.tasks:
        lines = [f"There is nothing of that to forget in {answer.project}."]
    for title, names in (
        ("  Tasks", answer.tasks),
        ("  Documents", answer.documents),
        ("  Signals", answer.signals),
        ("  Rules", answer.rules),
        ("  Files", answer.files),
        ("Still on disk, and stored again when it next changes unless you ignore it", answer.on_disk),
        ("The same text stays stored for these other files", answer.shared),
    ):
        if names:
            more = f" and {len(names) - _SHOWN:,} more" * (len(names) > _SHOWN)
            lines.append(f"{title}: {', '.join(names[:_SHOWN])}{more}")
    return "\n".join(lines)


@wording(collect_garbage)
def _gc_words(answer: GcAnswer) -> str:
    if not answer.payloads:
        return "No version of a file was replaced that long ago."
    verb = "Dropped" if answer.erased else "Would drop"
    return f"{verb} {answer.payloads:,} payloads of replaced files, {answer.bytes / 1e6:,.1f} MB."
