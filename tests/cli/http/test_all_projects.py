"""Asking every project at once, and links between their concepts."""

import pytest

from tests.commands import lodemap
from tests.servers import Server, ok
from tests.shop import SHOP
from tests.teams import Member

PAYROLL = """\
--- wages/salaries.py
def monthly_salary(person):
    return person.salary / 12
--- wages/bonus.py
def yearly_bonus(person):
    return person.salary / 10
--- why.md
# Thirteenth month
It is paid in December, as wages/bonus.py has it.
"""
BILLING = ("correction", "add", "create", "Billing", "src/shop/money.py")
PAY = ("correction", "add", "create", "Pay", "wages")
LINK = ("correction", "add", "relate", "Billing", "payroll:Pay")


@pytest.fixture
def both(repository):
    shop, payroll = repository(SHOP).root, repository(PAYROLL, "payroll").root
    for folder, command in ((shop, BILLING), (payroll, PAY), (payroll, ("document", "add", "why.md"))):
        assert lodemap(folder, *command).status == 0
    return shop, payroll


def links(folder, concept):
    (shown,) = lodemap(folder, "concept", "show", concept, "--json").json["concepts"]
    return [(each["outgoing"], each["project"], each["other"]) for each in shown["links"]]


def test_each_result_names_its_project_and_the_text_keeps_its_budget(both, tmp_path):
    shop, _ = both

    def asked(task, *options, folder=shop):
        return lodemap(folder, "context", task, "--all-projects", "--json", *options).json

    (tmp_path / "elsewhere").mkdir()
    best = asked("the monthly salary is wrong", folder=tmp_path / "elsewhere")["files"][0]
    assert (best["project"], best["path"]) == ("payroll", "wages/salaries.py")
    assert len(lodemap(shop, "project", "list", "--json").json["projects"]) == 2
    assert asked("sessions expire too early")["files"][0]["project"] == "shop"
    assert asked("zzzqqq")["match"] == "none"
    for budget in (50, 120, 250, 1000):
        assert asked("monthly_salary to_cents", "--budget", budget)["tokens"] <= budget
    assert sorted(asked("monthly_salary to_cents")["projects"]) == ["payroll", "shop"]
    assert lodemap(shop, "recall", "paid in December", "--all-projects").stdout.startswith("payroll: ")


def test_a_link_shows_from_both_sides_leads_both_searches_and_can_be_taken_back(both):
    shop, payroll = both

    def recalled():
        results = lodemap(shop, "recall", "billing", "--all-projects", "--json").json["results"]
        return {(each["project"], each["title"]) for each in results}

    assert recalled() == set()
    (made,) = lodemap(shop, *LINK, "--json").json["corrections"]
    lodemap(payroll, "correction", "add", "rename", "Pay", "Wages and bonus")

    assert links(shop, "Billing") == [(True, "payroll", "Wages and bonus")]
    assert "shop:Billing depends_on Wages and bonus" in lodemap(payroll, "concept", "show", "Pay").stdout
    assert "wages/bonus.py" in lodemap(shop, "context", "to_cents", "--all-projects").stdout
    assert recalled() == {("payroll", "Thirteenth month")}

    (denied,) = lodemap(shop, "correction", "add", "unrelate", *LINK[3:], "--json").json["corrections"]
    assert links(payroll, "Pay") == []
    lodemap(shop, "correction", "remove", denied["id"])
    assert links(payroll, "Pay") == [(False, "shop", "Billing")]
    lodemap(shop, "correction", "remove", made["id"])
    assert links(shop, "Billing") == []


def test_a_project_that_the_caller_may_not_read_is_never_revealed(both, home):
    shop, _ = both
    (made,) = lodemap(shop, *LINK, "--json").json["corrections"]
    hidden = next(
        p for p in lodemap(shop, "project", "list", "--json").json["projects"] if p["name"] == "payroll"
    )
    asked = {
        "/context": {"task": "to_cents monthly salary"},
        "/recall": {"question": "billing in December"},
        **{f"/projects/shop/{path}": {} for path in ("concepts/Billing", "corrections", "events", "sync")},
    }
    with Server(home, shop) as server:
        token = server.new_token("sam", "--grant=shop=writer")
        sam = server.client(token)
        for path, query in asked.items():
            for client, sees in ((server.client(), True), (sam, False)):
                text = str(ok(client.get(path, params=query)))
                assert any(word in text for word in ("payroll", "Pay", "wages", hidden["id"])) == sees, path
        assert sam.get("/projects/shop/audit", params={"target": made["id"]}).status_code == 404

        def relate(other):
            body = {"action": "relate", "concept": "Billing", "values": [f"{other}:Pay"]}
            return sam.post("/projects/shop/corrections", json=body).text.replace(other, "")

        assert relate("payroll") == relate("nothing")

        async def conversation(client):
            answer = await client.call_tool(
                "context", {"task": "monthly_salary to_cents", "all_projects": True}
            )
            return sorted(answer.structured_content["projects"])

        assert server.talk(conversation) == ["payroll", "shop"]
        assert server.talk(conversation, token) == ["shop"]


def test_a_link_syncs_between_homes_that_know_its_projects_by_other_ids(repository, tmp_path):
    shop = repository(SHOP).root
    with Server(tmp_path / "server", tmp_path) as server:
        ada, bo = (Member(tmp_path / name, shop, server.token) for name in ("ada", "bo"))
        ok(server.client().post("/projects", json={"name": "payroll"}))
        folders = [repository(PAYROLL, f"{name}-work/payroll", git=False).root for name in ("ada", "bo")]
        ada(*BILLING), ada(*PAY, folder=folders[0]), ada(*LINK)
        ada("sync", server.url, folder=folders[0]), ada("sync", server.url)
        bo.token = server.new_token("bo", "--grant=shop=reader")
        assert bo("sync", server.url)["pulled"] == 1

        bo.token = server.new_token("bo", "--grant=shop=reader", "--grant=payroll=reader")
        bo("sync"), bo("sync", server.url, folder=folders[1])

    (link,) = bo("concept", "show", "Billing")["concepts"][0]["links"]
    assert (link["project"], link["files"]) == ("payroll", ["wages/bonus.py", "wages/salaries.py"])
