import uuid

import pytest

from tests.repositories import GIT_ENVIRONMENT, Repository
from tests.servers import Server, ok
from tests.shop import SHOP

PAYROLL = "--- pay/salaries.py\ndef monthly_salary(person):\n    return person.salary / 12\n"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One server for a module's tests, started in `shop`. It knows `payroll` too."""
    folder = tmp_path_factory.mktemp("served")
    own = {"HOME": str(tmp_path_factory.mktemp("user")), "HF_HUB_OFFLINE": "1"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (GIT_ENVIRONMENT | own).items():
            patch.setenv(name, value)
        shop, payroll = Repository(folder / "shop", SHOP), Repository(folder / "payroll", PAYROLL)
        server = Server(folder / "home", shop.root, "--rate", "100000")
    with server:
        server.shop = shop
        assert server.lodemap("scan", folder=payroll.root).status == 0
        ok(server.client(project="shop").post("/scan"))
        yield server


@pytest.fixture
def sandbox(served, repository, monkeypatch):
    """A copy of the served project in another place, whose agent has a token of its own."""
    box = repository(SHOP, "workspace")
    box.actor, box.api = f"agent-{uuid.uuid4().hex[:6]}", served.client(project="shop")
    made = ok(served.client().post("/tokens", json={"actor": box.actor, "grants": {"shop": "writer"}}))
    for name, value in {
        "URL": served.url,
        "TOKEN": made["secret"],
        "PROJECT": "shop",
        "HOOK_SECONDS": "30",
    }.items():
        monkeypatch.setenv(f"LODEMAP_{name}", value)
    return box
