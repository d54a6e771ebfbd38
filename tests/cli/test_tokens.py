from tests.clock import later
from tests.homes import ok


def test_a_token_expires_after_its_days_and_one_without_any_never_does(tmp_path):
    ok(tmp_path, "token", "create", "guest", "--role=reader", "--all-projects", "--days=2")
    ok(tmp_path, "token", "create", "ci", "--role=reader", "--all-projects")

    def states(**time):
        with later(**time):
            return [token["state"] for token in ok(tmp_path, "token", "list")["tokens"]]

    assert states(hours=47) == ["active", "active"]
    assert states(hours=49) == states(days=10_000) == ["expired", "active"]
