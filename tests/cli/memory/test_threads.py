import json
import shutil
import time

import pytest

from tests.commands import lodemap
from tests.hooks import Agent

FETCH, CACHE, SESSIONS = "src/shop/fetch.py", "src/shop/cache.py", "src/shop/sessions.py"
RETRY = "def fetch_dashboard(user):\n    for attempt in range(3):\n        return load(user)\n"
KEY = 'def cache_key(user, page):\n    return f"{user}:{page}"\n'
STALE = "the dashboard shows stale numbers after login"
NO = "no, revert that, the cause is the cache key"


def edit(agent, path, text):
    time.sleep(0.02)  # File times come from a coarser clock.
    (agent.folder / path).write_text(text)
    agent.tool("Edit", path)


def add_retry(shop, prompt=STALE, **options):
    agent = Agent(shop.root, **options)
    agent.prompt(prompt)
    edit(agent, FETCH, RETRY)
    agent.shell("pytest -q", "2 passed")
    agent.stop("I added a retry.")
    return agent


def correct(shop, agent, words=NO):
    agent.prompt(words)
    edit(agent, FETCH, shop.git("show", f"HEAD:{FETCH}") + "\n")
    edit(agent, CACHE, KEY)
    agent.shell("pytest -q", "2 passed")
    agent.stop("Fixed the key.\n\nIt was stale because the key lacked the user.")


def fates(shop):
    return [task["fate"] for task in reversed(lodemap(shop.root, "task", "list", "--json").json["tasks"])]


@pytest.mark.parametrize(
    ("asked", "words", "real"),
    [
        (STALE, NO, True),
        (STALE, "That's the wrong fix. Look at how we build the key.", False),
        ("登录之后仪表盘显示旧数据", "不对，撤销刚才的修改，原因是缓存键", False),
    ],
)
def test_a_later_agent_is_told_the_rejection_in_the_users_words_and_the_fix(shop, asked, words, real):
    correct(shop, add_retry(shop, asked, real=real), words)

    told = Agent(shop.root, "two", "codex", real=real).prompt(asked)
    answer = lodemap(shop.root, "context", asked, "--json").json

    rejected, fix = [line for line in told.splitlines() if " modified " in line and "why:" not in line]
    assert f'rejected; the user said "{words}"' in rejected and FETCH in rejected
    assert "tests passed" not in rejected
    assert f"(completed, tests passed) modified {CACHE}" in fix and "the key lacked the user" in fix
    lifted = [file["path"] for file in answer["files"] if "similar task" in "".join(file["why"])]
    assert lifted == [CACHE]


def test_a_request_for_what_was_rejected_gets_the_rejection_whatever_was_first_asked(shop):
    correct(shop, add_retry(shop, "numbers are out of date"))

    assert NO in Agent(shop.root, "two").prompt("add a retry to fetch_dashboard")


def test_the_files_and_git_tell_what_became_of_a_change_without_a_word(shop):
    add_retry(shop)
    assert fates(shop) == ["kept"]
    shop.git("stash")
    assert fates(shop) == ["reverted"]
    shop.git("stash", "pop")
    assert fates(shop) == ["kept"]
    shop.git("switch", "-qc", "retry")
    shop.commit("Retry")
    assert fates(shop) == ["committed"]
    shop.git("switch", "-q", "main")
    assert fates(shop) == ["committed"]
    shop.git("switch", "-q", "retry")
    shop.git("revert", "--no-edit", "HEAD")
    assert fates(shop) == ["reverted"]


def test_a_change_that_went_before_any_scan_saw_it_was_reverted_and_audit_shows_that(shop):
    add_retry(shop)
    shop.git("checkout", FETCH)

    assert fates(shop) == ["reverted"]
    assert "found the task's change reverted" in lodemap(shop.root, "audit", FETCH).stdout


def test_a_change_is_seen_to_go_from_a_file_that_also_gets_the_fix(shop):
    agent = add_retry(shop)
    agent.prompt("the loop hides the fault: pass the session along")
    edit(agent, FETCH, "def fetch_dashboard(user, session):\n    return load(user)\n")
    agent.stop()

    assert fates(shop) == ["rejected", "kept"]


@pytest.mark.parametrize("by_agent", [True, False])
def test_a_prompt_that_comes_after_a_change_has_gone_did_not_reject_it(shop, by_agent):
    agent = Agent(shop.root)
    agent.prompt(STALE)
    edit(agent, FETCH, RETRY)
    if by_agent:
        shop.git("checkout", FETCH)
        agent.shell(f"git checkout {FETCH}")
    agent.stop()
    assert fates(shop) == ["reverted" if by_agent else "kept"]
    shop.git("checkout", FETCH)

    agent.prompt("also log each dashboard fetch")
    edit(agent, FETCH, "def fetch_dashboard(user):\n    log(user)\n    return load(user)\n")
    agent.stop()

    assert fates(shop) == ["reverted", "kept"]


def test_the_rejection_of_a_later_change_is_not_given_to_one_that_no_scan_saw(shop):
    agent = Agent(shop.root)
    agent.prompt(STALE)
    edit(agent, FETCH, "def fetch_dashboard(user):\n    return reload(user)\n")
    shop.git("checkout", "src/shop")
    agent.shell("git checkout src/shop")
    agent.stop()
    assert fates(shop) == ["reverted"]

    correct(shop, add_retry(shop, session="two"))

    assert fates(shop) == ["reverted", "rejected", "kept"]


def test_a_change_that_is_committed_as_it_was_counts_for_more_than_words_against_it(shop):
    agent = add_retry(shop)
    agent.prompt("no, that's wrong")
    agent.stop("It is right: the service drops one call in ten.")
    assert "rejected, but still in the files" in lodemap(shop.root, "history", FETCH).stdout

    shop.commit("Retry")

    assert fates(shop) == ["committed", None]


@pytest.mark.parametrize(
    ("prompt", "real"),
    [
        ("carry on where we left off", True),
        ("Let's pick up from yesterday", False),
        ("continue", False),
        ("Back from lunch, where were we?", False),
        ("继续上次没做完的工作", False),
        ("continue the work on session expiry", False),
    ],
)
def test_a_new_conversation_in_another_client_is_handed_the_unfinished_work(shop, prompt, real):
    agent = Agent(shop.root, real=real)
    agent.prompt("make session expiry configurable")
    edit(agent, SESSIONS, "SESSION_SECONDS = setting('expiry')\n")
    agent.shell("pytest tests/test_sessions.py", "1 failed", ok=False)
    agent.stop("It is a setting now.\n\nSome detail.\n\n## Next steps\n- mend test_expiry\n- document it")
    add_retry(shop, session="finished")

    told = Agent(shop.root, "two", "codex", real=real).prompt(prompt)

    assert 'Goal: "make session expiry configurable"' in told
    assert f"Files: {SESSIONS} (kept)" in told
    assert "Last test: `pytest tests/test_sessions.py` failed" in told
    assert "Left to do: mend test_expiry; document it" in told
    assert "probably starts" not in told and FETCH not in told


def test_a_thread_goes_on_across_clients_and_a_new_request_starts_another(shop, home):
    claude = add_retry(shop)
    claude.prompt("refunds ignore the currency")
    edit(claude, "src/shop/refunds.py", "CURRENCY = 1\n")
    claude.stop("Begun. The tax still needs converting.")
    codex = Agent(shop.root, "two", "codex")
    codex.prompt("carry on")
    edit(codex, "src/shop/money.py", "RATE = 2\n")
    codex.stop("All done.")

    Agent(shop.root, "three").prompt("help me with the parcel labels")
    answer = lodemap(shop.root, "resume", "refunds", "--json").json
    threads = lodemap(shop.root, "task", "threads", "--json").json["threads"]
    shutil.rmtree(home / "projections")

    assert [(each["goal"], each["clients"], each["unfinished"]) for each in threads] == [
        ("refunds ignore the currency", ["claude", "codex"], False),
        (STALE, ["claude"], False),
    ]
    assert answer["thread"]["files"] == {"src/shop/refunds.py": "kept", "src/shop/money.py": "kept"}
    assert lodemap(shop.root, "resume", answer["thread"]["attempts"][1]["id"], "--json").json == answer
    assert "`lodemap task threads` lists them" in lodemap(shop.root, "resume", "unicorns").stderr


@pytest.mark.parametrize(
    ("asked", "question"),
    [
        ("fix the login bug", "What did we try on the login bug?"),
        ("users cannot login twice", "remind me what we've already tried for login"),
        ("修复登录失败的问题", "登录的问题我们之前试过什么？"),
    ],
)
def test_a_question_about_a_thread_gets_its_attempts_in_order(shop, asked, question):
    correct(shop, add_retry(shop, asked))
    Agent(shop.root, "other").do("round refunds down", "src/shop/refunds.py")

    told = Agent(shop.root, "two").prompt(question)

    first, second = [line.strip() for line in told.splitlines() if line.strip()[:2] in ("1.", "2.")]
    assert "rejected" in first and "I added a retry." in first
    assert CACHE in second and "tests passed" in second
    assert "refunds" not in told
    assert first in lodemap(shop.root, "context", question).stdout


@pytest.mark.parametrize(
    "words",
    ["no, use the total price instead", "wait, that refund is wrong", "不对，用订单的总价", "continue"],
)
def test_a_short_correction_gets_no_files_for_its_stray_words(shop, words):
    assert add_retry(shop).prompt(words) == ""


def test_a_compacted_conversation_gets_its_thread_back(shop):
    correct(shop, agent := add_retry(shop))

    told = agent.send("SessionStart", source="compact")

    assert f'Goal: "{STALE}"' in told and f"{FETCH} (rejected)" in told


def test_forgetting_a_rejection_erases_it_from_all_that_quoted_it(shop, home):
    correct(shop, add_retry(shop), "undo that, xylophone")
    assert "xylophone" in Agent(shop.root, "two").prompt(STALE)
    assert "xylophone" in Agent(shop.root, "three").prompt("what did we try on the dashboard?")
    task = lodemap(shop.root, "resume", "--json").json["thread"]["attempts"][1]["id"]

    lodemap(shop.root, "forget", "--task", task, "--yes")

    assert "xylophone" not in lodemap(shop.root, "log", "show", "--json", "--limit", 500).stdout
    assert "reverted" in lodemap(shop.root, "resume").stdout


def test_a_scheduled_prompt_is_no_task_and_spoils_none_unless_it_edits(shop, tmp_path):
    timer = {"type": "tool_use", "name": "CronCreate", "input": {"prompt": "Always check the session queue"}}
    (transcript := tmp_path / "t.jsonl").write_text(json.dumps({"message": {"content": [timer]}}) + "\n")
    agent = add_retry(shop)
    for prompt, fields in (
        ('<scheduled-task name="nightly">Never skip the session tests</scheduled-task>', {}),
        ("Automation: nightly\nAutomation ID: 7\n\nAlways run the session tests", {}),
        ("Always run the session tests", {"source": "loop_wakeup"}),
        ("Always check the session queue", {"transcript_path": str(transcript)}),
    ):
        assert agent.prompt(prompt, **fields) == ""
        agent.shell("pytest", "1 failed", ok=False)
        agent.stop("Nothing new.")
    edit(agent, CACHE, KEY)

    edited, own = lodemap(shop.root, "task", "list", "--json").json["tasks"]
    assert (own["summary"], own["tests"]) == ("I added a retry.", "passed")
    assert (edited["title"], edited["files"]) == ("(no prompt on record)", [CACHE])
    assert lodemap(shop.root, "rule", "list").stdout == "No rules.\n"


@pytest.mark.parametrize(
    ("prompt", "signal", "document", "words"),
    [
        (
            "ログイン画面のエラーを直して",
            "キャッシュを消さないでください",
            "デプロイの手順",
            "ログイン キャッシュ デプロイ",
        ),
        ("로그인 화면의 오류를 고쳐줘", "캐시를 지우지 마세요", "배포는 금요일에", "로그인 캐시 배포"),
    ],
)
def test_japanese_and_korean_are_found_by_their_words(shop, prompt, signal, document, words):
    shop.write(f"--- notes/a.md\n# {document}\n{document}\n--- src/shop/b.py\n# {signal}\nB = 1\n")
    Agent(shop.root).do(prompt, FETCH)
    lodemap(shop.root, "secrete", CACHE, signal, "--type", "INSIGHT")
    lodemap(shop.root, "document", "add", "notes/a.md")
    of_prompt, of_signal, of_document = words.split()

    assert prompt in lodemap(shop.root, "history", of_prompt).stdout
    assert prompt in lodemap(shop.root, "resume", of_prompt).stdout
    for word, text in ((of_prompt, prompt), (of_signal, signal), (of_document, document)):
        assert text in lodemap(shop.root, "recall", word).stdout
    assert lodemap(shop.root, "context", of_signal, "--json").json["files"][0]["path"] == "src/shop/b.py"
    assert lodemap(shop.root, "context", of_document, "--json").json["documents"]
    assert "src/shop/b.py" in lodemap(shop.root, "query", of_signal).stdout
