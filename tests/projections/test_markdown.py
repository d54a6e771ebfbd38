import pytest

from lodemap.projections.browsing.markdown import Element, parse_markdown


def every(elements):
    for each in elements:
        if isinstance(each, Element):
            yield each
            yield from every(each.children)


@pytest.mark.parametrize(
    "address",
    ["javascript:alert(1)", "JaVa&#x53;cript:x", "data:image/png;base64,AA", "//host/x", "app://x"],
)
def test_only_web_mail_and_relative_addresses_are_kept(address):
    parsed = parse_markdown(f"[a]({address}) ![b]({address}) [c](https://example.org) [d](../x.md)")

    kept = [each.address for each in every(parsed.elements) if each.address]
    assert kept == ["https://example.org", "../x.md"]


def test_html_stays_text():
    [paragraph] = parse_markdown("<script>alert(1)</script>").elements

    assert (paragraph.tag, paragraph.children) == ("p", ["<script>alert(1)</script>"])


def test_blocks_keep_their_lines_after_front_matter():
    parsed = parse_markdown("---\ntitle: x\n---\n# Head\n\n3. one\n   two\n")

    assert [(each.tag, each.lines, each.first_number) for each in parsed.elements] == [
        ("pre", (1, 3), None),
        ("h1", (4, 4), None),
        ("ol", (6, 7), 3),
    ]


def test_deep_nesting_keeps_its_text_in_a_shallow_tree():
    elements = list(every(parse_markdown("*" * 4000 + "deep" + "*" * 4000).elements))

    assert len(elements) < 100 and "deep" in elements[-1].children
