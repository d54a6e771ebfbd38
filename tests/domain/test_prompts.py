import pytest

from lodemap.domain.closing import closing_parts, worth_keeping
from lodemap.domain.prompts import asks_for_attempts, rejects, resumes
from lodemap.domain.rule_wording import overturns, rules_in


def cases(yes, no):
    return [(line.strip(), kind is yes) for kind in (yes, no) for line in kind.strip().split("|")]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    cases(
        """no, revert that | Undo it. | ugh, roll that back | Please revert your last change | put it back
        | That's not what I asked for | Nope, don't add a retry | I reverted your edit | take the retry out
        | No. That's wrong. The lock is the problem | get rid of that, it hides the bug | wrong approach
        | 不对，撤销 | 把刚才的改动回滚 | 这不是我想要的 | 别这么改 | 改回去吧 | 不行，不要加重试
        | why would u cache the token? | WHY DID YOU DELETE MY FIXTURE?? | don't hardcode the port
        | "I will wrap the call in a broad try block" no, it should raise
        | You misunderstood. I meant the API | move it back | I undid the commit | why did you drop the index?
        | please revert the logging change | this is overkill | 你理解错了 | 问题不在这里 | 不该删那个测试""",
        """no worries, carry on | no, don't push yet | add an undo button | how does rollback work?
        | still fails
        | don't revert that | write a test for the revert command | yes | the total is wrong for refunds
        | the log says: revert that commit | 给编辑器加一个撤销功能 | 不要回滚 | 不错，继续 | 实现回滚逻辑
        | why did you choose a list? | no, that's fine | let's go back to main | don't forget the docs
        | don't delete the branch yet | this is not working on Safari | 不用了，先这样 | 没错，就这么改""",
    ),
)
def test_a_rejection_is_told_from_other_replies(prompt, expected):
    assert rejects(prompt) == expected


@pytest.mark.parametrize(
    ("prompt", "expected"),
    cases(
        """Where were we? | ok let's continue | pick up where Claude left off | resume | keep going
        | finish what we started yesterday | what's left to do? | 继续 | 接着昨天的做 | 上次做到哪了""",
        "continue statements are skipped by the parser | resume uploads after a crash | 点击继续按钮会崩溃",
    ),
)
def test_a_resumption_is_told_from_a_request(prompt, expected):
    assert resumes(prompt) == expected


@pytest.mark.parametrize(
    ("prompt", "expected"),
    cases(
        """what have we already tried for the flaky test | Which approaches did we try?
        | have we tried a lock?
        | show the previous attempts at caching | what's been tried on login | 这个问题试过哪些方法""",
        "try the login again | what does this try block do? | 试一下登录",
    ),
)
def test_a_question_about_attempts_is_known(prompt, expected):
    assert asks_for_attempts(prompt) == expected


@pytest.mark.parametrize(
    ("prompt", "paths", "commands"),
    [
        ("Never edit `types.gen.ts`, run the generator.", ("types.gen.ts",), ()),
        ("no! don't ever touch src/gen/ or *.lock, use scripts/gen.py", ("src/gen/", "*.lock"), ()),
        ("Fix the total. And please always run `make lint` before committing.", (), ("git commit",)),
        ("From now on use uv instead of pip", (), ("pip", "poetry", "conda", "pipenv")),
        ("You must never run `terraform apply` without asking", (), ("terraform apply",)),
        ("Going forward, keep functions short", (), ()),
        (
            "Rules for this repo:\n- never commit with --no-verify",
            (),
            ("git commit --no-verify", "git push --no-verify"),
        ),
        ("In src/api/ always use async handlers", ("src/api/",), ()),
        ("Never use print in *.py files", ("*.py",), ()),
        ("Never edit the migrations by hand", ("migrations",), ()),
        ("永远不要修改 migrations 目录", ("migrations/",), ()),
        ("从现在开始，提交前先跑测试", (), ("git commit",)),
        ("以后都用中文回答", (), ()),
        ("记住：禁止强推", (), ("git push --force",)),
        ("不要再改schema.sql了", ("schema.sql",), ()),
        ("记住：提交前一定要跑测试", (), ("git commit",)),
        ("切记，不要动 vendor 目录", ("vendor/",), ()),
        ("推送之前务必先跑一遍检查", (), ("git push",)),
        ("在 AGENTS.md 里加上：金额必须用整数", (), ()),
        ("add to CLAUDE.md: never swallow an exception", (), ()),
        ("update AGENTS.md to instruct that docs/api.md must list each route", ("docs/api.md",), ()),
        ("Run the linter before every commit", (), ("git commit",)),
        ("Write comments in English from now on", (), ()),
        ("Remember that we use tabs", (), ()),
        ("Always show me the diff first", (), ()),
    ],
)
def test_a_rule_is_found_with_its_scope(prompt, paths, commands):
    assert [(rule.paths, rule.commands) for rule in rules_in(prompt)] == [(paths, commands)]


@pytest.mark.parametrize(
    "prompt",
    [
        "never mind, it works",
        "the job always fails on Mondays and is never retried",
        "Why do we always use npm?",
        "Always getting a timeout here",
        "make the function always return a list",
        "write a parser, always return a list from it",
        "never push for now",
        "the README says: Never edit dist/.",
        "see this\n\n> Always run the migrations",
        'he wrote "always use tabs, never use spaces in here"',
        "Here is the review:\n\nNever use globals.",
        "<ide_selection>Never edit this</ide_selection> what is it?",
        "fix it\nERROR failed\nNever commit secrets to Git.",
        "Implement this plan\n\n# Plan\nAlways validate input.",
        "/loop 5m always check the build",
        "这个接口总是超时",
        "以后再说",
        "登录以后要跳转到首页",
        "以后可能要用 Redis",
        "每次点击都要等很久",
        "文档如下：永远不要修改配置",
        "Always show the avatar on the profile page",
        "we should always return a copy here",
        "add a test so that this is caught going forward",
        "The bill will be higher from now on",
        "remember to update the changelog",
        "we need to always keep the newest post on top",
        "Next time you will see a new menu",
        "add this to AGENTS.md as well",
        "始终在顶部显示搜索框",
        "以后登录成功都跳转到首页",
        "记住密码的功能不能用了",
    ],
)
def test_a_description_a_question_or_pasted_text_is_no_rule(prompt):
    assert rules_in(prompt) == []


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("Always use tabs", "From now on use spaces", True),
        ("Always squash commits", "Never squash commits", True),
        ("Never edit a.ts, run the generator", "From now on you can edit a.ts directly", True),
        ("Always keep lines under 80 columns", "From now on keep lines under 100 columns", True),
        ("Always use requests for HTTP", "From now on use httpx for HTTP", True),
        ("以后都用 npm", "从现在开始改用 pnpm", True),
        ("Never touch anything under gen/", "Actually, you can edit gen from now on", True),
        ("永远不要修改 gen 目录", "从现在开始可以编辑 gen", True),
        ("Never edit a.ts", "Never edit b.ts", False),
        ("Always use tabs in Makefiles", "Always use spaces in Python", False),
        ("Always run the tests", "Always run the linter", False),
        ("Never use npm", "Always use pnpm", False),
    ],
)
def test_a_later_rule_overturns_only_one_on_the_same_matter(earlier, later, expected):
    assert overturns(later, earlier) == expected


@pytest.mark.parametrize(
    ("message", "parts"),
    [
        (
            "Fixed.\n\n```\nbecause = 1\n```\n\n**Root cause:** the key.\n\nChanges:\n- a\n\nLeft to "
            "do:\n1. docs\n2. CI\n\nBye.",
            ("Fixed.", "the key.", "docs; CI"),
        ),
        (
            "Half done.\n\nIt parses. I haven't wired the CLI yet.",
            ("Half done.", "", "I haven't wired the CLI yet."),
        ),
        (
            "已修复。\n\n原因是缓存键缺少用户。还需要补测试。",
            ("已修复。", "原因是缓存键缺少用户。", "还需要补测试。"),
        ),
        ("Done.\n\nNothing is left to do.", ("Done.", "", "")),
    ],
)
def test_a_closing_message_keeps_its_reasons_and_what_is_left(message, parts):
    assert closing_parts(message) == closing_parts("\n\n".join(worth_keeping(message))) == parts
