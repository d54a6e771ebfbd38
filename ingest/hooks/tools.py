"""What is kept of one tool call: paths, a pattern or a command, and its outcome. Never a file's contents."""

from lodemap.ingest.shell.programs import may_change_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

READING = ("Read", "NotebookRead")
WRITING = ("Edit", "MultiEdit", "Write", "NotebookEdit", "Delete", "apply_patch")
SEARCHING = ("Grep", "Glob")
RUNNING = ("Bash", "PowerShell", "Shell")

_LONGEST_COMMAND = 2000
_LONGEST_QUOTE = 200
_PATH_FIELDS = ("file_path", "notebook_path", "path", "target_file")
_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_COUNTED_FAILURES = ("failed", "failing", "failure", "failures", "error", "errors", "fail")


def tool_fields(name: str, given: "dict[str, Any]", output: str, ok: bool | None) -> dict[str, object] | None:
    """A record's fields, or None for a tool that says nothing about the project."""
    paths = [given[field] for field in _PATH_FIELDS if isinstance(given.get(field), str)][:1]
    command = str(given.get("command") or "")
    if name in RUNNING:
        return {
            "action": "ran",
            "text": redacted(without_contents(command), _LONGEST_COMMAND),
            "paths": _patched(command),
            "ok": ok,
            "verdict": verdict(output),
        }
    if name in SEARCHING:
        return {
            "action": "searched",
            "text": redacted(str(given.get("pattern") or ""), 200),
            "paths": paths,
        }
    if ok is not False and name in READING + WRITING:
        return {"action": "read" if name in READING else "modified", "paths": paths + _patched(command)}
    return None


def redacted(text: str, longest: int) -> str:
    """Imports the rules only now, since the hook of a read or an edit keeps no text."""
    from lodemap.domain.redaction import redact_and_trim

    return redact_and_trim(text, longest)


def may_write(name: str, given: "dict[str, Any]") -> list[str] | None:
    """The files that a tool call names, or None if a glance shows that it changes none."""
    command = str(given.get("command") or "")
    if name in WRITING:
        return [given[field] for field in _PATH_FIELDS if isinstance(given.get(field), str)] + _patched(
            command
        )
    return _patched(command) if name in RUNNING and may_change_files(command) else None


def without_contents(command: str) -> str:
    """A shell command without here-documents, patches, long strings, and what `echo` is given to write."""
    return _without_strings(_without_documents(command)[: 10 * _LONGEST_COMMAND])


def verdict(output: str) -> bool | None:
    """Whether output ends as passing or failing tests do. A pipe, or the client, may hide the exit status."""
    passed = None
    for line in output[-2000:].splitlines()[-15:]:
        while "\x1b[" in line:
            before, _, after = line.partition("\x1b[")
            line = before + after.partition("m")[2]
        words = [word.strip(",.;:=()|") for word in line.split()]
        if words[:1] in (["FAIL"], ["FAILED"], ["FAILURES!"]) or "BUILD FAIL" in line:
            return False
        if words[:1] in (["OK"], ["ok"], ["PASS"], ["Passed!"]) or "BUILD SUCCESS" in line:
            passed = True
        for first, second in zip(words, words[1:], strict=False):  # noqa: RUF007
            # "2 failed", or as TAP and JUnit put it, "# fail 2" and "Failures: 2".
            after_count = first.isdigit() and f"{second}:" not in line
            if not after_count and not (second.isdigit() and (f"{first}:" in line or len(words) == 3)):
                continue
            count, what = (first, second.lower()) if after_count else (second, first.lower())
            if what in _COUNTED_FAILURES and count != "0":
                return False
            if what in ("passed", "passing", "pass", "failures"):
                passed = True
    return passed


def exit_status(output: str, label: str) -> int | None:
    """The number after the last `label`, where a client gives a command's status only within its output."""
    _, found, rest = output.rpartition(label)
    number = rest[:12].partition("\n")[0].strip().rstrip(">")
    return int(number) if found and number.removeprefix("-").isdecimal() else None


def _patched(command: str) -> list[str]:
    if "*** Begin Patch" not in command:
        return []
    return [line.partition(": ")[2].strip() for line in command.split("\n") if line.startswith(_PATCH_HEADS)]


def _without_documents(command: str) -> str:
    kept, closing = [], ""
    for line in command.split("\n"):
        if closing:
            closing = "" if line.strip() == closing else closing
            continue
        kept.append(line)
        if words := line.replace("<<<", "").partition("<<")[2].lstrip("-").split():
            word = words[0].partition(">")[0].strip("'\"\\;)")
            closing = word if word[:1].isalpha() or word[:1] == "_" else ""
    return "\n".join(kept)


def _without_strings(command: str) -> str:
    kept: list[str] = []
    at = begun = 0
    while at < len(command):
        end = at + 1 + (command[at] == "\\")
        if (quote := command[at]) in "'\"":
            while end < len(command) and command[end] != quote:
                end += 1 + (quote == '"' and command[end] == "\\")
            end += 1
            prints = command[begun:at].lstrip().startswith(("echo ", "printf "))
            is_content = prints and not command[begun:at].rstrip().endswith(">")
            if is_content or end - at > _LONGEST_QUOTE or "\n" in command[at:end]:
                kept.append("'…'")
                at = end
                continue
        elif quote in ";&|(\n":
            begun = end
        kept.append(command[at:end])
        at = end
    return "".join(kept)


def edits_of(given: "Mapping[str, Any]") -> list[tuple[str, str]]:
    """The old and new texts of an edit tool's call, in any client's spelling."""
    listed = given.get("edits")
    return [
        (str(each[f"old_{name}"]), str(each.get(f"new_{name}", "")))
        for each in (listed if isinstance(listed, list) else [given])
        for name in ("string", "str")
        if isinstance(each, dict) and f"old_{name}" in each
    ]
