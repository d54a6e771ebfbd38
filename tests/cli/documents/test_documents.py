import json

import anyio
import pytest
from mcp import Client

from lodemap.cli.mcp.server import build_server
from lodemap.ingest.log import EventLog
from tests.commands import lodemap
from tests.shop import SHOP

NOTE = """# Session length

Sessions last an hour because the zanzibar auditors insisted. See src/shop/sessions.py.

## Turned down

A whole day was too risky on shared computers.
"""
METADATA = {
    "summary": "Why a login ends.",
    "tags": ["security"],
    "entities": [{"name": "Audit"}, {"name": "Vault team"}, {"name": "sessions"}],
    "relationships": [{"from": "Audit", "to": "Vault team", "type": "run_by"}],
}


@pytest.fixture
def root(repository):
    root = repository(SHOP + "--- .gitignore\nnotes/\n").root
    (root / "notes").mkdir()
    (root / "notes/a.md").write_text(NOTE)
    (root / "notes/a.json").write_text(json.dumps(METADATA))
    return root


def add(root, *more):
    return lodemap(root, "document", "add", "notes/a.md", "--json", *more)


def saved(root, *more):
    return lodemap(root, "document", "list", "--json", *more).json["documents"]


def recall(root, *question):
    return lodemap(root, "recall", "--json", *question).json


def test_plain_markdown_is_recalled_with_its_citation_and_neighbours_by_text_alone(root):
    add(root)

    answer = recall(root, "is it risky on a shared computer?")

    assert answer["results"][0]["citation"] == "notes/a.md:7-7"
    assert answer["results"][0]["heading"] == "Session length > Turned down"
    assert "zanzibar" in answer["context_groups"][0]["neighbours"][0]["text"]
    assert "text alone" in answer["note"]
    assert recall(root, "giraffe")["results"] == []


def test_a_chinese_question_finds_english_and_chinese_text(root):
    add(root)
    (root / "notes/b.md").write_bytes("# 退款\r\n\r\n退款在五天内到账。\r\n".encode("utf-16"))
    lodemap(root, "document", "add", "notes/b.md")

    assert recall(root, "会话为什么是一小时")["results"][0]["title"] == "Session length"
    assert recall(root, "退款多久到账")["results"][0]["text"] == "退款在五天内到账。"


def test_a_clash_needs_replace(root):
    add(root)
    (root / "notes/a.md").write_text("# Newer\nOstriches.")

    assert "--replace" in add(root).stderr
    assert [each["title"] for each in saved(root)] == ["Session length"]
    assert add(root, "--replace").json["replaces"]
    assert [each["title"] for each in saved(root)] == ["Newer"]
    assert recall(root, "zanzibar")["results"] == []


@pytest.mark.parametrize(
    ("metadata", "named"),
    [
        ('{"tags": "x"}', "`tags`"),
        ('{"title": " "}', "`title`"),
        ('{"entities": [{"type": "x"}]}', "`entities[0]`"),
        ('{"colour": 1}', "`colour`"),
        ('{"relationships": [{"from": "a", "to": "b"}]}', "`relationships[0].from`"),
        ('{"files": ["../outside"]}', "`files[0]`"),
        ("{", "a.json"),
    ],
)
def test_invalid_metadata_names_the_field_and_stores_nothing(root, metadata, named):
    (root / "notes/a.json").write_text(metadata)

    outcome = add(root, "--metadata-file", "notes/a.json")

    assert (outcome.status, named in outcome.stderr, saved(root)) == (2, True, [])


def test_paths_and_links_that_leave_the_project_are_refused(root):
    (root.parent / "outside.md").write_text("# Private")
    (root / "notes/link.md").symlink_to(root.parent / "outside.md")

    for arguments in (["../outside.md"], ["notes/link.md"], ["notes/a.md", "--source-file", "notes/link.md"]):
        assert "outside the project" in lodemap(root, "document", "add", *arguments).stderr
    assert saved(root) == []


def test_a_draft_folder_is_validated_without_being_saved_and_then_added(root):
    (root / "notes/a.md").rename(root / "notes/document.md")
    (root / "notes/a.json").rename(root / "notes/metadata.json")
    (root / "notes/source.md").write_text("User: why an hour?")

    assert lodemap(root, "document", "validate", "notes", "--json").json["files"] == ["src/shop/sessions.py"]
    assert saved(root) == []
    lodemap(root, "document", "add", "notes")
    assert lodemap(root, "document", "show", "notes", "--json").json["source"] == "User: why an hour?"
    assert (len(saved(root, "--tag", "Security")), saved(root, "--tag", "other")) == (1, [])


def test_relationships_lead_to_a_document_that_has_no_word_of_the_question(root):
    add(root, "--metadata-file", "notes/a.json")
    (root / "notes/b.md").write_text("# Rota\nKeys are changed on Mondays.")
    (root / "notes/b.json").write_text('{"entities": [{"name": "vault team"}]}')
    lodemap(root, "document", "add", "notes/b.md", "--metadata-file", "notes/b.json")

    groups = recall(root, "audit")["context_groups"]

    assert [group["document"]["title"] for group in groups] == ["Session length", "Rota"]
    assert groups[1]["evidence"][0]["relation"] == "run_by"
    assert len(recall(root, "audit", "--hops", "0")["context_groups"]) == 1


def test_entities_join_files_and_concepts_in_the_graph(root):
    add(root, "--metadata-file", "notes/a.json")
    statement = (
        "MATCH (d:Document)-[:DESCRIBES]->(:Entity)-[:SAME_AS]->(:Concept)-[:IMPLEMENTED_BY]->(f:File)"
        " RETURN d.title AS title, f.path AS path"
    )

    found = lodemap(root, "query", "--cypher", statement, "--json").json["results"]

    assert found == [{"title": "Session length", "path": "src/shop/sessions.py"}]


def test_context_shows_a_relevant_document_and_flags_it_once_its_code_changes(root):
    add(root)

    def shown(task):
        return lodemap(root, "context", task, "--json").json

    assert [each["stale"] for each in shown("sessions expire too early")["documents"]] == [False]
    assert shown("round to cents")["documents"] == []
    (root / "src/shop/sessions.py").write_text("SESSION_SECONDS = 60\n")
    assert "stale: src/shop/sessions.py changed" in shown("session seconds")["text"]


def test_deleting_needs_force_and_leaves_no_version_in_the_home_or_the_vault(root, home, tmp_path):
    (root / "notes/a.md").write_text(NOTE + "README.md, which no concept has, says so too.")
    add(root, "--metadata-file", "notes/a.json")
    add(root, "--replace", "--source-file", "notes/a.md")
    lodemap(root, "export", "obsidian", "--destination", tmp_path / "vault")

    def holders():
        files = [*home.rglob("*"), *(tmp_path / "vault").rglob("*")]
        words = (b"zanzibar", b"Session length")
        return [file for file in files if file.is_file() and any(word in file.read_bytes() for word in words)]

    assert holders()
    assert lodemap(root, "document", "delete", "notes/a.md").status == 2
    assert lodemap(root, "document", "delete", "notes/a.md", "--force").status == 0

    assert (holders(), saved(root), recall(root, "zanzibar")["results"]) == ([], [], [])
    with EventLog.open(home / "log.db") as log:
        digests = [digest for each in log.read(names=["document.added"]) for digest in each.event.payloads()]
        assert list(map(log.payload, digests)) == [None] * 5
    assert lodemap(root, "log", "verify").status == 0


def test_recall_is_the_same_after_a_replay_without_the_files(root):
    add(root, "--metadata-file", "notes/a.json")
    before = recall(root, "audit of sessions")
    (root / "notes/a.md").unlink()

    lodemap(root, "replay", "--reset")

    assert before["results"] and recall(root, "audit of sessions") == before


def test_deleting_takes_the_scanned_copies_of_a_file_that_is_gone_and_tells_of_one_that_is_not(root, home):
    (root / "kept.md").write_text("# Zanzibar\nThe auditors insisted.")
    lodemap(root, "document", "add", "kept.md")
    lodemap(root, "scan")
    assert "The map keeps the text of kept.md" in lodemap(root, "document", "delete", "kept.md").stderr
    (root / "kept.md").unlink()

    lodemap(root, "document", "delete", "kept.md", "--force")

    with EventLog.open(home / "log.db") as log:
        deltas = [each.event.read(log) for each in log.read(names=["files.scanned"])]
        assert not any(
            b"Zanzibar" in (log.payload(digest) or b"") for each in deltas for digest in each.payloads()
        )
    assert [file for file in home.rglob("*") if file.is_file() and b"Zanzibar" in file.read_bytes()] == []
    assert lodemap(root, "log", "verify").status == 0
    (root / "kept.md").write_text("# Zanzibar\nThe auditors insisted.")
    assert lodemap(root, "context", "zanzibar auditors", "--json").json["files"][0]["path"] == "kept.md"


def test_a_draft_is_not_mapped(root):
    (root / ".lodemap/drafts/a").mkdir(parents=True)
    (root / ".lodemap/drafts/a/document.md").write_text(NOTE)

    assert lodemap(root, "context", "zanzibar auditors", "--json").json["files"] == []


def test_an_agent_validates_adds_lists_gets_and_recalls_through_mcp(root):
    async def conversation():
        async with Client(build_server(str(root))) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            assert (await call("document_validate", file="notes/a.md"))["ok"]
            key = (await call("document_add", file="notes/a.md"))["id"]
            assert [each["id"] for each in (await call("document_list"))["documents"]] == [key]
            assert NOTE in (await client.call_tool("document_get", {"id": key})).content[0].text
            assert (await call("recall", question="auditors", limit=1))["results"][0]["document"] == key

    anyio.run(conversation)


def test_front_matter_is_metadata_and_no_heading(root):
    (root / "notes/a.md").write_text("---\ntitle: Rota\n---\nKeys are changed on Mondays.")
    add(root)

    (found,) = recall(root, "keys")["results"]

    assert (found["heading"], found["start"]) == ("Rota", 4)


def test_an_english_question_finds_chinese_text_by_words_alone(root):
    (root / "notes/a.md").write_text("# 约定\n订单的缓存每小时清理一次。\n", "utf-8")
    add(root)

    assert recall(root, "when is the order cache cleared?")["results"][0]["citation"] == "notes/a.md:2-2"


def test_a_chunk_of_nothing_but_markup_does_not_win_by_its_title(root):
    (root / "notes/a.md").write_text(f"# Refunds\n</div>\n## Time\n{'It takes a week to arrive. ' * 9}\n")
    add(root)

    assert recall(root, "refunds")["results"][0]["heading"] == "Refunds > Time"
