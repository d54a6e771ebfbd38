"""The page does what was meant, once, and loses nothing."""

import time

from selenium.webdriver import Keys

from tests.hooks import Agent
from tests.servers import ok
from tests.signals import ORDERS, change

MARKUP = "<img src=x onerror=alert(1)><b>Mind</b>"
MONEY = "src/shop/money.py"
SCROLLED = "return Math.round(document.querySelector(arguments[0]).scrollTop)"
SAVE = "form.stack button:not([type])"


def names(shop):
    return sorted(each["name"] for each in shop.get("/concepts")["concepts"])


def actions(shop):
    return [each["action"] for each in shop.get("/corrections")["corrections"]]


def decide(page, keys, toast):
    """Gives the item that was decided."""
    [chosen] = page.texts("article h2") or [""]
    page.run("document.getElementById('toast').replaceChildren()")
    page.press(keys)
    page.see("#toast", toast)
    page.settle()
    return chosen


def test_concepts_are_reviewed_from_the_keyboard_and_each_step_is_undone(shop, page):
    before = names(shop)
    page.visit(view="review", project=shop.name, kind="concept")

    accepted, rejected = decide(page, "a", "Accepted"), decide(page, "r", "Rejected")
    renamed = decide(page, f"n{MARKUP}{Keys.ENTER}", "Renamed")
    assert names(shop) == sorted({*before, MARKUP} - {rejected, renamed})
    decide(page, "u", f"Undone: {renamed}")
    # Typed without a pause, and with letters that are decisions.
    assert decide(page, f"m{accepted}{Keys.ENTER}", "Merged") == renamed
    assert set(accepted) & set("arnmu") and actions(shop) == ["accept", "reject", "merge"]
    for name in (renamed, rejected, accepted):
        decide(page, "u", f"Undone: {name}")

    assert (names(shop), actions(shop)) == (before, [])


def test_a_double_click_or_a_stray_word_decides_no_more_than_was_meant(shop, page):
    page.visit(view="review", project=shop.name, kind="concept")

    page.press("summary")
    page.double_click("button", "Accept", pause=0.25)
    page.see("#toast", "Accepted")
    page.settle()

    assert actions(shop) == ["accept"] and not page.all("dialog")


def test_undo_goes_on_past_a_decision_that_was_undone_elsewhere(shop, page):
    page.visit(view="review", project=shop.name, kind="concept")
    first, second = decide(page, "a", "Accepted"), decide(page, "r", "Rejected")
    ok(shop.api.delete(f"/corrections/{shop.get('/corrections')['corrections'][-1]['id']}"))

    decide(page, "u", f"Undone: {second}")
    decide(page, "u", f"Undone: {first}")

    assert actions(shop) == []


def test_deciding_a_link_leaves_its_concept_to_be_decided(shop, page):
    shop.write("--- src/shop/sessions.py\nimport shop.money\n")
    waiting = [each["title"] for each in shop.get("/review", kind="concept")["items"]]

    for kind, key, toast in (("file", "a", "Accepted"), ("relation", "r", "Rejected")):
        page.visit(view="review", project=shop.name, kind=kind)
        decide(page, key, toast)

    page.visit(view="review", project=shop.name, kind="concept")
    assert sorted(page.texts(".list li span:last-child")) == sorted(waiting)


def test_a_proposed_signal_is_accepted_and_that_is_undone(shop, page):
    agent = Agent(shop.root, real=True)
    agent.prompt("make sessions last longer")
    change(shop, "src/shop/sessions.py", "3600", "7200")
    agent.tool("Edit", "src/shop/sessions.py")
    agent.shell("pytest -q", "1 failed", ok=False)
    change(shop, "src/shop/sessions.py", "7200", "3600")
    agent.shell("git checkout .")
    agent.shell("pytest -q")
    agent.stop()
    page.visit(view="review", project=shop.name)
    page.see("article", "failed the tests")

    page.press("margin")  # A signal cannot be merged, so there is no dialog to take the word.
    time.sleep(0.8)
    decide(page, "a", "Accepted")
    assert (len(shop.get("/signals")["signals"]), actions(shop)) == (1, [])
    decide(page, "u", "Undone")
    assert (len(shop.get("/proposed-signals")["signals"]), shop.get("/signals")["signals"]) == (1, [])


def test_rewording_a_signal_keeps_its_lines_and_its_text_and_says_who_did(served, shop, page):
    [left] = shop.post("/signals", target="to_cents", message="One\nTwo", type="TODO")["signals"]
    token = ok(served.client().post("/tokens", json={"actor": "bo", "grants": {shop.name: "writer"}}))[
        "secret"
    ]
    page.visit(token=token, view="signals", project=shop.name)

    page.click("button", "Edit")
    assert page.value("[name=message]") == "One\nTwo"
    page.fill("[name=message]", "   ")
    page.click(SAVE)
    page.see("dialog [role=alert]", "A message needs from 1")
    page.fill("[name=message]", "One\nTwo\nThree")
    ok(shop.api.patch(f"/signals/{left['id']}", json={"message": "Another's words"}))
    page.click(SAVE)
    page.see("dialog [role=alert]", "Another's words")
    assert page.value("[name=message]") == "One\nTwo\nThree"
    page.click(SAVE)

    page.see("article", "reworded by bo")
    [signal] = shop.get("/signals")["signals"]
    assert (signal["message"], signal["author"]) == ("One\nTwo\nThree", left["author"])
    change(shop, MONEY, "100", "1000")
    page.see("article [data-kind=stale]")
    page.click("button", "It still holds")
    page.miss("article [data-kind=stale]")
    page.double_click("button", "Remove", pause=0.1)
    page.see("dialog", "Remove this signal?")
    assert shop.get("/signals")["signals"]
    page.click(SAVE)
    page.see("main", "No signals yet")


def test_a_signal_is_left_here_and_the_slider_goes_back_to_before_it(shop, page):
    page.visit(view="signals", project=shop.name)
    page.click("button", "Leave a signal")
    page.fill("[name=message]", "当心")
    page.fill("[name=target]", f"src/nowhere.py{Keys.ENTER}")
    page.see("dialog [role=alert]", "src/nowhere.py")
    page.fill("[name=target]", ORDERS + Keys.ENTER)
    page.see("article", "当心")

    page.click("nav a", "Log")
    page.click("button", "Verify the chain")
    page.see("aside", "Intact")
    page.until(lambda: page.see("[type=range]").send_keys(Keys.ARROW_LEFT) is None)
    page.see("#time", "Back to now")
    page.miss(".timeline", "当心")
    page.click("nav a", "Signals")
    page.see("main", "No signals yet")
    assert not page.all("button", "Leave a signal")
    page.click("button", "Back to now")
    page.see("article", "当心")


def test_new_steps_and_going_back_keep_the_scrolling_the_focus_and_what_is_unfolded(shop, page):
    tasks = [shop.post("/tasks", text=f"task {number}")["id"] for number in range(20)]
    steps = f"/tasks/{tasks[0]}/steps"
    for number in range(30):
        shop.post(steps, action="ran", detail=f"step {number}\nmore")
    page.visit(view="tasks", project=shop.name)
    page.click(f".list a[data-key='{tasks[0]}']")
    page.click(".timeline summary", "step 28")

    def position():
        scrolled = [page.run(SCROLLED, each) for each in ("main", ".list")]
        return scrolled, page.run("return document.activeElement.textContent"), len(page.all("details[open]"))

    before = position()
    assert all(before[0]) and before[1:] == ("step 28", 1)
    shop.post(steps, action="ran", detail="the newest")
    page.see(".timeline", "the newest")
    assert position() == before

    page.press("1")
    page.see("main[data-view=ask]")
    page.driver.back()
    page.see(".timeline")
    page.until(lambda: position() == before)


def test_rules_are_accepted_added_and_removed(shop, page):
    def rules():
        return {each["text"]: each["status"] for each in shop.get("/rules")["rules"]}

    Agent(shop.root, real=True).prompt("From now on, never edit src/shop/money.py.")
    page.visit(view="review", project=shop.name)
    page.click("a", "Rules that wait for your word: 1")

    page.click("article button", "Accept")
    page.see("article[data-kind=accepted]")
    [said] = rules()
    page.click("button", "Add a rule")
    page.fill("[name=text]", MARKUP)
    page.click(SAVE)
    page.see("article", MARKUP)
    assert rules() == {said: "accepted", MARKUP: "accepted"}
    page.click(
        f"[data-key='remove {next(r['id'] for r in shop.get('/rules')['rules'] if r['text'] == said)}']"
    )
    page.click(SAVE)
    page.miss("article", "never edit")
    assert list(rules()) == [MARKUP]


def test_a_document_is_written_shown_safely_edited_against_another_and_deleted(shop, page):
    text = f"# Cents\n**Whole** {MARKUP}\n\n"
    text += f"[a](javascript:alert(1)) ![b](http://127.0.0.1/b.png) [c](../{MONEY})"
    page.visit(view="documents", project=shop.name)
    page.click("button", "Write")
    page.fill("[name=name]", "notes/cents.md")
    page.fill("[name=text]", text)
    page.reload()
    assert page.value("[name=text]") == text
    page.click("button", "Preview")
    page.see(".markdown strong", "Whole")
    page.click(SAVE)

    page.see("article h2", "Cents")
    page.see(".markdown", MARKUP)
    assert page.texts(".markdown a") == ["Picture: b"]
    page.click(".markdown .path")
    page.see("dialog", "def to_cents")
    page.press(Keys.ESCAPE)

    address = f"/documents/{page.place['document']}"
    page.click("button", "Edit")
    page.fill("[name=text]", "# Mine\nWords.")
    ok(shop.api.patch(address, json={"version": shop.get(address)["version"], "text": "# Theirs"}))
    page.click(SAVE)
    page.see("article pre", "# Theirs")
    assert (page.value("[name=text]"), shop.get(address)["text"]) == ("# Mine\nWords.", "# Theirs")
    page.click("button", "Replace it with mine")
    page.see("article h2", "Mine")

    page.click("button", "Delete")
    page.click(SAVE)
    page.miss("main", "Mine")
    assert shop.api.get(address).status_code == 404


def test_documents_are_uploaded_replaced_and_recalled(shop, page, tmp_path):
    def upload(key, **files):
        for name, content in files.items():
            (tmp_path / f"{name}.md").write_bytes(content)
        page.settle()
        page.see(f"[data-key='{key} file']").send_keys(
            "\n".join(str(tmp_path / f"{name}.md") for name in files)
        )

    page.visit(view="documents", project=shop.name)
    upload(
        "upload",
        banks="# 银行\n\n我们在三个工作日之内退款，因为银行每天只结算一次。\n".encode("gbk"),
        picture=b"\x89PNG\0\0" * 50,
    )
    page.see("[role=alert]", "picture.md is not text")
    page.click(".list a", "银行")
    page.see(".markdown", "三个工作日")

    upload("upload", banks="# 银行\n\n两天。\n".encode())
    page.see("dialog", "Replace what is saved")
    page.click(SAVE)
    page.see(".markdown", "两天")
    upload("replace", other="# 银行\n\n前言。\n\n## 结算\n\n银行每天结算一次。\n".encode())
    page.click(SAVE)
    page.see(".markdown", "前言")

    page.fill("[name=q]", f"多久结算{Keys.ENTER}")
    page.see(".passage mark", "结算")
    page.click(".passage a", "结算")
    page.see(".markdown .lit", "每天结算一次")


def test_recall_without_a_model_says_so_and_offers_it_to_who_may_install_it(served, shop, page):
    shop.post("/documents", name="why.md", text="# Why\nBecause of the banks.")
    page.visit(view="documents", project=shop.name, q="banks")
    page.see(".offer", "Searched by text alone")

    page.click("button", "Install the model")

    page.see(".offer [role=alert]", "Cannot download")
    token = ok(served.client().post("/tokens", json={"actor": "cy", "grants": {shop.name: "admin"}}))[
        "secret"
    ]
    page.visit(token=token, view="documents", project=shop.name, q="banks")
    page.see(".offer", "Whoever runs this server")
    assert not page.all(".offer button")
