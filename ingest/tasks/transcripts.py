"""Reads Claude Code's and Codex's own transcripts into the records that hooks would have made."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import orjson

from lodemap.ingest.hooks.clients import prompt_fields, summary_of
from lodemap.ingest.hooks.quick_json import loads
from lodemap.ingest.hooks.tools import tool_fields
from lodemap.ingest.hooks.unattended import TIMER_SOURCES, TIMER_TOOLS
from lodemap.ingest.tasks import code_mode
from lodemap.ingest.tasks.records import HookRecord, derived_id

TranscriptLine = dict[str, Any]

_EXIT = re.compile(r'(?:Process exited with code |Exit code: |"exit_code": ?)(-?\d+)')
_CLAUDE_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
# What the clients write in the user's name.
_NOT_TYPED = ("<local-command", "<bash-", "<system-reminder>", "Caveat: ", "Operation stopped by hook")
_SLASH_COMMAND = ("<command-name>", "<command-message>")


class Transcript:
    """One session's records in order, and the lines that could not be read."""

    def __init__(self, file: Path) -> None:
        self.records: list[HookRecord] = []
        self.bad_lines: list[int] = []
        self.tokens: dict[str, int] = {}
        """The input (cached or not) and output tokens of each reply."""
        self._session = self._folder = self._turn = self._agent = ""
        self._calls: dict[str, tuple[str, TranscriptLine]] = {}
        self._time = self._latest = 0.0
        self._command: tuple[str, str, float] | None = None
        """A slash command with its turn and time. It is a prompt only if the agent answers it."""
        self._timer_prompts: set[str] = set()
        self._is_unattended = self._saw_changes = False
        self._subagents = sorted(file.with_suffix("").glob("subagents/*.jsonl"))
        self._read(file, self.bad_lines)
        for subagent in self._subagents:
            self._read(subagent, [])
        self.records.sort(key=lambda record: record.sort_key)

    def turns(self) -> Iterator[list[HookRecord]]:
        return turns_of(self.records)

    def _read(self, file: Path, bad_lines: list[int]) -> None:
        self._latest, self._command, self._is_unattended = 0.0, None, False
        with open(file, "rb") as lines:
            for number, line in enumerate(lines, 1):
                if not (line := line.removeprefix(b"\xef\xbb\xbf").strip()):
                    continue
                try:
                    row = _parsed(line)
                    if "timestamp" in row:
                        self._time = datetime.fromisoformat(row["timestamp"]).timestamp()
                    reader: Callable[[TranscriptLine], None] = (
                        self._codex if "payload" in row else self._claude
                    )
                    reader(row)
                except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
                    bad_lines.append(number)

    def _add(self, kind: str, fields: dict[str, object] | None, folder: str = "") -> None:
        if fields is not None and self._session and self._is_kept(kind, fields):
            self._latest = max(self._latest, self._time)
            own = {
                "kind": kind,
                "session": self._session,
                "folder": folder or self._folder,
                "time": self._time,
                "order": self._latest if self._latest > self._time else 0,
            }
            key = derived_id(self._session, str(self._time), str(len(self.records)))
            own |= {"id": key, "turn": self._turn, "agent": self._agent}
            self.records.append(msgspec.convert(own | fields, HookRecord))

    def _is_kept(self, kind: str, fields: dict[str, object]) -> bool:
        """As with hooks, a turn that no person began is kept only from its first edit on."""
        if kind == "prompt":
            self._is_unattended = fields.get("kind") == "unattended"
        elif self._is_unattended and fields.get("action") == "modified":
            self._add("prompt", {})
        return kind == "compact" or not self._is_unattended

    def _claude(self, row: TranscriptLine) -> None:
        if row.get("subtype") == "compact_boundary":
            self._add("compact", {})
        data = row.get("data") if row.get("type") == "progress" and not self._subagents else None
        if data and data.get("type") == "agent_progress" and "message" in data.get("message", {}):
            # What a subagent did, for a transcript that has come without the subagents' own files.
            self._claude(row | data["message"] | {"isSidechain": True, "agentId": data.get("agentId")})
        if row.get("type") not in ("user", "assistant"):
            return
        if self._command and row["type"] == "assistant":
            now, (command, self._turn, self._time), self._command = self._time, self._command, None
            self._add("prompt", prompt_fields(command))
            self._time = now
        self._session, self._folder = f"claude:{row['sessionId']}", row["cwd"]
        self._agent = (row.get("agentId") or "subagent") if row.get("isSidechain") else ""
        content = row["message"]["content"]
        if usage := row["message"].get("usage"):
            # Each block of a reply has a line of its own, with the reply's usage so far.
            self.tokens[row["message"].get("id", "")] = sum(usage.get(kind) or 0 for kind in _CLAUDE_TOKENS)
        blocks: list[TranscriptLine] = (
            [{"type": "text", "text": content}] if isinstance(content, str) else content
        )
        results = [block for block in blocks if block["type"] == "tool_result"]
        for block in blocks:
            if block["type"] == "tool_use":
                self._calls[block["id"]] = block["name"], block["input"]
                if block["name"] in TIMER_TOOLS:
                    self._timer_prompts.add(str(block["input"].get("prompt")).strip())
        for block in results:
            name, given = self._calls.pop(block["tool_use_id"], ("", {}))
            self._add(
                "tool", tool_fields(name, given, _text_of(block.get("content")), not block.get("is_error"))
            )
        text = _text_of(blocks)
        if not text or results or self._agent or row.get("isCompactSummary"):
            return
        if row["type"] == "user":
            self._claude_prompt(row, text)
        elif row.get("isApiErrorMessage"):
            self._add("stop", {"result": "failed"})
        elif row["message"].get("stop_reason") != "tool_use":
            self._add("stop", {"text": summary_of(text)})

    def _claude_prompt(self, row: TranscriptLine, text: str) -> None:
        turn = row.get("promptId") or row.get("uuid", "")
        if text.startswith("<system-reminder>"):
            text = text.rpartition("</system-reminder>")[2].lstrip() or text
        if row.get("wakeupSource") in TIMER_SOURCES or text.strip() in self._timer_prompts:
            self._turn, self._command = turn, None
            self._add("prompt", {"kind": "unattended"})
        elif row.get("isMeta"):
            return
        elif text.startswith(_SLASH_COMMAND):
            name, arguments = (_within(text, tag) for tag in ("command-name", "command-args"))
            self._command = f"/{name.lstrip('/')} {arguments}".strip(), turn, self._time
        elif text.startswith("[Request interrupted by user"):
            self._add("stop", {"result": "cancelled"})
        else:
            self._command = None
            if not text.startswith(_NOT_TYPED):
                self._turn = turn or row["uuid"]
                self._add("prompt", prompt_fields(text))

    def _codex(self, row: TranscriptLine) -> None:
        body = row["payload"]
        kind = body.get("type") if row["type"] in ("event_msg", "response_item") else row["type"]
        item = body.get("item", {}) if kind == "item_completed" else {}
        if kind == "session_meta" and not self._folder:
            # A subagent's thread, whose prompts no person wrote, has an object here.
            is_own = not isinstance(body.get("source"), dict)
            self._session, self._folder = f"codex:{body['id']}" * is_own, body["cwd"]
        elif kind in ("turn_context", "task_started"):
            self._folder, self._turn = body.get("cwd") or self._folder, body.get("turn_id") or self._turn
        elif kind == "user_message" or item.get("type") == "UserMessage":
            self._add("prompt", prompt_fields(body.get("message") or _text_of(item.get("content"))))
        elif kind == "function_call":
            self._calls[body["call_id"]] = body["name"], _parsed(body["arguments"].encode() or b"{}")
        elif kind == "custom_tool_call":
            self._calls[body["call_id"]] = body["name"], {"input": body["input"]}
            self._saw_changes = False
        elif kind == "patch_apply_end" or item.get("type") == "FileChange":
            self._codex_changes(item or body)
        elif kind == "compacted":
            self._add("compact", {})
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._codex_tool(*self._calls.pop(body["call_id"], ("", {})), _text_of(body["output"]))
        elif kind == "task_complete":
            result = "failed" if body.get("error") else "completed"
            self._add("stop", {"result": result, "text": summary_of(body.get("last_agent_message") or "")})
        elif kind == "agent_message" and not self._turn:
            self._add("stop", {"text": summary_of(body["message"])})
        elif kind == "token_count" and body.get("info"):
            self.tokens["all"] = body["info"]["total_token_usage"]["total_tokens"]
        elif kind == "turn_aborted":
            self._add("stop", {"result": "cancelled"})

    def _codex_changes(self, report: TranscriptLine) -> None:
        """Codex's own word on a patch, which also covers one that a script put together."""
        self._saw_changes = True
        is_direct = any(name == "apply_patch" for name, _ in self._calls.values())
        if not is_direct and report.get("success", report.get("status", "completed") == "completed"):
            changes = report.get("changes") or {}
            moved = filter(None, (change.get("move_path") for change in changes.values()))
            self._add("tool", {"action": "modified", "paths": [*changes, *moved]} if changes else None)

    def _codex_tool(self, name: str, given: TranscriptLine, output: str) -> None:
        status = _EXIT.search(output)
        ok = status[1] == "0" if status else None
        if name == "apply_patch":
            succeeded = ok or "Success" in output
            self._add("tool", tool_fields(name, {"command": given.get("input")}, output, succeeded))
        elif name == "exec":
            script = given.get("input") or ""
            has_failed = "Script failed" in output[:100] or "Script error" in output
            if (paths := code_mode.patched_files(script)) and not (self._saw_changes or has_failed):
                self._add("tool", {"action": "modified", "paths": paths})
            commands = code_mode.commands(script)
            for command in commands:
                # The output is the whole script's, so it tells of a command only if there was one.
                known = (output, ok) if len(commands) == 1 else ("", None)
                self._add("tool", tool_fields("Bash", {"command": command}, *known))
        elif name in ("exec_command", "shell", "shell_command"):
            command = given.get("cmd") or given["command"]
            if isinstance(command, list):
                command = command[-1] if command[1:2] in (["-lc"], ["-c"]) else " ".join(command)
            folder = str(Path(self._folder, given.get("workdir") or ""))
            self._add("tool", tool_fields("Bash", {"command": command}, output, ok), folder)


def turns_of(records: list[HookRecord]) -> Iterator[list[HookRecord]]:
    """Group one session's records into turns: a prompt, and all up to the next one."""
    turn: list[HookRecord] = []
    for record in records:
        if record.kind == "prompt" and not (turn and turn[0].task == record.task):
            if turn:
                yield turn
            turn = [record]
        elif turn and record.kind not in ("prompt", "compact"):
            turn.append(record)
    if turn:
        yield turn


def _parsed(line: bytes) -> Any:
    try:
        return orjson.loads(line)
    except ValueError:
        return loads(line.decode(errors="replace"))  # A client may cut a string within a character.


def _within(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _text_of(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block.get("type", "").endswith("text"))
    return content if isinstance(content, str) else ""
