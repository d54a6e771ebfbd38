"""Writing, uploading and editing documents over HTTP, as the page does."""

from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest

from lodemap.domain.documents import LARGEST_DOCUMENT
from tests.servers import ok

CHINESE = "# 退款\n\n我们在三个工作日之内退款，因为银行每天只结算一次。\n超过三十天的订单不能退款。\n"


@pytest.fixture
def shop(served):
    return served.client(project="shop")


def upload(shop, name, content):
    return shop.post("/documents", json={"name": name, "content": b64encode(content).decode()})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_an_uploaded_file_reads_like_a_clean_one(shop, encoding):
    saved = ok(upload(shop, f"{encoding}.md", CHINESE.replace("\n", "\r\n").encode(encoding)))

    shown = ok(shop.get(f"/documents/{saved['id']}"))

    assert (shown["title"], shown["text"], shown["version"]) == ("退款", CHINESE, saved["version"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\x89PNG\0\0\x01\x02" * 50, "not text"), (b"a" * (LARGEST_DOCUMENT + 1), "limit"), (b"", "empty")],
    ids=["binary", "large", "empty"],
)
def test_an_upload_that_is_no_document_is_refused(shop, content, cause):
    refused = upload(shop, "refused.md", content)

    assert (refused.status_code, cause in refused.text) == (400, True)


def test_an_edit_keeps_the_source_and_given_metadata_and_follows_the_heading(shop):
    metadata = {"tags": ["money"], "files": ["src/shop/money.py"]}
    note = {"name": "edited.md", "text": "# Old\nOne.", "source": "A meeting.", "metadata": metadata}
    saved = ok(shop.post("/documents", json=note))
    address = f"/documents/{saved['id']}"

    ok(shop.patch(address, json={"version": saved["version"], "text": "# New\nTwo."}))

    shown = ok(shop.get(address))
    assert (shown["title"], shown["text"], shown["source"]) == ("New", "# New\nTwo.", "A meeting.")
    assert (shown["tags"], shown["files"]) == (metadata["tags"], metadata["files"])


def test_of_several_edits_of_one_version_only_one_is_saved(shop):
    saved = ok(shop.post("/documents", json={"name": "contested.md", "text": "Nobody's."}))
    address = f"/documents/{saved['id']}"

    def edit(number):
        return shop.patch(address, json={"version": saved["version"], "text": f"By {number}."}).status_code

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(edit, range(4)))

    assert sorted(statuses) == [200, 409, 409, 409]
    assert ok(shop.get(address))["text"] == f"By {statuses.index(200)}."


def test_without_a_model_recall_and_the_status_give_the_command(shop):
    assert ok(shop.get("/recall", params={"question": "why"}))["install"] == "lodemap embeddings install"
    assert ok(shop.get("/embeddings"))["install"] == "lodemap embeddings install"
    assert ok(shop.get("/recall", params={"question": "why", "mode": "text"}))["install"] == ""


def test_only_an_admin_of_all_projects_installs_a_model_and_cannot_name_a_folder(served):
    owner = served.client()
    token = ok(owner.post("/tokens", json={"actor": "lead", "grants": {"shop": "admin"}}))["secret"]

    assert served.client(token).post("/embeddings").status_code == 403
    assert owner.post("/embeddings", json={"folder": "models"}).status_code == 400
