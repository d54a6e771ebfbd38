import pytest

from lodemap.domain.token_count import count_tokens
from tests.commands import lodemap
from tests.hooks import Agent

SHOP = """
    --- README.md
    # Shop

    [![CI](badge.svg)](ci)

    Shop is a small store that sells [socks](docs/socks.md) by post.
    --- pyproject.toml
    [project]
    name = "shop"
    optional-dependencies = {test = ["pytest"]}
    scripts = {shop = "shop.cli:run"}
    --- shop/cli.py
    import sys

    def run():
        return sys.argv
    --- shop/orders/models.py
    class Order: ...
    --- shop/orders/views.py
    def show(): ...
    --- tests/test_start.py
    def test_where_to_start_in_this_project(): ...
    --- web/package.json
    {"scripts": {"dev": "vite", "build": "vite build", "test": "echo 'no test specified'"}}
    --- web/pnpm-lock.yaml
    --- web/src/main.ts
    createApp(App).mount("#app")
    --- examples/demo/package.json
    {"scripts": {"start": "node ."}}
    --- .github/workflows/ci.yml
    jobs:
      web:
        defaults: {run: {working-directory: web}}
        steps:
          - run: pnpm install
          - run: |
              echo test
              npx playwright test
              npx vitest --shard ${{ matrix.shard }} test
"""


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def test_it_tells_the_commands_entry_points_and_features_with_their_sources(shop):
    answer = lodemap(shop.root, "overview", "--json").json

    assert answer["about"] == "Shop is a small store that sells socks by post."
    assert [(c["purpose"], c["folder"], c["command"]) for c in answer["commands"]] == [
        ("install", "", 'pip install -e ".[test]"'),
        ("install", "web", "pnpm install"),
        ("build", "web", "pnpm run build"),
        ("test", "", "pytest"),
        ("test", "web", "npx playwright test"),
        ("run", "", "shop"),
        ("run", "web", "pnpm run dev"),
    ]
    assert [(e["path"], e["line"]) for e in answer["entry_points"]] == [
        ("shop/cli.py", 3),
        ("web/src/main.ts", 1),
    ]
    assert "orders" in [each["name"] for each in answer["features"]]
    assert "(cd web && npx playwright test)  # .github/workflows/ci.yml" in answer["text"]


def test_a_small_budget_keeps_what_matters_most(shop):
    text = lodemap(shop.root, "overview", "--budget", 110).stdout.strip()

    assert count_tokens(text) <= 110 and "test: pytest" in text and "playwright" not in text


def test_broken_manifests_cost_only_their_own_commands(shop):
    shop.write(
        "--- web/package.json\n[1,\n"
        "--- .github/workflows/ci.yml\n&a [*a, {run: [*a]}]\n--- .travis.yml\n: [\n"
    )

    assert "web/package.json is empty or malformed" in lodemap(shop.root, "overview").stdout
    assert {each["source"] for each in lodemap(shop.root, "overview", "--json").json["commands"]} == {
        "pyproject.toml"
    }


@pytest.mark.parametrize("question", ["Where do I start in this project?", "这个项目从哪里开始看？"])
def test_context_explore_and_the_prompt_hook_give_it_to_a_newcomer(shop, question):
    text = lodemap(shop.root, "overview").stdout

    assert (
        lodemap(shop.root, "context", question).stdout
        == lodemap(shop.root, "explore", question).stdout
        == text
    )
    assert lodemap(shop.root, "context", question, "--json").json["files"][0]["path"] == "shop/cli.py"
    assert lodemap(shop.root, "explore", question, "--json").json["citations"][0]["path"] == "shop/cli.py"
    agent = Agent(shop.root)
    assert "test: pytest" in agent.prompt(question)
    assert "test: pytest" not in agent.prompt(question)
