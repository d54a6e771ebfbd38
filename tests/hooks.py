"""Plays a coding agent's side of the hooks, in this process for speed or to a real one."""

import io
import json
import subprocess
from contextlib import redirect_stdout
from unittest.mock import patch

from lodemap.cli.hooks.hook import Hook
from lodemap.cli.hooks.main import run
from tests.commands import PROGRAM


def hook_process(client, data, *, folder=None, **options):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return subprocess.run([*PROGRAM, "hook", client], input=data, cwd=folder, capture_output=True, **options)


class Agent:
    """One session. Each call returns the context that the hook gave, or ""."""

    def __init__(self, folder, session="one", client="claude", *, real=False):
        self.folder, self.session, self.client, self.real = folder, session, client, real

    def event(self, name, **fields):
        given = {"hook_event_name": name, "session_id": self.session, "cwd": str(self.folder)}
        if self.client == "cursor":
            given = {"hook_event_name": name, "conversation_id": self.session, "cursor_version": "3.20"}
            given["workspace_roots"] = [str(self.folder)]
        return given | fields

    def send(self, name, **fields):
        data = json.dumps(self.event(name, **fields)).encode()
        if self.real:
            done = hook_process(self.client, data)
            assert (done.returncode, done.stderr) == (0, b"")
            out = done.stdout
        else:
            with (
                patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))),
                redirect_stdout(io.StringIO()) as said,
            ):
                run(Hook(self.client))
            out = said.getvalue()
        self.reply = json.loads(out or "{}")
        specific = self.reply.get("hookSpecificOutput", {})
        return self.reply.get("additional_context") or specific.get("additionalContext", "")

    def prompt(self, text, **fields):
        return self.send("UserPromptSubmit", prompt=text, **fields)

    def tool(self, name, path, **fields):
        given = {"file_path": str(self.folder / path)}
        return self.send("PostToolUse", tool_name=name, tool_input=given, **fields)

    def shell(self, command, output="", *, ok=True):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if ok:
            return self.send("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})
        return self.send("PostToolUseFailure", **call, error=f"Exit code 1\n{output}")

    def stop(self, message="Done."):
        return self.send("Stop", last_assistant_message=message)

    def do(self, prompt, *modified):
        given = self.prompt(prompt)
        for path in modified:
            self.tool("Edit", path)
        self.stop()
        return given
