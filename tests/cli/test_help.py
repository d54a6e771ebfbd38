import subprocess
import sys

import click
import pytest

from lodemap.cli.terminal.contents import FAMILIES, in_order
from lodemap.cli.terminal.groups import every_command, examples
from tests.commands import lodemap, lodemap_process
from tests.examples import calls_in, parse
from tests.reference import commands
from tests.shop import SHOP

SHOWN = dict(commands())


@pytest.mark.parametrize("name", SHOWN)
def test_a_commands_help_has_examples_of_it_that_parse(name):
    called = [parse(call) for line in examples(SHOWN[name]) for call in calls_in(line)]

    assert called[:1] == [name]


def test_an_example_with_an_unknown_flag_does_not_parse():
    with pytest.raises(click.NoSuchOption):
        parse(["task", "list", "--newest"])


def test_every_option_says_what_it_is_for():
    options = [(name, each) for name, command in SHOWN.items() for each in command.params]

    assert [(n, o.name) for n, o in options if isinstance(o, click.Option) and not (o.help or o.hidden)] == []


@pytest.mark.parametrize("family", sorted(FAMILIES))
def test_a_familys_help_has_an_example_of_each_subcommand(family, tmp_path):
    shown = lodemap(tmp_path, family, "--help").stdout.partition("Examples:")[2]

    assert [name for name in SHOWN if name.startswith(f"lodemap {family} ") and name not in shown] == []


def test_the_table_knows_which_commands_have_subcommands():
    assert {name.split()[0] for name in every_command() if " " in name} == FAMILIES.keys()


@pytest.mark.parametrize("asked", [[], ["--help"], ["-h"], ["help"]])
def test_the_overview_lists_every_command_and_loads_none(asked, tmp_path, home):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lodemap.cli", *asked], capture_output=True, text=True
    )

    assert done.returncode == 0 and done.stdout == lodemap(tmp_path, *asked).stdout
    assert [name for name in SHOWN if f"\n  {name.split()[1]} " not in done.stdout] == []
    assert "click" not in done.stderr and "lodemap.cli.terminal.commands" not in done.stderr


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("--json status", "status --json"),
        ("--project shop --limit=3 task list", "task list --project shop --limit=3"),
        ("task --json list --limit 2", "task list --json --limit 2"),
        ("--project log log show", "log show --project log"),
        ("-y forget --all", "forget -y --all"),
        ("help task list", "task list --help"),
        ("task help", "task --help"),
        ("--json task", "task"),
        ("context help --json", "context help --json"),
        ("--json query -- --limit", "query --json -- --limit"),
    ],
)
def test_shared_flags_may_come_before_the_command(typed, meant):
    assert in_order(typed.split()) == meant.split()


def test_a_flag_before_the_command_reaches_it(repository, tmp_path):
    shop = repository(SHOP)

    found = lodemap_process(tmp_path, "--json", "--project", shop.root, "--limit", 1, "query", "to_cents")

    assert [each["path"] for each in found.json["results"]] == ["src/shop/money.py"]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("imapct", "Did you mean 'impact'?"),
        ("search x", "Did you mean 'query'?"),
        ("install", "Did you mean 'integration install'?"),
        ("tasks", "Did you mean 'task'?"),
        ("task lsit", "Did you mean 'list'?"),
        ("document rm x", "Did you mean 'delete'?"),
        ("resident zzz", "Choose one of status, stop."),
        ("why is it slow", "lodemap context 'why is it slow'"),
        ("status --jsno", "--json"),
    ],
)
def test_a_mistyped_command_names_the_right_one(typed, advice, tmp_path):
    outcome = lodemap(tmp_path, *typed.split())

    assert outcome.status == 2 and advice in outcome.stderr
