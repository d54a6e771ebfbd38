"""Lists all that Lodemap offers to programs, so that a test can compare it with a release.

`python -m tests.interface NAME` pins the installed version in tests/released/NAME.txt, and stores the log
that the listing leaves, which holds every kind of event, in replay_fixtures/.
"""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import anyio
import click
from mcp import Client, StdioServerParameters

from lodemap.domain.catalog import EVENTS
from tests.commands import PROGRAM, lodemap_process
from tests.fixture_logs import FIXTURES, answers
from tests.hooks import Agent
from tests.reference import commands
from tests.repositories import GIT_ENVIRONMENT, Repository
from tests.residents import end_resident
from tests.servers import Server
from tests.shop import SHOP
from tests.signals import change

RELEASED = Path(__file__).parent / "released"
PLUG_IN_IMPORTS = {
    "lodemap.ingest.extractors": "Extraction Extractor Format Reader Source Unreadable extract language_of",
    "lodemap.ingest.extractors.parts": "Parts",
}
PROVIDER = 'print(\'{"concepts": [{"name": "logins", "files": ["src/shop/sessions.py"]}]}\')'
# Their keys are data: languages, tool names, ids.
MAPPINGS = ("languages", "roles", "types", "event", "sources", "acc", "saved")
LIMITS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "maxProperties")


def offered(scratch, home):
    """One line for each thing. A line that ends in `<= N` or `>= N` is a limit, which may only widen."""
    shop = Repository(scratch / "shop", SHOP)
    lines = {*flags(), *events(), *plug_in_imports(), *json_fields(shop, home)}
    lines.update(settings(shop, scratch / "other-home"), served(shop, scratch / "server"))
    return sorted(lines)


def flags():
    for name, command in commands():
        yield f"command {name}"
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for param in command.params:
            is_option = isinstance(param, click.Option)
            for flag in (
                param.opts + param.secondary_opts if is_option else [f"#{arguments.index(param) + 1}"]
            ):
                subject = f"flag {name} {flag}"
                yield subject + " takes no value" * (is_option and param.is_flag)
                yield from [f"{subject} is optional"] * (not param.required)
                yield from [f"{subject} repeats"] * (param.multiple or param.nargs == -1)
                yield from (f"{subject} takes {each}" for each in getattr(param.type, "choices", ()))
                if hasattr(param.type, "min"):
                    yield f"{subject} >= {param.type.min}"
                    yield f"{subject} <= {param.type.max or 10**6}"


def events():
    for name, kind in EVENTS.items():
        yield f"event {name}"
        yield from (f"event {name} {field}" for field in kind.__struct_fields__)


def plug_in_imports():
    for module, names in PLUG_IN_IMPORTS.items():
        for name in names.split():
            thing = getattr(import_module(module), name)
            yield f"import {module} {name}"
            members = vars(thing).items() if inspect.isclass(thing) else [("", thing)]
            for member, value in members:
                if not member.startswith("_"):
                    yield f"import {module} {name}.{member}"
                    for at, each in enumerate(inspect.signature(value).parameters if callable(value) else ()):
                        yield f"import {module} {name}.{member} #{at} {each}"


def settings(shop, home):
    home.mkdir()
    (home / "config.toml").write_text("[hooks]\nunknown = 1\n")
    environment = os.environ | {"LODEMAP_HOME": str(home), "LODEMAP_RESIDENT": "0"}
    said = subprocess.run(
        [*PROGRAM, "doctor"], cwd=shop.root, env=environment, capture_output=True, text=True
    )
    return [f"setting {name}" for name in re.search(r"The settings are (.*)\.", said.stdout)[1].split(", ")]


def served(shop, home):
    async def tools(client):
        return (await client.list_tools()).tools

    async def over_stdio():
        server = StdioServerParameters(command=PROGRAM[0], args=[*PROGRAM[1:], "mcp"], env=dict(os.environ))
        async with Client(server) as client:
            return await tools(client)

    with Server(home, shop.root) as server:
        document = server.client().get("/openapi.json").json()
        listed = {"http": server.talk(tools), "stdio": anyio.run(over_stdio)}
    for way, each in ((key, tool) for key, found in listed.items() for tool in found):
        yield from [f"tool {way} {each.name} is read-only"] * bool(each.annotations)
        yield from schema_lines(f"tool {way} {each.name} ", each.input_schema, {}, is_input=True)
    known = document["components"]["schemas"]
    for path, method, route in ((p, m, r) for p, each in document["paths"].items() for m, r in each.items()):
        name = f"route {method.upper()} {path}"
        yield f"{name} is {route['operationId']}. {route['description']}"
        for each in route["parameters"]:
            subject = f"{name} {each['in']} {each['name']}"
            yield from [f"{subject} is optional"] * (not each["required"])
            yield from schema_lines(subject, each["schema"], known, is_input=True)
        for part, body in (("body", route.get("requestBody")), ("answer", route["responses"]["200"])):
            if body:
                schema = body["content"]["application/json"]["schema"]
                yield from schema_lines(f"{name} {part} ", schema, known, is_input=part == "body")


def schema_lines(subject, schema, known, *, is_input, within=()):
    if (name := schema.get("$ref", "").rpartition("/")[2]) and name not in within:
        yield from schema_lines(subject, known[name], known, is_input=is_input, within=(*within, name))
    if schema.get("type") not in (None, "null", "object"):
        yield f"{subject} is {schema['type']}"
    yield from (f"{subject} takes {each}" for each in schema.get("enum", ()) if is_input)
    for limit in LIMITS if is_input else ():
        if limit in schema:
            yield f"{subject} {limit} {'<=' if 'max' in limit else '>='} {schema[limit]}"
    inner = [(subject, each) for each in schema.get("anyOf", ())]
    inner += [(f"{subject}[]", schema["items"])] if isinstance(schema.get("items"), dict) else []
    for key, each in schema.get("properties", {}).items():
        yield f"{subject}.{key}" + " is optional" * (is_input and key not in schema.get("required", ()))
        inner.append((f"{subject}.{key}", each))
    for place, each in inner:
        yield from schema_lines(place, each, known, is_input=is_input, within=within)


def json_fields(shop, home):
    """Runs every command that ends by itself, and leaves every kind of event in the log."""
    fields = set()

    def run(line, *more, folder=shop.root, status=0):
        words = line.split()
        outcome = lodemap_process(folder, *words, *more, "--json")
        assert outcome.status == status, (line, outcome.stdout, outcome.stderr)
        name = " ".join(words[: 2 if f"lodemap {' '.join(words[:2])}" in dict(commands()) else 1])
        fields.update(key_paths(f"json {name} ", outcome.json))
        return outcome.json

    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(
        f"[concepts]\ncommand = {json.dumps([sys.executable, '-c', PROVIDER])}\n"
    )
    run("init")
    shop.commit("Keep a session for two hours", "--- src/shop/sessions.py\nSESSION_SECONDS = 3600\n")
    shop.write("--- broken.py\ndef (\n")
    other = Repository(shop.root.parent / "books", "--- ledger.py\nTOTAL = 0\n")
    run("project add", other.root)
    signal = run("secrete to_cents --type DANGER --decay 30000", "Billing relies on this")["signals"][0]["id"]
    run(f"signal edit {signal}", "Billing relies on this rounding")
    run(f"signal confirm {signal}")
    run("signal export")
    (file := shop.root / ".lodemap-signals.jsonl").write_text(
        file.read_text().replace(signal, "0123456789ab")
    )
    run("signal import")
    run("cleanse 0123456789ab")
    agent = Agent(shop.root, real=True)
    agent.prompt("make sessions last longer")
    change(shop, "src/shop/sessions.py", "3600", "7200")
    agent.tool("Edit", "src/shop/sessions.py")
    agent.shell("pytest -q", "1 failed", ok=False)
    change(shop, "src/shop/sessions.py", "7200", "3600")
    agent.shell("pytest -q")
    agent.stop()
    agent.send("SessionStart", source="compact")
    agent.send("LodemapTrial")
    proposed = run("signal proposals")["signals"][0]["id"]
    run(f"signal reject {proposed}")
    run(f"signal accept {proposed}")
    task = run("task start", "会话 expire too early")["id"]
    run(f"task event {task} modified src/shop/sessions.py")
    run(f"task close {task} --summary Done")
    run(f"benchmark record expiry --with --task {task}")
    run("correction add create billing src/shop/money.py src/shop/refunds.py")
    run("correction remove", run("correction add alias billing 账单")["corrections"][0]["id"])
    run("correction add relate billing books:ledger")
    run("review accept", run("concept propose")["items"][0]["id"])
    for title in ("Kept", "Erased"):
        shop.write(f"--- notes/{title}.md\n# {title}\nWe round half a cent to even in `src/shop/money.py`.\n")
        run(f"document validate notes/{title}.md")
        run(f"document add notes/{title}.md")
    run("document delete Erased --force")
    run("token create ci")
    run("token revoke ci")
    change(shop, "src/shop/money.py", "100", "100.0")
    for line in (
        *(
            "scan",
            "status",
            "sniff",
            "history",
            "project list",
            "task list",
            f"task show {task}",
            "token list",
        ),
        *("context to_cents", "context to_cents --all-projects", "impact to_cents", "impact --diff"),
        *("query to_cents", "explore to_cents", "recall cent", "recall cent --all-projects", "concept list"),
        *("concept show billing", "review list", "correction list", "document list", "document show Kept"),
        *("audit src/shop/sessions.py", "log show", "log verify", "log backfill", "log backup", "doctor"),
        *("log export ../log.jsonl", "log import ../log.jsonl", "log gc --dry-run", "replay --verify"),
        *("embeddings status", "export obsidian", "benchmark compare", "benchmark mine", "resident status"),
        *("integration show", "integration install claude --dry-run", "integration uninstall all --dry-run"),
        *("uninstall --dry-run", "sync --disconnect", "signal vsix ../lodemap.vsix"),
    ):
        run(line)
    run("signal check", status=1)
    run("query --cypher", "MATCH (f:File) RETURN f.path")
    case = {"id": 1, "task": "round to cents", "expected_files": ["src/shop/money.py"]}
    (shop.root.parent / "cases.jsonl").write_text(json.dumps(case))
    run("benchmark evaluate ../cases.jsonl")
    run("forget --task", run("task start", "a private matter")["id"], "--yes")
    run("project remove books")
    run("resident stop")
    run("log recover")
    return fields


def key_paths(subject, value):
    if isinstance(value, list):
        for each in value:
            yield from key_paths(f"{subject}[]", each)
    elif isinstance(value, dict) and not subject.endswith(MAPPINGS):
        for key, each in value.items():
            yield f"{subject}.{key}"
            yield from key_paths(f"{subject}.{key}", each)


def lost(released, now):
    """What a release offered, and `now` does not."""
    limits = {}
    for line in now:
        if found := re.fullmatch(r"(.* [<>]=) (\S+)", line):
            limits.setdefault(found[1], []).append(float(found[2]))

    def is_kept(line):
        if not (found := re.fullmatch(r"(.* ([<>])=) (\S+)", line)):
            return line in now
        bounds, was = limits.get(found[1], ()), float(found[3])
        return not bounds or (max(bounds) >= was if found[2] == "<" else min(bounds) <= was)

    return [line for line in released if not is_kept(line)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        home, fixture = Path(folder, "home"), FIXTURES / f"every-event-{sys.argv[1]}"
        os.environ.update(
            GIT_ENVIRONMENT, HOME=folder + "/user", LODEMAP_HOME=str(home), LODEMAP_HOOK_SECONDS="30"
        )
        try:
            (RELEASED / f"{sys.argv[1]}.txt").write_text(
                "\n".join(offered(Path(folder), home)) + "\n", "utf-8"
            )
        finally:
            end_resident(home)
        fixture.mkdir()
        expected = answers(home)
        shutil.copy(home / "log.db", fixture)
        (fixture / "answers.json").write_text(
            json.dumps(expected, indent=1, ensure_ascii=False) + "\n", "utf-8"
        )
