import json
import signal
import subprocess
import sys

import pytest

from lodemap.ingest.log import EventLog
from tests.commands import PROGRAM, lodemap
from tests.endpoints import HANG, ScriptedEndpoint, calls, says
from tests.residents import until
from tests.shop import SHOP

KEY = "a-key-that-must-stay-private"
DEFINITION = ("src/shop/money.py", 1, 2)
WHERE = "Where is to_cents defined?"


@pytest.fixture
def shop(repository):
    return repository(SHOP)


@pytest.fixture
def model(monkeypatch):
    started = []

    def start(*steps):
        started.append(ScriptedEndpoint(*steps))
        monkeypatch.setenv("OPENAI_EXPLORER_BASE_URL", started[-1].url)
        monkeypatch.setenv("OPENAI_EXPLORER_MODEL", "scripted")
        monkeypatch.setenv("OPENAI_EXPLORER_API_KEY", KEY)
        return started[-1]

    yield start
    for endpoint in started:
        endpoint.close()


def configure(home, text):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f"[explore]\n{text}\n")


def explore(project, question, *flags):
    return lodemap(project.root, "explore", question, "--json", *flags).json


def places(answer, part=None):
    return [(c["path"], c["start"], c["end"]) for c in answer["citations"] if part in (None, c["part"])]


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def test_the_map_answers_each_part(shop):
    answer = explore(shop, "Where is total_price defined, who calls it, and where is it tested?")

    assert places(answer, 1) == [("src/shop/orders.py", 8, 9)]
    assert places(answer, 2)[0] == ("src/shop/refunds.py", 4, 6)
    assert places(answer, 3) == [("tests/test_orders.py", 4, 5)]
    assert (answer["source"], answer["usage"]["model_calls"]) == ("map", 0)


def test_a_chain_of_calls_is_traced(shop):
    answer = explore(shop, "find to_cents and trace how issue_refund calls it")

    assert [c["note"] for c in answer["citations"][1:]] == [
        "issue_refund calls Order.total_price",
        "Order.total_price calls to_cents",
    ]


def test_a_nameless_test_is_cited_as_its_block(repository):
    project = repository("""
        --- src/cart.ts
        export function addItem(cart) { return cart }
        --- tests/cart.spec.ts
        import { addItem } from '../src/cart'
        describe('addItem', () => {
          it('adds', () => {
            expect(addItem([])).toEqual([])
          })
        })
    """)

    assert places(explore(project, "Where is addItem tested?")) == [("tests/cart.spec.ts", 3, 5)]


def test_a_part_that_has_no_answer_says_so(shop):
    printed = lodemap(
        shop.root, "explore", "Where is RefundLedger defined? Who calls has_expired? Find to_cents"
    ).stdout

    assert "definition of RefundLedger: not found\ncallers of has_expired: not found\n" in printed
    assert "src/shop/money.py:1-2" in printed


def test_settings_and_descriptions_are_found(shop):
    assert places(explore(shop, "Where is SESSION_SECONDS configured?"))[0] == ("src/shop/sessions.py", 3, 3)
    assert places(explore(shop, "How do we know that a session has expired?"))[0] == (
        "src/shop/sessions.py",
        6,
        7,
    )


def test_the_model_starts_from_candidates_and_its_citations_are_checked(shop, model, home):
    configure(home, 'extra = { thinking = { type = "disabled" } }\nread_lines = 2\ngrep_hits = 1\npaths = 1')
    endpoint = model(
        calls(
            ("READ", {"path": "src/shop/orders.py", "start": "8"}),
            ("grep", {"pattern": "to_cents("}),
            ("GLOB", {"pattern": "tests/*.{py,js}"}),
            ("CALLERS", {"name": "to_cents"}),
        ),
        says(
            f"<final_answer>\n- `{shop.root}/src/shop/orders.py:9-9` (sums with to_cents)\n"
            "src/shop/ledger.py:1-9\n"
            "src/shop/money.py:40-50 past the end\n"
            "src/shop/money.py:1-2 defines convert_currency\n</final_answer>"
        ),
    )

    answer = explore(shop, WHERE)

    first, second = endpoint.requests
    assert "src/shop/money.py:1-2" in first["messages"][1]["content"]
    assert (first["thinking"], first["max_tokens"], endpoint.keys[0]) == (
        {"type": "disabled"},
        1000,
        f"Bearer {KEY}",
    )
    assert [result.split("\n")[0] for result in results(second)] == [
        "8:     def total_price(self):",
        "src/shop/money.py:1: def to_cents(amount):",
        "tests/test_orders.py",
        "src/shop/orders.py:8-9  Order.total_price calls to_cents",
    ]
    assert [result.count("\n") for result in results(second)[:3]] == [2, 1, 1]
    assert (places(answer), answer["citations"][0]["note"]) == (
        [("src/shop/orders.py", 8, 9)],
        "sums with to_cents",
    )
    assert answer["usage"] == {
        "prompt_tokens": 200,
        "completion_tokens": 20,
        "model_calls": 2,
        "tool_calls": 4,
    }


def test_the_map_fills_a_part_that_the_model_passes_over(shop, model):
    model(says("[2] tests/test_refunds.py:5 the test"))

    answer = explore(shop, f"{WHERE} Where is issue_refund tested?")

    assert (places(answer, 1), places(answer, 2)) == ([DEFINITION], [("tests/test_refunds.py", 4, 6)])
    assert answer["citations"][0]["note"].endswith("(from the map)")


def test_tools_see_nothing_outside_ignored_or_secret(shop, model, tmp_path):
    (tmp_path / "outside.txt").write_text("hidden")
    (shop.root / "link.txt").symlink_to(tmp_path / "outside.txt")
    shop.write("--- .env\nhidden\n--- .gitignore\nlocal.txt\n--- local.txt\nhidden\n")
    shop.write('--- src/conf.py\npassword = "hidden-in-a-file-1"\n')
    paths = ["../outside.txt", str(tmp_path / "outside.txt"), "link.txt", ".env", "local.txt", "src/conf.py"]
    endpoint = model(
        calls(
            *[("READ", {"path": path}) for path in paths],
            ("GREP", {"pattern": "hid+en"}),
            ("GLOB", {"pattern": "../*"}),
        ),
        says("../outside.txt:1\n.env:1"),
    )

    answer = explore(shop, WHERE)

    assert len(results(endpoint.requests[1])) == 8
    assert "hidden" not in "".join(results(endpoint.requests[1]))
    assert places(answer) == [DEFINITION]


def test_the_last_turn_forces_an_answer(shop, model, home):
    configure(home, "turns = 3")
    look = calls(("GLOB", {"pattern": "*.py"}))
    endpoint = model(look, look, says("src/shop/money.py:2"))

    answer = explore(shop, WHERE)

    assert [request["tool_choice"] for request in endpoint.requests] == ["auto", "auto", "none"]
    assert (answer["source"], places(answer)) == ("model", [DEFINITION])


def test_a_busy_endpoint_is_tried_again_and_one_blunder_is_forgiven(shop, model):
    endpoint = model(429, 503, calls(("READ", "{oops")), says("src/shop/money.py:1-2"))

    assert explore(shop, WHERE)["source"] == "model"
    assert "malformed" in results(endpoint.requests[-1])[0]


@pytest.mark.parametrize(
    ("step", "reason", "requests"),
    [
        (HANG, "did not answer in 1 s", 1),
        (429, "answered 429", 2),
        (500, "answered 500", 2),
        (401, "check the key", 1),
        (b"<html>", "not a chat completion", 1),
        (says(None), "reply was empty", 1),
        (says("nowhere.py:1-5"), "cited nothing", 1),
        (calls(("READ", "{oops"), ("WRITE", {})), "tool calls were malformed", 2),
        (calls(("GLOB", {"pattern": "*"})), "went on calling tools", 6),
    ],
)
def test_a_fault_ends_in_the_maps_answer_labelled_as_such(shop, model, home, step, reason, requests):
    configure(home, f"retries = 1\ncall_seconds = {1 if step is HANG else 30}")
    endpoint = model(step)

    outcome = lodemap(shop.root, "explore", WHERE)

    assert (outcome.status, len(endpoint.requests)) == (0, requests)
    assert reason in outcome.stdout
    assert "the map's own answer.\nsrc/shop/money.py:1-2" in outcome.stdout
    assert KEY not in outcome.stdout + outcome.stderr
    assert not [file for file in home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


@pytest.mark.parametrize("in_resident", ["0", "1"])
def test_ctrl_c_ends_in_the_maps_answer(shop, model, resident, monkeypatch, in_resident):
    monkeypatch.setenv("LODEMAP_RESIDENT", in_resident)
    endpoint = model(HANG)
    with subprocess.Popen(
        [*PROGRAM, "explore", WHERE, "--json"],
        cwd=shop.root,
        stdout=subprocess.PIPE,
    ) as process:
        until(lambda: endpoint.requests)
        process.send_signal(signal.SIGINT)
        answer = json.loads(process.communicate()[0])

    assert (places(answer), answer["source"]) == ([DEFINITION], "map")
    assert "cancelled" in answer["fallback"]


def test_an_external_explorer_gets_the_question_as_one_argument(shop, home):
    program = (
        "import os, sys; print(f'<final_answer>\\n{os.getcwd()}/src/shop/orders.py:12-13 {sys.argv[1]}')"
    )
    configure(home, f"command = {json.dumps([sys.executable, '-c', program, '{question}'])}")

    answer = explore(shop, "cancel $(touch x) {scratch}")

    assert (answer["source"], places(answer)) == ("command", [("src/shop/orders.py", 11, 14)])
    assert answer["citations"][0]["note"] == "cancel $(touch x) {scratch}"
    assert explore(shop, WHERE, "--provider", "map")["source"] == "map"


@pytest.mark.parametrize(
    ("command", "reason"),
    [(["absent-explorer"], "cannot be run"), (["false"], "status 1"), (["sleep", "60"], "finish in 1 s")],
)
def test_a_failing_external_explorer_ends_in_the_maps_answer(shop, home, command, reason):
    configure(home, f"command = {json.dumps(command)}\nseconds = 1")

    answer = explore(shop, WHERE)

    assert places(answer) == [DEFINITION]
    assert reason in answer["fallback"]


def test_an_exploration_is_recorded_and_informs_a_later_task(shop, model, home):
    def ranked():
        return lodemap(
            shop.root, "context", "refund of an order is a penny short", "--json", "--limit", 9
        ).json["files"]

    before = {file["path"]: file["score"] for file in ranked()}
    model(says("src/shop/money.py:1-2 rounds"))
    explore(shop, "Why is the refund of an order a penny short?")

    [money] = [file for file in ranked() if file["path"] == "src/shop/money.py"]
    with EventLog.open(home / "log.db") as log:
        [event] = [recorded.event for recorded in log.read(names=["exploration.finished"])]
    assert (event.cited, event.prompt_tokens, event.model) == ((DEFINITION,), 100, "scripted")
    assert money["why"][0] == "cited by an earlier exploration"
    assert money["score"] > before.get("src/shop/money.py", 0)


def test_rerank_spends_one_call_and_keeps_the_maps_order_if_it_fails(shop, model):
    def ranked(*flags):
        outcome = lodemap(shop.root, "context", "refund an order", "--json", "--limit", 4, *flags)
        return [file["path"] for file in outcome.json["files"]], outcome.stderr

    assert lodemap(shop.root, "context", "refund", "--rerank").status == 2
    (a, b, c, d), _ = ranked()
    endpoint = model(says("I would say [3, 99, 1]"), says("no idea"))

    assert ranked("--rerank") == ([c, a, b, d], "")
    assert len(endpoint.requests) == 1
    order, notice = ranked("--rerank")
    assert (order, "map's own" in notice) == ([a, b, c, d], True)


def test_a_reasoning_model_gets_its_own_limit_and_every_model_its_thoughts_back(shop, model):
    refusal = {"error": {"message": "Use 'max_completion_tokens' instead.", "param": "max_tokens"}}
    signed = calls(("READ", {"path": "src/shop/money.py"})) | {"reasoning_details": [{"data": "sealed"}]}
    signed["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "signed"}}
    endpoint = model((400, json.dumps(refusal).encode()), signed, says("src/shop/money.py:1-2 rounds"))

    explore(shop, "how is money rounded?")

    refused, first, second = endpoint.requests
    assert "max_tokens" not in first | second and second["max_completion_tokens"] > refused["max_tokens"]
    said = second["messages"][2]
    assert said["tool_calls"] == signed["tool_calls"] and said["reasoning_details"] == [{"data": "sealed"}]
