import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import ok

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
EXAMPLES = os.environ.get("LODEMAP_FUZZ_EXAMPLES", "6")


@pytest.mark.parametrize("project", ["shop", "bare"])
def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_document(served, tmp_path, project):
    client = served.client(project=project)
    ok(served.client().post("/projects", json={"name": "bare", "id": "0" * 16}))
    signal = ok(client.post("/signals", json={"target": "README.md", "message": "Fuzzed", "type": "TODO"}))
    known = {
        "project": project,
        "signal": signal["signals"][0]["id"],
        "task": ok(client.post("/tasks", json={"text": "be fuzzed"}))["id"],
    }
    # Real ids and no moment, or nearly every request would end at the door.
    (tmp_path / "hooks.py").write_text(f"""
import schemathesis

@schemathesis.hook
def before_call(context, case, kwargs):
    for name in {known!r}.keys() & (case.path_parameters or {{}}).keys():
        case.path_parameters[name] = {known!r}[name]
    if isinstance(case.query, dict) and len(repr(case.query)) % 5:
        case.query.pop("checkout", None)
        case.query.pop("as_of", None)
""")
    options = ["--checks", CHECKS, "--phases", "fuzzing", "--max-examples", EXAMPLES, "--seed", "1"]
    options += ["--generation-database", "none", "--suppress-health-check", "all", "--no-shrink"]
    options += ["--exclude-operation-id", "install_embeddings"]  # It would download the model.
    options += ["--header", f"Authorization: Bearer {served.token}"]
    done = subprocess.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{served.url}/api/v1/openapi.json",
            *options,
        ],
        cwd=tmp_path,
        env=os.environ | {"SCHEMATHESIS_HOOKS": "hooks", "NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr + served.errors()
    assert ok(served.client().get("/log/verify"))["ok"]
