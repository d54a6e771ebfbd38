import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lodemap.cli.app.application import Application
from lodemap.cli.app.context import context
from lodemap.cli.app.request import Request
from lodemap.cli.app.scan import replay
from lodemap.domain.facts import Symbol
from lodemap.projections.text.documents import index_document, read_bag, read_sequence
from lodemap.projections.text.outline import LONGEST_PASSAGE, outline
from lodemap.projections.text.terms import LINE_END, spelled_terms, terms, words


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        ("bulk_update", ["bulkupdate", "bulk", "update"]),
        ("parseHTTPResponse", ["parsehttpresponse", "parse", "http", "response"]),
        ("allowedURLs", ["allowedurls", "allowed", "urls"]),
        ("__init__", ["init"]),
        ("会员升级，user_id", ["会员", "员升", "升级", "userid", "user", "id"]),
        ("Größe", ["grösse"]),
    ],
)
def test_identifiers_split_into_words(token, expected):
    assert words(token) == expected


def test_spellings_of_one_name_meet():
    assert terms("bulk_update").tolist() == terms("BulkUpdates").tolist()


@given(st.text())
def test_a_task_and_a_file_are_cut_into_the_same_terms(text):
    found = terms(text).tolist()

    assert [key for key in found if key != LINE_END] == [key for key, _ in spelled_terms(text)]
    assert found.count(LINE_END) == text.count("\n")


@given(
    st.lists(st.sampled_from(["", "x = 1", "}"]), max_size=200),
    st.lists(st.tuples(st.integers(1, 220), st.integers(0, 90))),
)
def test_passages_cover_each_line_with_a_term_exactly_once(lines, ranges):
    symbols = [Symbol("f", "function", start, start + size) for start, size in sorted(ranges)]
    stored_bag, stored_sequence = index_document("a.py", "\n".join(lines).encode(), symbols)
    bag = read_bag(stored_bag)

    cut = outline(bag.vocabulary(), read_sequence(stored_sequence, bag), symbols)

    covered = [
        line for start, end in zip(cut.starts, cut.ends, strict=True) for line in range(start, end + 1)
    ]
    assert covered == sorted(set(covered))
    assert {number for number, line in enumerate(lines, 1) if "x" in line} <= set(covered)
    assert all(cut.ends - cut.starts < LONGEST_PASSAGE)
    assert all(cut.ends <= len(lines))


@pytest.mark.parametrize("seed", range(3))
def test_catching_up_step_by_step_equals_rebuilding(repository, home, seed):
    draw = random.Random(seed)
    names = ["order", "refund", "cart", "price", "session", "stock", "parcel", "tax"]

    def module(name):
        other, verb = draw.sample(names, 2)
        body = f"def {verb}_{other}():\n    return {other}.{draw.choice(names)}\n"
        return f"--- {name}.py\nimport {other}\n{body}"

    project = repository("".join(module(f"{name}{n or ''}") for name in names for n in range(3)))
    app = Application(home)
    request = Request(app, project.root)
    try:
        for _ in range(12):
            name = draw.choice(names)
            project.write(module(name))
            if draw.random() < 0.3:
                (project.root / f"{name}.py").unlink()
            if draw.random() < 0.5:
                project.commit(" ".join(draw.sample(names, 2)))
            caught_up = context(request, "refund the price of a parcel", limit=20)
        replay(request, ["tables", "links", "text"], reset=True)

        assert len(caught_up.files) > 5
        assert context(request, "refund the price of a parcel", limit=20) == caught_up
    finally:
        app.close()
