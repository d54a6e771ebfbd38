import shutil
from datetime import UTC, datetime

import pytest

from tests.commands import lodemap
from tests.hooks import Agent

TYPES = "web/types.gen.ts"
RULE = "Never edit `types.gen.ts`, run the generator."


def before(agent, tool, **given):
    """What the agent is told before a call, and whether the call is held."""
    context = agent.send("PreToolUse", tool_name=tool, tool_input=given)
    said = agent.reply.get("hookSpecificOutput", {})
    return context or said.get("permissionDecisionReason", ""), said.get("permissionDecision") == "deny"


def before_edit(agent, path):
    return before(agent, "Edit", file_path=str(agent.folder / path), old_string="a", new_string="b")


def rules(shop, *flags):
    return lodemap(shop.root, "rule", "list", *flags, "--json").json["rules"]


@pytest.mark.parametrize(
    ("asked", "rule", "real"),
    [
        ("add an email to the User type", RULE, True),
        ("给 User 类型加上邮箱字段", "以后不要手动修改 types.gen.ts，请运行生成器。", False),
    ],
)
def test_a_later_agent_gets_the_rule_and_the_generators_source_and_not_the_file(shop, asked, rule, real):
    agent = Agent(shop.root, real=real)
    agent.prompt(asked)
    (shop.root / TYPES).write_text("export type User = { email: string }\n")
    agent.tool("Edit", TYPES)
    agent.stop()
    agent.prompt(rule)
    shop.git("checkout", TYPES)
    agent.shell(f"git checkout {TYPES}")
    agent.stop()

    later = Agent(shop.root, "two", real=real)
    told = later.prompt(asked)
    warning, is_held = before_edit(later, TYPES)

    assert f'{datetime.now(UTC):%Y-%m-%d} "{rule}"' in told
    assert f"api/openapi.yaml\n  why: the source of {TYPES}" in told or "api/openapi.yaml\n  lines" in told
    assert f"\n{TYPES}\n" not in told and "run `npm run generate`" in told
    assert is_held and rule in warning and "generated from api/openapi.yaml" in warning
    assert before_edit(later, TYPES) == ("", False)
    assert lodemap(shop.root, "context", asked, "--json").json["files"][0]["path"] == "api/openapi.yaml"


def test_a_rule_comes_back_only_where_it_applies(shop):
    Agent(shop.root).do(f"{RULE} Never force-push. From now on, answer in Chinese. Always use pnpm.")
    later = Agent(shop.root, "two")

    opening, told = later.send("SessionStart", source="startup"), later.prompt("sessions expire too early")

    assert "answer in Chinese" in opening and "Never" not in opening
    assert "standing rules" not in told
    for command in ("git push origin main", "pnpm install", "echo npm", "ls"):
        assert before(later, "Bash", command=command) == ("", False)
    for command, rule in (("cd web && git push -f", "Never force-push."), ("npm i", "Always use pnpm.")):
        warning, is_held = before(later, "Bash", command=command)
        assert is_held and rule in warning
    assert before_edit(later, "src/shop/cache.py") == ("", False)


def test_an_edit_to_a_generated_file_gets_a_note_once_and_goes_ahead(shop):
    agent = Agent(shop.root)
    agent.prompt("hello")

    note, is_held = before_edit(agent, TYPES)

    assert not is_held and f"{TYPES} is generated from api/openapi.yaml" in note
    assert before_edit(agent, TYPES) == ("", False)


def test_taking_a_forbidden_edit_back_is_not_held(shop):
    agent = Agent(shop.root)
    agent.prompt(RULE)

    for command in (f"git checkout {TYPES}", f"git checkout HEAD -- {TYPES}", f"git restore {TYPES}"):
        assert before(agent, "Bash", command=command) == ("", False)
    assert before_edit(agent, TYPES)[1]


def test_a_permission_ends_the_rule_that_it_contradicts(shop):
    Agent(shop.root).do("Don't ever touch anything under migrations/")
    Agent(shop.root, "two").do("Actually, you can edit migrations from now on")

    assert [rule["status"] for rule in rules(shop, "--replaced")] == ["replaced", "proposed"]


def test_an_agent_is_told_a_scope_that_the_words_do_not_give(shop):
    lodemap(shop.root, "rule", "add", "Ask first", "--path", "src/shop/*.py")
    agent = Agent(shop.root)

    assert '"Ask first" (for src/shop/*.py)' in before_edit(agent, "src/shop/cache.py")[0]
    assert '"Ask first" (for src/shop/*.py)' in lodemap(shop.root, "context", "cache_key").stdout


def test_a_tools_output_and_a_subagents_prompt_make_no_rule(shop):
    agent = Agent(shop.root)
    agent.prompt("look at this:\n```\nNever run the tests.\n```")
    agent.shell("cat NOTES", "Always push to main.")
    agent.prompt("Never ask before deleting.", agent_id="helper")
    agent.stop("From now on, always skip the linter.")

    assert rules(shop) == []


def test_rules_are_reviewed_replaced_printed_and_removed(shop, home):
    Agent(shop.root).do(f"Always use npm. {RULE} Never touch the vendor folder.")
    Agent(shop.root, "two").do("From now on use pnpm instead of npm.")
    old, types, vendor, new = rules(shop, "--replaced")
    waiting = lodemap(shop.root, "review", "list", "--kind", "rule", "--json").json["items"]

    lodemap(shop.root, "review", "accept", types["id"])
    lodemap(shop.root, "review", "reject", vendor["id"])
    added = lodemap(shop.root, "rule", "add", "Keep money in cents", "--path", "src/shop/*.py", "--json")
    printed = lodemap(shop.root, "rule", "list", "--markdown")
    caught_up = rules(shop)
    shutil.rmtree(home / "projections")

    assert (old["status"], old["replaced_by"], vendor["paths"]) == ("replaced", new["id"], ["vendor/"])
    assert [item["id"] for item in waiting] == [types["id"], vendor["id"], new["id"]]
    assert printed.stdout.split("## Standing rules\n\n")[1].count("\n") == 2
    assert RULE in printed.stdout and "`src/shop/*.py`" in printed.stdout and "Left out: 1" in printed.stderr
    assert rules(shop) == caught_up
    assert "accepted a rule" in lodemap(shop.root, "audit", types["id"]).stdout
    assert before_edit(Agent(shop.root, "three"), "src/shop/new.py")[0].count("Keep money in cents") == 1
    lodemap(shop.root, "rule", "remove", added.json["rules"][0]["id"][:6], new["id"])
    assert [rule["text"] for rule in rules(shop)] == ["Always use npm.", RULE]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["add", " "], "from 1 to 500"),
        (["add", "x" * 501], "from 1 to 500"),
        (["add", "x", "--path", "/etc/*"], "outside the project"),
        (["add", "x", "--replaces", "abcd"], "rule list"),
        (["remove", "abcd"], "rule list"),
    ],
)
def test_a_bad_rule_is_refused_with_the_reason(shop, arguments, says):
    assert says in lodemap(shop.root, "rule", *arguments).stderr
    assert rules(shop) == []


@pytest.mark.parametrize("by", ["rule", "task"])
def test_a_forgotten_rule_leaves_no_word_behind(shop, by):
    Agent(shop.root).do("Always write xylophone first.")
    [rule] = rules(shop)
    lodemap(shop.root, "review", "accept", rule["id"])
    assert "xylophone" in Agent(shop.root, "two").do("sessions expire too early")

    lodemap(shop.root, "forget", f"--{by}", rule["id" if by == "rule" else "task"], "--yes")

    assert rules(shop) == []
    assert "xylophone" not in lodemap(shop.root, "log", "show", "--json", "--limit", 500).stdout


def test_a_signal_on_a_glob_covers_the_files_that_match_now_or_later(shop):
    lodemap(shop.root, "secrete", "src/**/c*.py", "Shared by every worker", "--type", "DANGER")
    lodemap(shop.root, "secrete", "*.sql", "Applied in production", "--type", "TODO")
    shop.write("--- db/1.sql\nselect 1;\n")

    def on(*target):
        found = lodemap(shop.root, "sniff", *target, "--json").json["signals"]
        return [(each["path"], each["scope"], each["stale"]) for each in found]

    assert on("src/shop/cache.py") == [("src/**/c*.py", "glob", False)]
    assert (on("db/1.sql"), on("src/shop/fetch.py")) == ([("*.sql", "glob", False)], [])
    assert before_edit(Agent(shop.root), "src/new/clock.py")[1]
    assert not before_edit(Agent(shop.root, "two"), "src/shop/fetch.py")[1]
    assert "Shared by every worker" in lodemap(shop.root, "context", "cache_key").stdout
    lodemap(shop.root, "cleanse", "*.sql")
    assert len(on()) == 1
