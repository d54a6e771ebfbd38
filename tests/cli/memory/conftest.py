import pytest

from tests.shop import SHOP

CLIENT = """\
--- api/openapi.yaml
openapi: 3.0.0
components: {schemas: {User: {properties: {name: {type: string}}}}}
--- web/types.gen.ts
// This file is auto-generated from api/openapi.yaml by `npm run generate`. Do not edit.
export type User = { name: string }
--- src/shop/cache.py
def cache_key(user, page):
    return f"{page}"
--- src/shop/fetch.py
def fetch_dashboard(user):
    return load(user)
"""


@pytest.fixture
def shop(repository, monkeypatch):
    monkeypatch.setenv("LODEMAP_HOOK_SECONDS", "60")
    made = repository(SHOP)
    made.commit("Add the dashboard", CLIENT)
    return made
