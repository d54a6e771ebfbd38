"""Drives a real Chromium or Firefox, which `.ci/browsers/install` installs, through WebDriver."""

import json
import os
import shutil
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import pytest
from selenium import webdriver
from selenium.common import ElementNotInteractableException, StaleElementReferenceException
from selenium.webdriver import ActionChains

INSTALLED = Path(__file__).parents[1] / ".ci/browsers"
AXE = INSTALLED / "node_modules/axe-core/axe.min.js"
PATIENCE_SECONDS = 60
_WATCH_FOR_FAULTS = """
    const faults = (document.documentElement.dataset.faults = "", document.documentElement.dataset);
    addEventListener("error", (event) => (faults.faults += event.message));
    addEventListener("unhandledrejection", (event) => (faults.faults += event.reason));
    addEventListener("securitypolicyviolation", (event) => (faults.faults += `blocked ${event.blockedURI}`));
"""


def start_browser(name):
    """With its driver's path given, Selenium downloads nothing."""
    search = os.pathsep.join([os.environ["PATH"], str(INSTALLED / "gecko/bin")])
    driver = shutil.which({"chromium": "chromedriver", "firefox": "geckodriver"}[name], path=search)
    program = shutil.which(f"{name}-esr") or shutil.which(name)
    if not (driver and program):
        pytest.skip(f"needs {name} and its driver")
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = program
        options.add_argument("-headless")
        options.set_preference("intl.accept_languages", "en-US")
        return webdriver.Firefox(options, webdriver.FirefoxService(driver))
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--accept-lang=en-US"):
        options.add_argument(argument)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Page:
    """Whatever looks for something waits for it."""

    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def open(self, url, width=1280, height=800):
        self.driver.set_window_size(width, height)
        self.driver.get(f"{url}/health")
        self.driver.get(f"{url}/")
        self.run("localStorage.clear(); sessionStorage.clear(); localStorage.theme = 'light'")
        self.reload()

    def reload(self):
        assert not self.faults()
        self.driver.refresh()
        self.run(_WATCH_FOR_FAULTS)

    def faults(self):
        """Scripts' errors, and whatever the page's policy had to block."""
        return self.run("return document.documentElement.dataset.faults")

    def visit(self, **place):
        self.driver.execute_async_script(
            """const [hash, done] = arguments;
            if (location.hash === hash) return done();
            addEventListener("hashchange", () => setTimeout(done), { once: true });
            location.hash = hash;""",
            f"#{urlencode(place)}",
        )
        self.settle()

    def settle(self):
        self.until(lambda: not self.all("[aria-busy]"), "the page to finish loading")

    @property
    def place(self):
        return dict(parse_qsl(self.driver.current_url.partition("#")[2]))

    def until(self, condition, what="a condition"):
        end = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < end:
            try:
                if found := condition():
                    return found
            except (StaleElementReferenceException, ElementNotInteractableException):
                pass
            time.sleep(0.05)
        pytest.fail(
            f"Waited in vain for {what}. {self.faults()}\n{self.run('return document.body.innerText')}"
        )

    def all(self, selector, text=""):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((e) => e.textContent.includes(arguments[1]))",
            selector,
            text,
        )

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector
        )

    def see(self, selector, text=""):
        return self.until(lambda: self.all(selector, text), f"{selector} with {text!r}")[0]

    def miss(self, selector, text=""):
        self.until(lambda: not self.all(selector, text), f"no {selector} with {text!r}")

    def click(self, selector, text=""):
        self.settle()
        self.until(lambda: self.see(selector, text).click() is None)

    def double_click(self, selector, text="", pause=0.0):
        ActionChains(self.driver, 0).move_to_element(self.see(selector, text)).click().pause(
            pause
        ).click().perform()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def fill(self, selector, text):
        element = self.see(selector)
        element.clear()
        element.send_keys(text)

    def value(self, selector):
        return self.see(selector).get_property("value")

    def focused(self, attribute):
        return self.run("return document.activeElement.getAttribute(arguments[0])", attribute)

    def violations(self, *only):
        """What axe finds, with its best practices and WCAG 2.2 as well."""
        if not AXE.exists():
            pytest.skip("needs axe")
        if not self.run("return Boolean(window.axe)"):
            self.run(AXE.read_text())
        found = self.driver.execute_async_script(
            """const rules = { "target-size": { enabled: true } };
            const [runOnly, done] = arguments;
            const chosen = runOnly.length ? { runOnly } : { rules };
            window.axe.run({ ...chosen, resultTypes: ["violations"], preload: false })
                .then(({ violations }) => JSON.stringify(violations), String).then(done)""",
            list(only),
        )
        return [
            (each["id"], node["html"], node["failureSummary"])
            for each in json.loads(found)
            for node in each["nodes"]
        ]
