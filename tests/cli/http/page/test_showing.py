"""What the page shows is true, current and readable."""

import base64
import io
import signal

from PIL import Image
from selenium.webdriver import Keys

from lodemap.cli.app.parallel_index import FEWEST_FILES
from tests.hooks import Agent
from tests.servers import Server, ok
from tests.shop import SHOP
from tests.signals import ORDERS, change

MARKUP = "<img src=x onerror=alert(1)><b>Mind</b>"
MONEY = "src/shop/money.py"
NOTES = """
--- web/Notes.vue
<script>
import { addNote } from "./api";
export default { methods: { submit() { addNote(this.text); } } };
</script>
--- web/api.js
export function addNote(text) { return fetch("/notes", { method: "POST", body: text }); }
--- server/app.py
from flask import Flask
from server.store import insert_note
app = Flask(__name__)

@app.post("/notes")
def add():
    return insert_note()

@app.get("/notes/count")
def count():
    return "0"
--- server/store.py
def insert_note():
    db.execute("insert into notes (text) values (?)")
--- schema.sql
create table notes (text text);
"""
SMALLEST_TEXT = """
    const texts = [...document.querySelectorAll(".graph text")];
    return Math.min(...texts.map((e) => e.getAttribute("font-size") * e.getScreenCTM().a));
"""


def box(page, name):
    return page.run(
        "return arguments[0].getBoundingClientRect().toJSON()", page.see(f'.node[data-id="{name}"]')
    )


def test_ask_shows_source_functions_and_warnings_as_text_and_follows_an_edit(shop, page):
    shop.write(f"--- src/shop/vouchers.py\ndef redeem_voucher():\n    return '{MARKUP}'\n")
    shop.post("/signals", target="redeem_voucher", message=MARKUP, type="DANGER")
    page.visit(view="ask", project=shop.name)

    page.press("redeem_voucher fails", Keys.ENTER)

    page.see(".files li:first-child .why", "defines redeem_voucher")
    page.see(".files li:first-child .source", MARKUP)
    page.see(".files mark", "redeem_voucher")
    page.see(".functions li:first-child", "redeem_voucher")
    page.see("aside .signal", MARKUP)
    page.see(".region", "1–2")
    assert "token" not in page.place and not page.all(".provisional, [data-kind=stale]")

    shop.write("--- src/shop/vouchers.py\nimport os\n\n\ndef redeem_voucher():\n    return os.sep\n")

    page.see("aside .signal [data-kind=stale]")
    page.click(".region", "4–5")
    page.see("dialog .lit", "def redeem_voucher")


def test_a_provisional_answer_says_so_until_it_is_final(served, repository, page):
    filler = "".join(f"--- notes/{number}.txt\n{number}\n" for number in range(FEWEST_FILES))
    large = repository(f"{SHOP}{filler}--- .name\n{page.driver.name}\n", f"large-{page.driver.name}")
    assert served.lodemap("project", "add", str(large.root)).status == 0
    # It may be final before the test looks.
    page.run("""
        const main = document.querySelector("main");
        const note = () => main.querySelector(".provisional") && (sessionStorage.early = main.textContent);
        new MutationObserver(note).observe(main, { childList: true, subtree: true });""")

    page.visit(view="ask", project=large.root.name, q="issue_refund pays twice")

    early = page.run("return sessionStorage.early")
    assert "still being indexed" in early and "src/shop/refunds.py" in early
    page.miss(".provisional")
    page.see(".files .source", "gateway.credit")


def test_a_concepts_impact_is_its_own_and_says_how_far_it_looked(project, page):
    chain = "".join(
        f"--- src/step{n}/part.py\nfrom step{n - 1}.part import go{n - 1}\ndef go{n}(): go{n - 1}()\n"
        for n in range(1, 6)
    )
    made = project(f"--- src/step0/part.py\ndef go0(): ...\n{chain}")
    made.post("/corrections", action="create", concept="base", values=["src/step0/part.py"])
    made.write(
        "--- src/other/base.py\ndef base(): ...\n--- src/other/user.py\nfrom other.base import base\nbase()\n"
    )
    page.visit(view="map", project=made.name)

    page.click(".node[data-id=base] .name")

    page.see(".reach", "Followed for 3 links. More may lie beyond.")
    assert page.texts(".dependent small") == ["src/step1/", "src/step2/", "src/step3/"]
    page.click("button", "Look further")
    page.see(".reach", "Followed to the end.")
    page.see(".dependent", "src/step5/")


def test_the_map_is_in_layers_with_arrows_and_sizes_and_is_used_from_the_keyboard(shop, page):
    shop.post("/signals", target=f"{MONEY}#symbol:to_cents", message="Rounds down", type="DANGER")
    page.visit(view="map", project=shop.name)
    money = next(each["id"] for each in shop.get("/concepts")["concepts"] if MONEY in each["files"])

    assert box(page, "refunds")["bottom"] < box(page, "orders")["top"] < box(page, money)["top"]
    assert box(page, "orders")["height"] > box(page, "refunds")["height"]
    arrow = page.see(".edge[data-source=refunds][data-target=orders]")
    page.see(f"marker{arrow.get_attribute('marker-end').removeprefix('url(').removesuffix(')')}")
    fitted = box(page, "orders")["width"]
    page.press("+", "+")
    assert box(page, "orders")["width"] > 1.5 * fitted
    page.press("-", "f")
    page.until(lambda: abs(box(page, "orders")["width"] - fitted) < 1)

    assert page.focused("data-kind") == "DANGER"
    page.press(Keys.ARROW_UP)
    assert page.focused("data-id") == "orders"
    page.press(Keys.ARROW_DOWN, " ")
    page.see(".node[data-id=orders][data-mark=direct]")
    page.see(".node[data-id=refunds][data-mark=indirect]")
    page.press(Keys.ENTER)
    page.until(lambda: page.focused("data-id") == MONEY)
    page.press(Keys.ENTER)
    page.until(lambda: page.focused("data-id") == "to_cents")
    page.press(" ")
    page.see(".impact", "Rounds down")
    page.press(Keys.ESCAPE)
    page.until(lambda: page.focused("data-id") == MONEY)
    page.double_click(".node .name", "money.py")
    page.see(".node[data-id=to_cents]")


def test_a_crowded_map_stays_legible_and_its_search_finds_what_is_not_drawn(project, page):
    parts = (
        f"--- src/big/a_long_module_name_{n}.py\nimport big.a_long_module_name_{n // 3}\n" for n in range(60)
    )
    made = project("".join(parts) + "--- notes/loose.txt\nNo concept has this.\n")
    made.post("/corrections", action="create", concept="all", values=["src/big"])
    page.driver.set_window_size(700, 800)

    for everything in ("", "1"):
        page.visit(view="map", project=made.name, concept="all", all=everything)
        assert page.run(SMALLEST_TEXT) > 10.95
        assert (len(page.all(".node")) == 60) == bool(everything)
    assert page.run("return document.documentElement.scrollWidth <= innerWidth")

    page.visit(view="map", project=made.name)
    page.press("/", "name_59", Keys.ENTER)
    page.see('.node[data-mark=chosen][data-id="src/big/a_long_module_name_59.py"]')
    page.fill("[name=find]", "loose")
    page.click(".matches a", "loose.txt")
    page.see(".impact h2", "loose.txt")


def test_the_map_is_saved_as_a_picture(page):
    page.visit(view="map", project="shop")
    page.run("window.HTMLAnchorElement.prototype.click = function () { sessionStorage.saved = this.href; }")

    page.click("button", "Save picture")

    saved = page.until(lambda: page.run("return sessionStorage.saved"))
    picture = Image.open(io.BytesIO(base64.b64decode(saved.partition(",")[2]))).convert("RGB")
    middle = picture.crop((0, picture.height // 4, picture.width, 3 * picture.height // 4))
    assert picture.width >= 1800 and len(set(middle.tobytes())) > 100


def test_impact_shows_what_it_could_not_see(shop, page):
    shop.write(
        "--- src/shop/loose.py\ndef stop(thing):\n    thing.cancel()\n"
        "--- src/shop/jobs.py\nclass Job:\n    def cancel(self): ...\n"
    )

    page.visit(view="map", project=shop.name, file=ORDERS, node="Order.cancel")

    page.see(".gap", "of unknown type")
    page.click(".gap .path", "src/shop/loose.py:2")
    page.see("dialog .lit", "thing.cancel()")


def test_a_flow_runs_from_the_page_to_the_table(project, page):
    page.visit(view="flows", project=project(NOTES).name)

    way = ["view web/Notes.vue", "request web/api.js", "route POST /notes", "handler server/app.py"]
    tops = [box(page, each)["top"] for each in (*way, "query server/store.py", "table notes")]
    assert tops == sorted(set(tops))
    page.click('.node[data-id="route GET /notes/count"] .name')
    page.see("aside", "No way from it to a table was found.")
    page.click('.node[data-id="table notes"] .name')
    page.click(".steps .path", "insert_note")
    page.see("dialog .lit", "insert into notes")


def test_a_branchs_changes_show_with_their_risks_as_they_are_made(shop, page):
    shop.git("checkout", "-qb", "rates")
    page.visit(view="changes", project=shop.name)
    page.see("main", "Nothing differs from main.")

    change(shop, MONEY, "to_cents(amount)", "to_cents(amount, rate)")

    page.see("aside pre", "tests/test_orders.py")
    page.click("article[data-kind=high] .path", f"{ORDERS}:9")
    page.see("dialog .lit", "to_cents(line.price)")


def test_a_task_whose_tests_failed_looks_failed_wherever_it_shows(shop, page):
    page.visit(view="tasks", project=shop.name)
    page.see("main", "No tasks yet")
    agent = Agent(shop.root, real=True)

    agent.prompt(f"make the refund of an order faster {MARKUP}")
    change(shop, ORDERS, "self.cancelled = True", "self.cancelled = 1")
    agent.tool("Edit", ORDERS)
    agent.shell("pytest", ok=False)
    agent.stop()

    page.see("article .timeline", "closed the task")
    page.see("article h2", MARKUP)
    assert page.texts(".list .badge") == page.texts("article .badge") == ["tests failed"]
    page.click("a", "Its thread")
    page.see(".attempts [data-kind=failed]")
    page.see("article", "unfinished")
    page.see("article", ORDERS)
    page.visit(view="ask", project=shop.name, q="make the refund of an order faster")
    page.see("aside :is([data-kind=failed], [data-kind=open])")
    assert not page.all("[data-kind=passed]")


def test_an_address_never_shows_or_acts_on_another_project(shop, page):
    page.visit(view="signals", project="nowhere")
    page.see("main", "There is no project called nowhere")
    assert page.place["project"] == "nowhere" and not page.all("header nav")

    page.click("main a", "payroll")
    page.see("main", "No signals yet")
    page.visit(view="signals", project=shop.name)
    page.click("button", "Leave a signal")
    page.fill("[name=message]", "Half a thought")
    page.driver.back()

    page.miss("dialog")
    page.until(lambda: "payroll" in page.driver.title)
    page.click("button", "Leave a signal")
    assert page.value("[name=message]") == ""
    page.driver.forward()
    page.until(lambda: shop.name in page.driver.title)
    page.click("button", "Leave a signal")
    assert page.value("[name=message]") == "Half a thought"


def test_the_page_says_who_is_signed_in_and_when_that_ends(served, page):
    def sign_in(secret):
        page.fill("[name=token]", secret + Keys.ENTER)

    owner = served.client()
    token = ok(owner.post("/tokens", json={"actor": "guest", "grants": {"shop": "reader"}}))["secret"]
    page.visit(view="review", project="shop")
    page.click("button", "Sign out")
    page.reload()
    sign_in("wrong 令牌")
    page.see("main [role=alert]", "does not know that token")

    sign_in(token)
    page.see(".who", "guest reader")
    page.see("button:disabled", "Accept")
    ok(owner.delete("/tokens/guest"))

    page.see("main [role=alert]", "That token was revoked.")
    assert not page.all(".who, header select, article")


def test_a_server_that_hangs_or_stops_is_reported_and_its_return_is_noticed(repository, home, page):
    with Server(home, repository(SHOP).root) as server:
        page.open(server.url)
        page.visit(token=server.token, view="signals")
        page.see("main", "No signals yet")

        server.process.send_signal(signal.SIGSTOP)
        server.lodemap("secrete", MONEY, "Left meanwhile", "--type", "TODO")
        page.see("#trouble", "The server does not answer.")
        server.process.send_signal(signal.SIGCONT)
        page.miss("#trouble p")
        page.see("article", "Left meanwhile")

        server.kill()
        page.see("#trouble", "may be out of date")
        page.see("article", "Left meanwhile")


def test_in_chinese_matches_are_marked_and_errors_are_chinese(shop, page):
    shop.write("--- src/shop/login.py\ndef check(password):\n    # 校验旧密码\n    return password\n")
    page.click("button", "中文")

    page.visit(view="ask", project=shop.name, q="请校验旧密码")
    page.see(".files mark", "校验旧密码")
    page.see(".files mark", "password")
    for place, error in [
        ({"view": "map", "concept": "nothing"}, "项目中没有概念 nothing。"),
        ({"view": "changes", "base": "nothing"}, "nothing 不是这个仓库的提交。请给出分支"),
        ({"view": "tasks", "task": "ffff"}, "项目中没有任务 ffff。"),
    ]:
        page.visit(project=shop.name, **place)
        page.see("main [role=alert]", error)
    unknown = "import('/words.js').then((words) => arguments[0](words.errorWords(409, 'Novel.', 'Hint.')))"
    assert page.driver.execute_async_script(unknown) == ["当前状态不允许这样做。", "Novel. Hint."]


def test_axe_finds_nothing_in_any_view_in_either_theme(project, page):
    made = project(SHOP + NOTES.lstrip())
    made.git("checkout", "-qb", "rates")
    change(made, MONEY, "to_cents(amount)", "to_cents(amount, rate)")
    for kind in ("DANGER", "TODO", "SAFE", "INSIGHT"):
        made.post("/signals", target=MONEY, message=kind.title(), type=kind)
    made.post("/rules", text="Never round cents", path=[MONEY])
    made.post(
        "/documents",
        name="cents.md",
        text="# Cents\n### Why\n[Money](src/shop/money.py) in `cents`.\n\n|a|\n|-|\n|b|",
    )
    task = made.post("/tasks", text="round the cents")["id"]
    made.post(f"/tasks/{task}/steps", action="modified", paths=[MONEY])
    made.post(f"/tasks/{task}/steps", action="tested", detail="pytest", ok=False)
    places = [
        {"view": "ask", "q": "to_cents rounds the cents"},
        {"view": "map", "node": "orders", "find": "o"},
        {"view": "flows", "node": "table notes"},
        *({"view": view} for view in ("changes", "review", "signals", "rules", "tasks", "documents", "log")),
        {"view": "tasks", "threads": 1},
        {"view": "documents", "q": "cents"},
        {"view": "documents", "edit": 1},
        {"view": "signals", "at": made.get("/events")["head"]["position"] - 1},
    ]

    def in_both_themes():
        light = page.violations()
        page.run("document.documentElement.dataset.theme = 'dark'")
        return light + page.violations("color-contrast", "link-in-text-block")

    found = []
    for number, place in enumerate(places):
        page.driver.set_window_size(700 if number % 2 else 1400, 800)
        page.visit(project=made.name, **place)
        assert not page.all(".failure[role=alert]:not(:empty)")
        found += in_both_themes()
    page.visit(project=made.name, view="signals")
    page.click("button", "Leave a signal")
    found += in_both_themes()
    page.press(Keys.ESCAPE)
    page.click("button", "Sign out")
    page.see("[name=token]")

    assert found + in_both_themes() == []
    page.run("document.querySelector('main').append(document.createElement('button'))")
    assert [rule for rule, *_ in page.violations("button-name")] == ["button-name"]
