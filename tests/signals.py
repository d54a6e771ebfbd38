"""Leaves and reads signals in a test's repository."""

import time

from tests.commands import lodemap
from tests.hooks import Agent

ORDERS = "src/shop/orders.py"
CANCEL = f"{ORDERS}#symbol:Order.cancel"


def run(shop, *arguments):
    outcome = lodemap(shop.root, *arguments, "--json")
    assert outcome.status == 0, outcome.stderr
    return outcome.json


def secrete(shop, target, message="Mind the depot", kind="DANGER", *options):
    return run(shop, "secrete", target, message, "--type", kind, *options)["signals"][0]


def sniff(shop, *arguments):
    return run(shop, "sniff", *arguments)["signals"]


def messages(shop, *arguments):
    return sorted(signal["message"] for signal in sniff(shop, *arguments))


def change(shop, path, old, new):
    file = shop.root / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def try_a_change(shop, *, before=None, undo=True, after=True):
    agent = Agent(shop.root)
    agent.prompt("make sessions last longer")
    if before is not None:
        agent.shell("pytest -q", ok=before)
    change(shop, "src/shop/sessions.py", "3600", "7200")
    agent.tool("Edit", "src/shop/sessions.py")
    agent.shell("pytest -q", "1 failed", ok=False)
    time.sleep(0.02)  # A file's time is coarser than the clock.
    change(shop, "src/shop/sessions.py", "7200", "3600" if undo else "5400")
    agent.shell("git checkout .")
    agent.shell("pytest -q", ok=after)
    agent.stop()
    return run(shop, "signal", "proposals")["signals"]
