import json
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from lodemap.domain.errors import InvalidInput
from lodemap.domain.moments import parse_moment
from lodemap.domain.scans import FilesScanned
from lodemap.ingest.log import EventLog
from tests.commands import PROGRAM, lodemap, lodemap_process
from tests.hooks import Agent
from tests.shop import SHOP

ORDERS = "src/shop/orders.py"


@pytest.fixture
def shop(repository):
    made = repository(SHOP)
    lodemap(made.root, "scan")
    return made


def events(shop, *flags):
    return lodemap(shop.root, "log", "show", "--json", *flags).json["events"]


def head(shop):
    return lodemap(shop.root, "log", "show", "--json").json["head"]["position"]


def work(shop):
    agent = Agent(shop.root)
    given = agent.prompt("the total price of an order is wrong")
    agent.tool("Read", "src/shop/money.py")
    agent.tool("Edit", ORDERS)
    agent.shell("pytest tests/test_orders.py")
    agent.stop("Rounded once.")
    lodemap(shop.root, "secrete", ORDERS, "Billing relies on this", "--type", "DANGER")
    return given, events(shop, "--type", "task.started")[0]["task"]


def test_events_are_filtered_by_type_task_actor_target_and_position(shop):
    _, task = work(shop)

    assert [e["type"] for e in events(shop, "--type", "signal")] == ["signal.secreted"]
    assert {e["task"] for e in events(shop, "--task", task[:6])} == {task}
    assert [e["did"] for e in events(shop, "--actor", "user")] == ["left a DANGER signal"]
    assert [e["did"] for e in events(shop, "--target", "src/shop/money.py", "--type", "task")] == ["read"]
    assert [e["did"] for e in events(shop, "--target", "src", "--type", "task")] == ["read", "modified"]
    assert [e["position"] for e in events(shop, "--since", "2", "--until", "4")] == [2, 3, 4]
    assert [e["position"] for e in events(shop, "--limit", "2")] == [head(shop) - 1, head(shop)]
    assert events(shop, "--until", "1d") == []
    assert len(events(shop, "--since", "1 hour ago")) == head(shop)


def test_a_tasks_story_holds_the_very_context_that_it_was_given(shop):
    given, task = work(shop)

    story = lodemap(shop.root, "audit", task[:8], "--json").json["events"]

    assert [e["did"].split()[0] for e in story] == ["started", "was", "read", "modified", "tested", "closed"]
    assert story[1]["words"] in given
    assert ORDERS in story[1]["words"]


def test_a_files_story_follows_it_through_a_rename_and_outlives_it(shop):
    work(shop)
    shop.git("mv", ORDERS, "src/shop/carts.py")
    told = lodemap(shop.root, "audit", "src/shop/carts.py").stdout
    (shop.root / "src/shop/carts.py").unlink()

    for part in ("claude modified", "| the total price", "| Billing relies on this", "Start shop"):
        assert part in told
    assert "claude read" not in told
    assert "Billing relies" in lodemap(shop.root, "audit", "src/shop/carts.py").stdout
    assert lodemap(shop.root, "audit", "src/never.py").status == 1


def test_a_signals_story_names_who_removed_it(shop):
    left = lodemap(shop.root, "secrete", ORDERS, "careful", "--type", "TODO", "--json").json["signals"][0]
    lodemap(shop.root, "cleanse", left["id"])

    story = lodemap(shop.root, "audit", left["id"], "--json").json["events"]

    assert [(e["actor"], e["did"], e["paths"]) for e in story] == [
        ("user", "left a TODO signal", [ORDERS]),
        ("user", "removed a TODO signal", [ORDERS]),
    ]


@pytest.mark.parametrize("alone", [False, True])
def test_following_prints_new_events_and_lets_others_write(shop, resident, monkeypatch, alone):
    monkeypatch.setenv("LODEMAP_RESIDENT", "0" if alone else "1")
    command = [*PROGRAM, "log", "show", "--follow", "--json", "--limit", "1"]
    with subprocess.Popen(command, cwd=shop.root, stdout=subprocess.PIPE) as follower:
        try:
            first = json.loads(follower.stdout.readline())
            lodemap_process(shop.root, "secrete", ORDERS, "新的", "--type", "TODO")
            second = json.loads(follower.stdout.readline())
        finally:
            follower.send_signal(signal.SIGINT)

    assert (second["position"], second["words"]) == (first["position"] + 1, "新的")


QUESTIONS = [
    ("context", "refund the money of an order"),
    ("impact", "src/shop/money.py"),
    ("sniff",),
    ("history", ORDERS),
    ("recall", "how long does a refund take"),
]


def answers(shop, *flags):
    return [lodemap(shop.root, *question, "--json", *flags).json for question in QUESTIONS]


def test_each_moment_answers_as_it_did_then_in_any_order_and_today_is_untouched(shop):
    moments = [(answers(shop), head(shop))]
    work(shop)
    lodemap(shop.root, "document", "add", "docs/refunds.md")
    moments.append((answers(shop), head(shop)))
    shop.git("rm", "-q", "src/shop/refunds.py")
    shop.commit("Drop refunds", f"--- {ORDERS}\nfrom shop.money import to_cents\n")
    lodemap(shop.root, "cleanse", "--type", "DANGER")
    today, last = answers(shop), head(shop)

    for then, position in (moments[1], moments[0], moments[1], (today, last)):
        assert answers(shop, "--as-of", position) == then
    assert all(before != after for before, after in zip(moments[0][0], moments[1][0], strict=True))
    assert (answers(shop), head(shop)) == (today, last)


def test_a_time_finds_its_moment_and_signals_fade_as_they_had_then(repository):
    shop = repository(SHOP)
    lodemap(shop.root, "secrete", ORDERS, "for a while", "--type", "TODO", "--decay", "10")

    def after(days):
        return (datetime.now(UTC) + timedelta(days=days)).isoformat()

    def strengths(moment):
        found = lodemap(shop.root, "sniff", "--json", "--as-of", moment).json["signals"]
        return [round(each["strength"], 1) for each in found]

    assert strengths(after(0)) == [1.0]
    assert 0 < strengths(after(5))[0] < 1
    assert strengths(after(31)) == []
    assert "held nothing" in lodemap(shop.root, "sniff", "--as-of", "1d").stderr
    assert lodemap(shop.root, "sniff", "--as-of", "99999").status == 2


def test_the_past_loses_what_is_erased_later_and_says_so(shop, home):
    then = head(shop)
    shop.write("--- src/shop/sessions.py\nGONE = 1\n")
    lodemap(shop.root, "scan")
    question = ("context", "has_expired", "--as-of", then)
    assert "has_expired" in lodemap(shop.root, *question).stdout
    with EventLog.open(home / "log.db") as log:
        scan = next(log.read(names=[FilesScanned.NAME]))
        (old,) = [e for e in scan.event.read(log).changed if e.path.endswith("sessions.py")]
        log.erase(scan.envelope.project, [old.text, old.facts], "gc")

    answer = lodemap(shop.root, *question)

    assert "has_expired" not in answer.stdout
    assert "reaches back further" in answer.stderr


def test_moments_are_read_as_people_write_them():
    now = datetime(2026, 3, 10, tzinfo=UTC)

    assert parse_moment(" 42 ", now) == 42
    assert parse_moment("3d", now) == parse_moment("3 Days ago", now) == now - timedelta(days=3)
    assert parse_moment("90s", now) == parse_moment("1.5 min", now) == now - timedelta(seconds=90)
    assert parse_moment("2026-03-01T08:00+08:00", now) == datetime(2026, 3, 1, tzinfo=UTC)
    for wrong in ("soon", "", "999999999y", "2026-13-01", "-1", "²"):
        with pytest.raises(InvalidInput):
            parse_moment(wrong, now)
