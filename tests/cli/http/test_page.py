"""The page in a real Chromium, against a real server."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lodemap.cli.http.asgi import PAGE
from tests.hooks import Agent
from tests.servers import Server
from tests.shop import SHOP
from tests.signals import ORDERS, messages, run, try_a_change

BROWSER = shutil.which("chromium")
MARKUP = "<img src=x onerror=alert(1)><b>Mind</b>"
expect.set_options(timeout=60_000)


@pytest.fixture
def shop(repository, resident):
    return repository(SHOP)


@pytest.fixture
def server(shop, home):
    # What this process runs works alone, and takes the home from the resident while it does.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LODEMAP_RESIDENT", "0")
        with Server(home, shop.root) as running:
            yield running


@pytest.fixture
def page(server):
    """Fails the test on a script's error, a breach of the policy, or a request to another address."""
    if not BROWSER:
        pytest.skip("needs Chromium")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
        yield page
        assert page.locator("main img, main b, dialog img, dialog b").count() == 0
    assert faults == []


def visit(page, server, view):
    page.goto(f"{server.address}&view={view}")
    expect(page.locator(f"main[data-view={view}]")).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)


def test_asking_shows_files_lines_reasons_and_warnings_as_text(shop, page, server):
    shop.write(f"--- src/shop/vouchers.py\ndef redeem_voucher():\n    return '{MARKUP}'\n")
    server.lodemap("secrete", "src/shop/vouchers.py", MARKUP, "--type", "DANGER")
    visit(page, server, "ask")
    expect(page.get_by_text("Where do I start?")).to_be_visible()

    page.keyboard.type("redeem_voucher fails\n")

    best = page.locator(".files li").first
    expect(best).to_contain_text("defines redeem_voucher")
    expect(best.locator("mark")).to_have_text("redeem_voucher")
    expect(best.locator(".source")).to_contain_text(MARKUP)
    expect(page.locator("aside .signal")).to_contain_text(MARKUP)
    best.locator(".region").first.click()
    expect(page.locator("dialog .lit").first).to_contain_text("def redeem_voucher")
    assert "token" not in page.url


def test_the_map_opens_into_files_and_symbols_and_shows_impact_by_keyboard(page, server):
    server.lodemap("secrete", "src/shop/money.py#symbol:to_cents", "Rounds down", "--type", "DANGER")
    visit(page, server, "map")

    expect(page.locator(".node:focus")).to_have_attribute("data-kind", "DANGER")
    page.keyboard.press("Space")
    expect(page.locator(".node.affected[data-id=orders]")).to_be_visible()
    expect(page.locator(".impact")).to_contain_text(ORDERS)
    page.keyboard.press("Enter")
    expect(page.locator(".node:focus")).to_have_attribute("data-id", "src/shop/money.py")
    page.keyboard.press("Enter")
    page.locator(".node[data-id=to_cents][data-kind=DANGER]").press("Space")
    expect(page.locator(".impact")).to_contain_text("Rounds down")
    for arrow in ("ArrowLeft", "ArrowDown", "ArrowRight", "ArrowUp"):
        page.keyboard.press(arrow)
        if page.locator(".node:focus").get_attribute("data-id") != "to_cents":
            break
    else:
        pytest.fail("no arrow moved the focus")
    page.keyboard.press("Escape")
    expect(page.locator('.node[data-id="src/shop/money.py"]')).to_be_visible()
    expect(page.locator(".node[data-id=to_cents]")).to_have_count(0)


def test_concepts_are_reviewed_from_the_keyboard_and_each_step_is_undone(page, server):
    def names():
        return sorted(each["name"] for each in server.lodemap("concept", "list", "--json").json["concepts"])

    def press(key, toast, answer=None):
        chosen = page.locator("article h2").inner_text() if key != "u" else ""
        page.keyboard.press(key)
        if answer:
            page.locator("dialog input").fill(answer)
            page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text(toast)
        if chosen:
            expect(page.locator("article h2")).not_to_have_text(chosen)
        return chosen

    before = names()
    page.goto(f"{server.address}&view=review&kind=concept")
    expect(page.locator("article")).to_contain_text("named for it")

    accepted, rejected = press("a", "Accepted"), press("r", "Rejected")
    renamed = press("n", "Renamed", MARKUP)
    assert names() == sorted({*before, MARKUP} - {rejected, renamed})
    press("u", f"Undone: {renamed}")
    expect(page.locator("article h2")).to_have_text(renamed)
    assert press("m", "Merged", accepted) not in names()
    for name in (renamed, rejected, accepted):
        press("u", f"Undone: {name}")

    assert names() == before
    assert server.lodemap("correction", "list", "--json").json["corrections"] == []


def test_a_proposed_signal_is_accepted_and_that_is_undone(shop, page, server):
    server.lodemap("resident", "stop")
    (proposed,) = try_a_change(shop)
    visit(page, server, "review")

    expect(page.locator("article")).to_contain_text("failed the tests")
    page.keyboard.press("a")
    expect(page.locator("#toast")).to_contain_text("Accepted")
    expect(page.locator("article")).not_to_contain_text("failed the tests")
    assert messages(shop, proposed["path"]) == [proposed["message"]]
    page.keyboard.press("u")
    expect(page.locator("article")).to_contain_text("failed the tests")
    assert run(shop, "signal", "proposals")["signals"][0]["id"] == proposed["id"]


def test_a_tasks_timeline_grows_while_the_agent_works(shop, page, server, monkeypatch):
    visit(page, server, "tasks")
    expect(page.get_by_text("No tasks yet")).to_be_visible()
    monkeypatch.setenv("LODEMAP_RESIDENT", "1")
    agent = Agent(shop.root, real=True)

    agent.prompt(MARKUP)
    expect(page.locator("article h2")).to_have_text(MARKUP)
    agent.tool("Edit", ORDERS)
    agent.shell("pytest", ok=False)

    expect(page.locator("[data-action=modified]")).to_contain_text(ORDERS)
    expect(page.locator("[data-ok=false]")).to_contain_text("tested (failed)")


def test_a_signal_is_left_here_and_the_slider_goes_back_to_before_it(page, server):
    visit(page, server, "signals")
    page.get_by_role("button", name="Leave a signal").click()
    page.fill("[name=target]", "src/nowhere.py")
    page.fill("[name=message]", "当心")
    page.keyboard.press("Enter")
    expect(page.locator("dialog [role=alert]")).to_contain_text("src/nowhere.py")
    page.fill("[name=target]", ORDERS)
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_contain_text("当心")

    page.get_by_role("link", name="Log").click()
    page.get_by_role("button", name="Verify the chain").click()
    expect(page.locator("aside")).to_contain_text("Intact")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator("#time")).to_contain_text("Back to now")
    expect(page.locator(".timeline")).not_to_contain_text("当心")
    page.get_by_role("link", name="Signals").click()
    expect(page.get_by_text("No signals yet")).to_be_visible()
    expect(page.get_by_role("button", name="Leave a signal")).to_have_count(0)
    page.get_by_role("button", name="Back to now").click()
    expect(page.locator("article")).to_contain_text("当心")


def test_documents_are_read_and_recalled_in_chinese_and_in_the_dark(page, server):
    server.lodemap("document", "add", "docs/refunds.md")
    page.emulate_media(color_scheme="dark")
    visit(page, server, "documents")
    dark = page.evaluate("() => getComputedStyle(document.body).backgroundColor")

    page.get_by_role("button", name="中文").click()
    page.get_by_placeholder("向文档提问").fill("refund")
    page.keyboard.press("Enter")
    page.locator("article h3 a").first.click()
    expect(page.locator(".lit").first).to_be_visible()
    page.get_by_role("button", name="浅色").click()
    page.reload()

    expect(page.get_by_role("link", name="地图")).to_be_visible()
    assert page.evaluate("() => getComputedStyle(document.body).backgroundColor") != dark


def test_a_reader_signs_in_with_a_token_and_is_offered_no_change(page, server):
    token = server.new_token("guest", "--role", "reader")
    page.goto(f"{server.url}/#view=review")
    page.get_by_placeholder("Token").fill("wrong 令牌")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("does not work here")

    page.get_by_placeholder("Token").fill(token)
    page.keyboard.press("Enter")

    expect(page.get_by_role("button", name="Accept")).to_be_disabled()


def test_every_phrase_has_its_chinese_and_no_script_writes_markup():
    scripts = "".join(file.read_text() for file in PAGE.rglob("*.js"))
    ours = (PAGE / "chinese.js").read_text().partition("THE_SERVERS")[0]

    assert set(re.findall(r'\bt\(\s*"(.+?)"', scripts)) == set(
        re.findall(r'^  "?(.+?)"?:(?: "|$)', ours, re.M)
    )
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|\.html\(|document\.write", scripts)
