"""Starts a real `lodemap serve` on a free loopback port, with a home and a resident of its own."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import anyio
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.commands import PROGRAM, Outcome
from tests.residents import end_resident


class Server:
    """Use it in a `with`. `token` is the one that it printed, which a server on a database has not."""

    def __init__(self, home, folder, *options, database="", resident=True):
        self.home, self.folder, self._options = Path(home), folder, options
        self.environment = os.environ | {
            "LODEMAP_HOME": str(home),
            "LODEMAP_DATABASE_URL": database,
            "LODEMAP_RESIDENT": str(int(resident)),
            "LODEMAP_IDLE_SECONDS": "300",
        }
        self._clients = []

    def __enter__(self):
        self._errors = tempfile.TemporaryFile("w+")
        self.process = subprocess.Popen(
            [*PROGRAM, "serve", "--port", "0", "--json", *self._options],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
        )
        printed = ""
        while not printed.endswith("}\n"):
            if not (line := self.process.stdout.readline()):
                end_resident(self.home)
                raise AssertionError(self.errors())
            printed += line
        self.url, self.token, self.address = json.loads(printed).values()
        return self

    def __exit__(self, *_):
        self.kill()
        for each in (*self._clients, self.process.stdout, self._errors):
            each.close()

    def kill(self):
        self.process.kill()
        self.process.wait()
        end_resident(self.home)

    def errors(self):
        self._errors.seek(0)
        return self._errors.read()

    def lodemap(self, *arguments, folder=None):
        """Run a command in this server's home."""
        done = subprocess.run(
            [*PROGRAM, *arguments],
            cwd=folder or self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    def new_token(self, actor, *options):
        return self.lodemap("token", "create", actor, *options, "--json").json["secret"]

    def client(self, token=None, project=None):
        """For paths below /api/v1, or below one project. The token "" sends none."""
        below = f"/projects/{project}" if project else ""
        self._clients.append(httpx2.Client(base_url=f"{self.url}/api/v1{below}", **self._settings(token)))
        return self._clients[-1]

    def talk(self, conversation, token=None, query="", **options):
        """Run `conversation(client)` with the official MCP client."""

        async def run():
            async with (
                httpx2.AsyncClient(**self._settings(token)) as http,
                Client(
                    streamable_http_client(f"{self.url}/mcp{query}", http_client=http), **options
                ) as client,
            ):
                return await conversation(client)

        return anyio.run(run)

    def _settings(self, token):
        token = self.token if token is None else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return {"headers": headers, "timeout": 120, "trust_env": False}


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def patiently(send, *arguments, **options):
    """Send again for as long as the server says to slow down."""
    while (response := send(*arguments, **options)).status_code == 429:
        time.sleep(0.1)
    return response
