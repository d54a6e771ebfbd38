"""With a real model, which the first run downloads from Hugging Face."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from lodemap.ingest.models.embedding import DEFAULT_MODEL, embed, install, installed
from lodemap.projections.documents.chunk_index import TextChunk
from lodemap.projections.vectors.projection import Matrix
from tests.commands import PROGRAM, lodemap, lodemap_process
from tests.residents import until
from tests.shop import SHOP
from tests.terminals import on_terminal

MODEL = "Xenova/all-MiniLM-L6-v2"
NOTES = """--- notes/pets.md
# Office
Puppies and kittens are welcome on Fridays.
--- notes/food.md
# Canteen
Soup and sandwiches are served at noon.
"""


@pytest.fixture(scope="session")
def model():
    return Path(snapshot_download(MODEL, allow_patterns=["*.json", "onnx/model_quantized.onnx"]))


@pytest.fixture
def root(repository):
    root = repository(SHOP + NOTES).root
    lodemap(root, "document", "add", "notes/pets.md")
    lodemap(root, "document", "add", "notes/food.md")
    return root


def recall(root, question="may I bring my dog?"):
    return lodemap(root, "recall", question, "--json").json


def stored(home):
    with closing(sqlite3.connect(next(home.rglob("vectors.db")))) as database:
        return database.execute("SELECT key, model, vector FROM vectors").fetchall()


def test_an_installed_model_finds_documents_tasks_and_signals_by_meaning(root, home):
    lodemap(root, "task", "start", "repair the automobile's engine")
    lodemap(root, "secrete", "src/shop/money.py", "Physicians and nurses get a rebate", "--type", "INSIGHT")
    assert recall(root)["results"] == [] and not (home / "models").exists()

    assert lodemap(root, "embeddings", "install", MODEL, "--json").json["dimensions"] == 384

    first = recall(root)["results"][0]
    assert (first["title"], first["why"]) == ("Office", ["vectors"])
    assert recall(root, "fixing a car motor")["related"][0]["kind"] == "task"
    assert recall(root, "discount for doctors")["related"][0]["kind"] == "signal"


def test_the_default_is_offered_at_a_terminal_and_matches_chinese_with_english(root):
    (root / "DESIGN.md").write_text("# 备份\n数据库每天凌晨复制到另一个机房。\n", "utf-8")

    with on_terminal([*PROGRAM, "recall", "soup"], root, CI="") as screen:
        screen.wait_for("served at noon")
        screen.wait_for("Download it now?")
        screen.type("y\n")
        screen.wait_for(f"Installed {DEFAULT_MODEL}", 500)

    assert recall(root, "可以带狗来上班吗？")["results"][0]["title"] == "Office"
    answer = recall(root, "how do we survive losing the data centre?")
    assert (answer["results"][0]["citation"], answer["install"]) == ("DESIGN.md:2-2", "")
    assert lodemap(root, "replay", "vectors", "--verify").status == 0


def test_the_model_is_offered_only_once(root, home):
    with on_terminal([*PROGRAM, "recall", "soup"], root, CI="") as screen:
        screen.wait_for("Download it now?")
        screen.type("\n")
        screen.wait_for("gets it later")

    with on_terminal([*PROGRAM, "recall", "soup"], root, CI="") as screen:
        screen.wait_for("`lodemap embeddings install` adds search by meaning")
        assert screen.process.wait(60) == 0
    assert installed(home / "models") is None


def test_the_end_of_a_chunk_counts_though_the_model_reads_less_at_once(home, model, tmp_path):
    short = shutil.copytree(model, tmp_path / "short")
    settings = json.loads((short / "tokenizer_config.json").read_text())
    (short / "tokenizer_config.json").write_text(json.dumps(settings | {"model_max_length": 48}))
    found, start = install(home, "short", short), "The meeting was moved to another day. " * 7

    dogs, taxes, question = embed(
        home, found, [start + "Puppies are welcome. " * 8, start + "Taxes are due. " * 8, "dogs"], str
    )

    assert dogs @ question > taxes @ question + 0.05


def test_weights_that_cannot_be_converted_are_refused_with_the_cause(root, model, tmp_path):
    other = shutil.copytree(model, tmp_path / "other", ignore=shutil.ignore_patterns("onnx"))
    (other / "model.safetensors").write_bytes(b"")
    (other / "config.json").write_text('{"model_type": "t5"}')

    assert "model_type is t5" in lodemap(root, "embeddings", "install", "--from", other).stderr


def test_another_model_rebuilds_the_index_and_a_broken_one_changes_nothing(root, home, model, tmp_path):
    lodemap(root, "embeddings", "install", "--from", model)
    before = lodemap(root, "embeddings", "status", "--wait", "--json").json
    old = {row[1] for row in stored(home)}
    other = shutil.copytree(model, tmp_path / "other")
    weights = other / "onnx/model_quantized.onnx"
    whole = weights.read_bytes()

    weights.write_bytes(whole[:1000])
    assert "cannot be run" in lodemap(root, "embeddings", "install", "--from", other).stderr
    assert lodemap(root, "embeddings", "status", "--json").json == before
    weights.write_bytes(whole + b"\x32\x01x")  # The same network, with a description.
    lodemap(root, "embeddings", "install", "--from", other)
    assert lodemap(root, "embeddings", "status", "--json").json["embedded"] == 0
    assert recall(root)["results"][0]["title"] == "Office"
    assert old.isdisjoint(row[1] for row in stored(home))


def test_deleting_a_document_leaves_its_vectors_in_no_file(root, home, model):
    lodemap(root, "embeddings", "install", "--from", model)
    recall(root)
    before = stored(home)

    lodemap(root, "document", "delete", "Office", "--force")

    (gone,) = [row[2] for row in set(before) - set(stored(home)) if not row[0].startswith("concept:")]
    assert not any(gone[:64] in file.read_bytes() for file in (home / "projections").rglob("*.db*"))


def test_forgetting_a_design_note_takes_its_vectors(root, home, model):
    lodemap(root, "embeddings", "install", "--from", model)
    (root / "DESIGN.md").write_text("# Storage\nEverything is kept on tape.\n")
    assert recall(root, "magnetic cartridges")["results"][0]["citation"] == "DESIGN.md:2-2"
    (gone,) = [row[2] for row in stored(home) if row[0].startswith("note:")]
    (root / "DESIGN.md").unlink()

    lodemap(root, "forget", "--path", "DESIGN.md", "--yes")

    assert not any(gone[:64] in file.read_bytes() for file in (home / "projections").rglob("*.db*"))


@pytest.mark.parametrize(
    ("change", "how"),
    [
        ("UPDATE vectors SET vector = (SELECT max(vector) FROM vectors)", "changed"),
        ("INSERT INTO vectors SELECT 'unknown', model, vector FROM vectors LIMIT 1", "extra"),
    ],
)
def test_verifying_finds_a_wrong_vector_and_a_rebuild_mends_it(root, home, model, change, how):
    lodemap(root, "embeddings", "install", "--from", model)
    task = lodemap(root, "task", "start", "repair the engine", "--json").json["id"]
    recall(root)
    lodemap(root, "task", "close", task, "--summary", "It runs.")
    recall(root)
    sound = lodemap(root, "replay", "vectors", "--verify", "--json").json
    assert (sound["ok"], sound["projections"][0]["comparison"]["rows"]) == (True, len(stored(home)))
    (folder,) = home.glob("projections/*/vectors")
    with closing(sqlite3.connect(folder / "vectors.db")) as database, database:
        database.execute(change)
    (folder / "seal").unlink()
    (folder / "projection.json").touch()

    found = lodemap(root, "replay", "vectors", "--verify", "--json")

    assert found.status == 1
    assert {each["how"] for each in found.json["projections"][0]["comparison"]["differences"]} == {how}
    lodemap(root, "replay", "vectors", "--reset")
    assert recall(root)["results"][0]["title"] == "Office"
    assert lodemap(root, "replay", "--verify").status == 0


def test_the_resident_builds_the_index_in_the_background(root, home, model, resident, tmp_path):
    lodemap_process(root, "embeddings", "install", "--from", model)
    (root / "long.md").write_text("".join(f"# Part {n}\nText {n}.\n" for n in range(60)))

    lodemap_process(root, "document", "add", "long.md")

    def copied():
        """The resident keeps the file locked, and any command would index by itself."""
        shutil.rmtree(copy := tmp_path / "copy", ignore_errors=True)
        copy.mkdir()
        with suppress(sqlite3.DatabaseError, FileNotFoundError, StopIteration):  # It is being written.
            for file in home.rglob("vectors.db*"):
                shutil.copy(file, copy)
            return stored(copy)
        return []

    assert until(lambda: len(copied()) >= 62, seconds=60)


def test_the_shortlist_of_a_large_index_holds_the_nearest_vector():
    random = np.random.default_rng(0)
    rows = random.standard_normal((9000, 100)).astype(np.float32) / 10
    passages = [TextChunk(str(n), "document", "", "", "") for n in range(len(rows))]
    matrix = Matrix(passages, {str(n): row.astype(np.float16).tobytes() for n, row in enumerate(rows)})

    for number in (0, 4321, 8999):
        assert matrix.cosines(rows[number] + rows[7] / 2).argmax() == number
