"""A scripted OpenAI-compatible endpoint on loopback."""

import json
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()


def says(text):
    return {"content": text}


def calls(*made):
    """Each is (name, arguments); arguments that are a string go as they are."""
    return {
        "content": None,
        "tool_calls": [
            {
                "id": uuid.uuid4().hex,
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for name, given in made
        ],
    }


class ScriptedEndpoint(ThreadingHTTPServer):
    """Gives each step in turn, and the last for ever. A step is a message, a status, raw bytes or HANG.

    It may also be a status with its bytes.
    """

    def __init__(self, *steps):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps, self.requests, self.keys = list(steps), [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.over = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.over.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request.get("stream") and not request.get("tools"):
            step = says("A title")  # A harness names its session on the side.
        else:
            server.keys.append(self.headers["Authorization"])
            server.requests.append(request)
            step = server.steps.pop(0) if len(server.steps) > 1 else server.steps[0]
        if step is HANG:
            server.over.wait(60)
            return
        status, body = 200, step
        if isinstance(step, int):
            status, body = step, json.dumps({"error": f"refused {server.keys[-1]}"}).encode()
        elif isinstance(step, tuple):
            status, body = step
        elif request.get("stream"):
            body = _streamed(step)
        elif isinstance(step, dict):
            usage = {"prompt_tokens": 100, "completion_tokens": 10}
            body = json.dumps(
                {"choices": [{"message": {"role": "assistant", **step}}], "usage": usage}
            ).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _streamed(message):
    made = [call | {"index": index} for index, call in enumerate(message.get("tool_calls", []))]
    deltas = [message | {"tool_calls": made}, {}]
    endings = [None, "tool_calls" if made else "stop"]
    chunks = [
        json.dumps({"choices": [{"index": 0, "delta": d, "finish_reason": e}]})
        for d, e in zip(deltas, endings, strict=True)
    ]
    return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"]).encode()
