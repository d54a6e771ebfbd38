"""Each test has a project of its own on its module's server, and runs in each browser."""

import uuid

import pytest

from tests.browsers import Page, start_browser
from tests.servers import ok
from tests.shop import SHOP


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with start_browser(request.param) as driver:
        yield driver


@pytest.fixture
def project(served, repository, monkeypatch):
    """Makes a repository that the server knows, with its `name` and its `api`. Real hooks reach it too."""
    for name in ("LODEMAP_HOME", "LODEMAP_RESIDENT", "LODEMAP_IDLE_SECONDS"):
        monkeypatch.setenv(name, served.environment[name])

    def make(fixture=SHOP):
        name = f"p{uuid.uuid4().hex[:8]}"
        made = repository(f"{fixture}--- .name\n{name}\n", name)
        assert served.lodemap("scan", folder=made.root).status == 0
        made.name, made.api = name, served.client(project=name)
        made.get = lambda path, **query: ok(made.api.get(path, params=query))
        made.post = lambda path, /, **body: ok(made.api.post(path, json=body))
        return made

    return make


@pytest.fixture
def shop(project):
    return project()


@pytest.fixture
def page(browser, served):
    """Signed in. A script's error, a breach of the policy, or text that became markup fails the test."""
    page = Page(browser)
    page.open(served.url)
    page.visit(token=served.token, project="shop")
    yield page
    faults, markup = page.faults(), page.all("main img, main b, main script, dialog img, dialog b")
    browser.get("about:blank")
    assert (faults, markup) == ("", [])
