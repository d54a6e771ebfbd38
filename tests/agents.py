"""Runs the real coding agents in a scratch home, against a scripted model on loopback."""

import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CLIENTS = Path(os.environ.get("LODEMAP_TEST_CLIENTS") or Path(__file__).parent.parent / ".ci/clients")
NODE = Path(__file__).parent.parent / ".ci/harness/.node/bin"
"""Qwen Code needs a newer Node.js than some machines have."""
CODEX_SETTINGS = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
plugins = false
daemon_auto_start = false
daemon_updates = false
api_key_model_discovery = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""


def client_program(name):
    return shutil.which(name, path=CLIENTS / "node_modules/.bin")


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request that offers tools with the next step: a (tool, input) pair, or closing words."""

    def __init__(self, *steps):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps, self.requests = list(steps), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step = "Done."
        if request.get("tools") and "count_tokens" not in self.path:
            self.server.requests.append(request)
            step = self.server.steps.pop(0) if self.server.steps else step
        stream = next((each for part, each in _PROTOCOLS.items() if part in self.path), _messages)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(step, len(self.server.requests)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if stream is _chat:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def _messages(step, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    if isinstance(step, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}, "tool_use"
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step, number):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step[1], str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": step[0], "input": step[1]}
    else:
        namespace, _, name = step[0].rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{number}", "name": name}
        item |= {"arguments": json.dumps(step[1])} | ({"namespace": namespace} if namespace else {})
    response = {"id": f"response_{number}"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def _chat(step, number):
    delta, reason = {"content": step}, "stop"
    if not isinstance(step, str):
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": None}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


def _gemini(step, number):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_PROTOCOLS = {"/responses": _responses, "/chat/completions": _chat, "GenerateContent": _gemini}


def _environment(user, **more):
    """Nothing of the developer's own accounts or settings."""
    kept = {k: v for k, v in os.environ.items() if k == "PATH" or k.startswith(("LODEMAP_", "GIT_"))}
    return kept | {"HOME": str(user), "PATH": f"{NODE}{os.pathsep}{kept['PATH']}"} | more


def _run(command, folder, environment):
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def claude_plugin(user, *words):
    environment = _environment(user, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1", DISABLE_AUTOUPDATER="1")
    return _run([client_program("claude"), "plugin", *words], user, environment)


def run_claude(user, folder, model, prompt, *options, allowed="Read,Edit,Bash,Agent,mcp__lodemap"):
    environment = _environment(
        user,
        ANTHROPIC_BASE_URL=model.url,
        ANTHROPIC_API_KEY="dummy",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        DISABLE_AUTOUPDATER="1",
        DISABLE_TELEMETRY="1",
        DISABLE_ERROR_REPORTING="1",
    )
    options += ("--permission-mode", "default", "--allowedTools", allowed)
    return _run([client_program("claude"), "-p", prompt, *options], folder, environment)


def configure_codex(user, model):
    (user / ".codex").mkdir(parents=True, exist_ok=True)
    (user / ".codex/config.toml").write_text(CODEX_SETTINGS.format(url=model.url))


def trust_codex_hooks(user, folder):
    """What a user does under `/hooks`: list them, and store the hash of each as trusted."""
    with subprocess.Popen(
        [client_program("codex"), "app-server"],
        cwd=folder,
        env=_environment(user, SCRIPTED_KEY="dummy"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:

        def call(method, **params):
            server.stdin.write(json.dumps({"id": method, "method": method, "params": params}) + "\n")
            server.stdin.flush()
            return next(r for r in map(json.loads, server.stdout) if r.get("id") == method)["result"]

        call("initialize", clientInfo={"name": "test", "version": "1"})
        [listed] = call("hooks/list", cwds=[str(folder)])["data"]
        trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
        call(
            "config/batchWrite", edits=[{"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"}]
        )
    return listed


def run_codex(user, folder, prompt, sandbox="workspace-write"):
    command = [client_program("codex"), "exec", "--sandbox", sandbox, prompt]
    return _run(command, folder, _environment(user, SCRIPTED_KEY="dummy"))


def _set(file, **settings):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))


def run_gemini(user, folder, model, prompt, allowed):
    _set(
        user / ".gemini/settings.json",
        security={"auth": {"selectedType": "gemini-api-key"}},
        privacy={"usageStatisticsEnabled": False},
        general={"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    )
    environment = _environment(
        user,
        GOOGLE_GEMINI_BASE_URL=model.url,
        GEMINI_API_KEY="dummy",
        GEMINI_CLI_TRUST_WORKSPACE="true",
        GEMINI_CLI_NO_RELAUNCH="true",
    )
    return _run(
        [client_program("gemini"), "-m", "gemini-2.5-pro", "-p", prompt, "--allowed-tools", allowed],
        folder,
        environment,
    )


def run_qwen(user, folder, model, prompt, allowed):
    _set(
        user / ".qwen/settings.json",
        security={"auth": {"selectedType": "openai"}},
        privacy={"usageStatisticsEnabled": False},
        general={"enableAutoUpdate": False},
        memory={"enableManagedAutoMemory": False},
    )
    environment = _environment(
        user, OPENAI_BASE_URL=f"{model.url}/v1", OPENAI_API_KEY="dummy", OPENAI_MODEL="scripted"
    )
    return _run(
        [client_program("qwen"), "-p", prompt, "--approval-mode", "default", "--allowed-tools", allowed],
        folder,
        environment,
    )


def run_opencode(user, folder, model, prompt):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1", "apiKey": "dummy"},
        "models": {"scripted": {}},
    }
    settings = {"provider": {"scripted": provider}, "model": "scripted/scripted", "share": "disabled"}
    offline = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    environment = _environment(
        user,
        OPENCODE_CONFIG_CONTENT=json.dumps(settings),
        # It installs its plug-in library beside any plug-in, though ours needs none.
        npm_config_offline="true",
        **{f"OPENCODE_DISABLE_{each}": "true" for each in offline},
    )
    return _run([client_program("opencode"), "run", *prompt.split()], folder, environment)


def run_copilot(user, folder, model, prompt, allowed):
    environment = _environment(
        user,
        COPILOT_OFFLINE="true",
        COPILOT_AUTO_UPDATE="false",
        COPILOT_PROVIDER_BASE_URL=f"{model.url}/v1",
        COPILOT_MODEL="scripted",
    )
    return _run([client_program("copilot"), "-p", prompt, f"--allow-tool={allowed}"], folder, environment)
