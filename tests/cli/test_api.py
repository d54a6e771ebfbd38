import inspect
import subprocess
import sys
from typing import Annotated

import msgspec
import pytest

from lodemap.api import InvalidInput, Lodemap, NotFound
from lodemap.cli.app.operation import OPERATIONS, Arg, Limit, Tool, operation
from lodemap.cli.app.request import Request
from lodemap.cli.calls.registry import all_operations
from lodemap.cli.calls.routes import routes_of
from lodemap.cli.calls.tools import listed_tools
from tests.commands import lodemap, lodemap_process
from tests.residents import resident_pid
from tests.shop import SHOP


@pytest.fixture
def shop(repository):
    return repository(SHOP)


def test_answers_are_typed_and_the_same_as_the_commands(shop):
    project = Lodemap(shop.root / "src")
    [signal] = project.secrete("to_cents", "Billing relies on this", type="DANGER").signals

    answer = project.context("to_cents rounds wrongly")

    assert (answer.files[0].path, answer.signals[0].id) == ("src/shop/money.py", signal.id)
    assert (
        msgspec.json.decode(msgspec.json.encode(answer))
        == lodemap(shop.root, "context", "to_cents rounds wrongly", "--json").json
    )
    assert project.impact(shop.root / "src/shop/money.py", depth=1).dependents[0].path == "src/shop/orders.py"
    assert [each.id for each in project.sniff(type="DANGER").signals] == [signal.id]


def test_errors_are_typed_and_carry_their_hint(shop):
    project = Lodemap(shop.root)

    with pytest.raises(NotFound) as missing:
        project.impact("to_cent")
    with pytest.raises(InvalidInput, match="limit"):
        project.context("refund", limit=0)
    with pytest.raises(TypeError, match="limt"):
        project.context("refund", limt=3)
    with pytest.raises(NotFound, match="does not exist"):
        Lodemap(shop.root / "absent").status()

    assert "to_cents" in missing.value.hint


def test_it_answers_as_of_a_moment_and_then_only_reads(shop):
    then = Lodemap(shop.root, as_of=Lodemap(shop.root).status().events)
    Lodemap(shop.root).start_task("count coins")

    assert (len(Lodemap(shop.root).list_tasks().tasks), then.list_tasks().tasks) == (1, [])
    with pytest.raises(InvalidInput, match="as of"):
        then.start_task("rewrite history")


def test_it_works_beside_a_running_resident(shop, home, resident):
    lodemap_process(shop.root, "init")
    pid = resident_pid(home)

    assert Lodemap(shop.root).query("to_cents").results[0].path == "src/shop/money.py"
    assert resident_pid(home) == pid


def test_every_method_is_documented_and_its_answer_can_be_decoded():
    offered = [each for each in all_operations().values() if not each.internal]

    for each in offered:
        msgspec.json.Decoder(each.answer)
    assert len(offered) > 50 and all(inspect.getdoc(getattr(Lodemap, each.name)) for each in offered)


def test_it_imports_no_other_way_in():
    script = "import sys, lodemap.api; print({'starlette', 'mcp', 'lodemap.cli.terminal'} & {*sys.modules})"

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_one_declaration_gives_a_command_a_route_and_a_tool(shop):
    def longest(request: Request, limit: Annotated[Limit, Arg("How many.")] = 1) -> list[str]:
        """Name the longest files."""
        return [request.checkout().name] * limit

    longest.__module__ = "lodemap.cli.app.longest"
    tool = Tool("longest", "The longest files.", "limit")
    operation(command="longest", route="GET /longest", role="reader", tool=tool)(longest)
    try:
        [route] = routes_of(OPERATIONS["longest"])
        [listed] = [each for each in listed_tools(remote=False) if each["name"] == "longest"]

        assert lodemap(shop.root, "longest", "--limit", 2).json == ["shop", "shop"]
        assert lodemap(shop.root, "longest", "--limit", 0).status == 2
        assert (route.path, route.place_of("limit")) == ("/api/v1/projects/{project}/longest", "query")
        assert listed["inputSchema"]["properties"]["limit"] == {"type": "integer"}
    finally:
        del OPERATIONS["longest"]
