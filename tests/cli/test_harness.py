"""The plug-in in the real DeepSeek Harness, against a scripted model. `.ci/harness/install` installs it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import lodemap, lodemap_process
from tests.endpoints import ScriptedEndpoint, calls, says
from tests.servers import Server, ok
from tests.shop import SHOP

HARNESS = Path(__file__).parents[2] / ".ci/harness"
PROMPT = "sessions expire too early"
real = pytest.mark.skipif(not (HARNESS / "node_modules").exists(), reason="run `.ci/harness/install`")


@pytest.fixture
def patches(monkeypatch):
    monkeypatch.delenv("DSH_HOME", raising=False)
    (Path.home() / ".dsh").mkdir(parents=True)
    return Path.home() / ".dsh/cordis.patch.yml"


@pytest.fixture
def shop(repository, resident, patches, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "20")
    shop = repository(SHOP + "--- runtests.sh\necho 1 failed; exit 1\n")
    lodemap_process(shop.root, "init")
    assert lodemap_process(shop.root, "integration", "install", "dsh").status == 0
    configure(patches, hookTimeoutMs=30_000)
    return shop


def configure(patches, **settings):
    def merged(found):
        return f"config: {json.dumps(json.loads(found[1]) | settings)}"

    patches.write_text(re.sub(r"config: (\{.*\})", merged, patches.read_text()))


def run_harness(folder, *steps):
    """The requests that offered tools."""
    model = ScriptedEndpoint(*steps)
    environment = {
        name: value for name, value in os.environ.items() if name.startswith(("LODEMAP_", "GIT_"))
    } | {
        "PATH": f"{HARNESS / '.node/bin'}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(Path.home()),
        "DEEPSEEK_BASE_URL": model.url,
        "DEEPSEEK_API_KEY": "dummy",
        "DSH_TELEMETRY_DISABLED": "1",
        "DSH_PERMISSION_MODE": "danger-full-access",
    }
    command = [HARNESS / "node_modules/.bin/dsh", "--profile", "headless", PROMPT]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=150,
        )
    finally:
        model.close()
    assert done.returncode == 0, done.stdout + done.stderr
    return model.requests


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


@real
def test_the_harness_gets_context_and_tools_and_its_task_is_remembered(shop, home):
    file = "src/shop/sessions.py"

    requests = run_harness(
        shop.root,
        calls(
            ("lodemap_context", {"task": "--refund an order; $(touch x)"}),
            ("lodemap_impact", {"target": "to_cents"}),
            ("lodemap_history", {"query": "README.md"}),
            ("lodemap_scan", {}),
            ("repo_explore", {"question": "Where is to_cents defined?"}),
        ),
        calls(("read", {"file_path": file})) | {"reasoning_content": "a private thought"},
        calls(("edit", {"file_path": file, "old_string": "3600", "new_string": "7200"})),
        calls(("bash", {"command": "sh runtests.sh", "description": "Run the tests"})),
        says("Two hours now.") | {"reasoning_content": "a private thought"},
    )

    assert "lines: 6-7 has_expired" in json.dumps(requests[0])
    expected = [
        "src/shop/refunds.py",
        "src/shop/orders.py",
        "Start shop",
        "no changes",
        "src/shop/money.py:1-2",
    ]
    assert [e for e, result in zip(expected, results(requests[1]), strict=True) if e in result] == expected
    task = lodemap_process(shop.root, "history", "has_expired", "--json").json["tasks"][0]
    assert [task[field] for field in ("title", "status", "actor", "files", "tests", "summary")] == [
        PROMPT, "completed", "dsh", [file], "failed", "Two hours now."
    ]  # fmt: skip
    assert "private thought" not in lodemap_process(shop.root, "task", "show", task["id"], "--json").stdout
    assert shop.git("status", "--porcelain") == f"M {file}"


@real
def test_the_gate_holds_a_command_and_passes_a_warning_on(shop, home):
    lodemap_process(shop.root, "secrete", "README.md", "Printed on the box", "--type", "DANGER")
    write = calls(("bash", {"command": "echo more >> README.md", "description": "Add a line"}))

    held = run_harness(shop.root, write, says("Done."))
    assert "held this write" in results(held[1])[0] and shop.git("status", "--porcelain") == ""

    (home / "config.toml").write_text('[signals]\ngate = "warn"\n')
    warned = run_harness(shop.root, write, says("Done."))
    assert "this write changes code that is marked DANGER" in json.dumps(warned[1])


@real
def test_a_slow_or_wordy_lodemap_costs_the_harness_nothing_and_other_plugins_can_call_it(
    shop, patches, tmp_path
):
    stand_in = "import sys, time; print('x' * 900) if sys.argv[1] == 'scan' else time.sleep(60)"
    configure(
        patches,
        command=[sys.executable, "-c", stand_in],
        hookTimeoutMs=200,
        timeoutMs=4000,
        maxOutputBytes=50,
    )
    (tmp_path / "other.mjs").write_text(
        "import { writeFileSync } from 'node:fs'\nexport const inject = ['lodemap']\n"
        "export async function apply(ctx) {\n"
        "  const answer = await ctx.lodemap.run(['status'], { signal: AbortSignal.timeout(100) })\n"
        "  writeFileSync('other.json', JSON.stringify(answer))\n}\n"
    )
    with patches.open("a") as file:
        file.write(f"- insert:\n    - id: other\n      name: {tmp_path / 'other.mjs'}\n")

    requests = run_harness(
        shop.root, calls(("lodemap_scan", {}), ("lodemap_context", {"task": "x"})), says("Done.")
    )

    wordy, slow = results(requests[1])
    assert f"\n{'x' * 50}\n(cut short)" in wordy
    assert slow == "Lodemap has no answer (it took over 4000 ms). Go on without it."
    assert json.loads((shop.root / "other.json").read_text())["error"] == "it was cancelled"


@pytest.mark.parametrize("theirs", ["# mine\n[]\n", "- id: tools # mine\n  disabled: !!js process.env.OFF\n"])
def test_install_keeps_the_users_patches_and_uninstall_restores_them(patches, tmp_path, theirs):
    patches.write_text(theirs)

    lodemap(tmp_path, "integration", "install", "all")
    once = patches.read_text()
    lodemap(tmp_path, "integration", "install", "dsh")
    assert patches.read_text() == once
    assert "# mine" in once and "id: lodemap" in once

    lodemap(tmp_path, "integration", "uninstall", "dsh")
    assert (patches.read_text(), os.listdir(patches.parent)) == (theirs, [patches.name])


@pytest.mark.parametrize("theirs", ["- id: [", "id: tools\n", "[{id: tools}]\n"])
def test_patches_that_cannot_be_added_to_are_refused_untouched(patches, tmp_path, theirs):
    patches.write_text(theirs)

    outcome = lodemap(tmp_path, "integration", "install", "dsh")

    assert (outcome.status, patches.read_text(), os.listdir(patches.parent)) == (1, theirs, [patches.name])
    assert "cordis.patch.yml" in outcome.stderr


@real
def test_the_harness_can_use_a_server(shop, repository, tmp_path, monkeypatch):
    served = repository(SHOP, "served")
    with Server(tmp_path / "server", served.root) as server:
        api = server.client(project="served")
        ok(api.post("/scan"))
        monkeypatch.setenv("LODEMAP_URL", server.url)
        monkeypatch.setenv("LODEMAP_PROJECT", "served")
        monkeypatch.setenv("LODEMAP_TOKEN", server.new_token("sandbox", "--grant=served=writer"))

        ok(
            api.post(
                "/signals", json={"target": "to_cents", "message": "Known to the server", "type": "DANGER"}
            )
        )
        reading = calls(("read", {"file_path": "README.md"}), ("lodemap_impact", {"target": "to_cents"}))

        requests = run_harness(shop.root, reading, says("Done."))

        events = ok(api.get("/events", params={"type": "task"}))["events"]
    assert "Where this request probably starts" in str(requests[0]["messages"])
    impact = results(requests[1])[1]
    assert "Known to the server" in impact and impact.count("lodemap>") == 1
    assert [(each["actor"], each["did"], each["paths"]) for each in events] == [
        ("sandbox", "started a task", []),
        ("sandbox", "read", ["README.md"]),
        ("sandbox", "closed the task as completed", []),
    ]
