import pytest

from tests.commands import lodemap
from tests.hooks import Agent
from tests.shop import SHOP


@pytest.mark.parametrize(
    "settings, named",
    [
        ("[explore]\nturns = 'six'\n", "explore.turns"),
        ("[hooks]\ninject = true\n\n[explore]\nmodel = unquoted\n", "line 5"),
        ("[exlpore]\nturns = 3\n", "exlpore"),
        ("turns = 3\n", "turns"),
    ],
)
def test_a_typo_stops_only_what_uses_its_table(repository, home, settings, named):
    shop = repository(SHOP)
    home.mkdir()
    (home / "config.toml").write_text(settings)

    assert "src/shop/sessions.py" in Agent(shop.root).do("sessions expire too early", "README.md")
    assert [lodemap(shop.root, *words).status for words in (["context", "refund"], ["sniff"])] == [0, 0]
    refused = lodemap(shop.root, "explore", "who calls to_cents?")
    assert refused.status == 1 and named in refused.stderr
    assert named in lodemap(shop.root, "doctor").stdout


def test_records_wait_while_the_settings_of_hooks_cannot_be_read(repository, home):
    shop = repository(SHOP)
    lodemap(shop.root, "init")
    (home / "config.toml").write_text("[hooks]\nexlude = []\n")
    Agent(shop.root).do("tidy the readme", "README.md")

    answered = lodemap(shop.root, "context", "refund")
    assert answered.status == 0 and "exlude" in answered.stderr

    (home / "config.toml").unlink()
    assert "tidy the readme" in lodemap(shop.root, "history", "README.md").stdout
