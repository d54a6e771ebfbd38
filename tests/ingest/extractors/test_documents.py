import io
import zipfile

import docx
import pptx
import pytest
from docx.oxml import OxmlElement
from reportlab.pdfgen.canvas import Canvas

from tests.outlines import extracted, names, parts, pointers

DOCUMENTS = {
    "a.md": (
        """
        ---
        title: x
        ---
        # Guide
        ```sh
        # no heading
        ```
        Use [it](b%20c.md#top), [[Notes|those]], ![[inner]] and <https://example.org/x.md>.

        Setting *up*
        ---
        见data/销售.csv和 `Cart.total`。
        """,
        [("Guide", 4, 12), ("Setting up", 10, 12)],
        {
            "Guide links b c.md#section:top",
            "Guide links #note:Notes",
            "Guide includes #note:inner",
            "Setting up mentions data/销售.csv",
            "Setting up mentions #symbol:Cart.total",
        },
    ),
    "deep.md": (">" * 999 + " a\n\n# After", [("After", 3, 3)], set()),
    "a.MDX": ("import Chart from './chart.jsx'\n\n# Title", [("Title", 3, 3)], {"includes ./chart.jsx"}),
    "a.rst": (
        """
        =====
        Guide
        =====

        .. toctree::
           :maxdepth: 1

           intro

        Usage
        -----
        See :doc:`this </ref/api>` and :meth:`~shop.Cart.total`.

        .. include:: more.rst
        """,
        [("Guide", 1, 14), ("Usage", 10, 14)],
        {
            "Guide links intro",
            "Usage links /ref/api",
            "Usage includes more.rst",
            "Usage mentions #symbol:shop.Cart.total",
        },
    ),
    "a.adoc": (
        "= Guide\n----\n== code\n----\n== Usage\ninclude::part.adoc[]\nxref:b.adoc#x[b]",
        [("Guide", 1, 7), ("Usage", 5, 7)],
        {"Usage includes part.adoc", "Usage links b.adoc#section:x"},
    ),
    "a.html": (
        '{% extends "base.html" %}\n<H1 id=a>Q&amp;<b>A</b></H1>\n'
        '<a href="b.html?x=1">b</a><!-- <h2>no</h2> -->',
        [("Q&A", 2, 3)],
        {"includes base.html", "Q&A links b.html"},
    ),
    "a.tex": (
        "\\section{On \\emph{rain}}\n% \\section{no}\n\\input{tables/one}\\texttt{rain\\_fall.csv}",
        [("On rain", 1, 3)],
        {"On rain includes tables/one", "On rain mentions rain_fall.csv"},
    ),
}


@pytest.mark.parametrize("path", DOCUMENTS)
def test_a_document_has_sections_and_links(path):
    text, sections, links = DOCUMENTS[path]

    found = extracted(path, text)

    assert parts(found) == sections
    assert links <= pointers(found)
    assert not any("example.org" in each for each in pointers(found))


def pdf(**options):
    stream = io.BytesIO()
    canvas = Canvas(stream, **options)
    for text in ("Cover", "Figures come from data/sales.xlsx"):
        canvas.drawString(50, 700, text)
        canvas.showPage()
    canvas.save()
    return stream.getvalue()


def test_a_pdf_has_pages():
    found = extracted("a.PDF", pdf())

    assert parts(found) == [("page 1", 1, 1), ("page 2", 2, 2)]
    assert pointers(found) == {"page 2 mentions data/sales.xlsx"}


def test_an_encrypted_or_truncated_pdf_says_so():
    assert extracted("a.pdf", pdf(encrypt="word")).problem == "encrypted with a password"
    assert "truncated" in extracted("a.pdf", pdf()[:200]).problem


def test_a_word_document_has_sections(tmp_path):
    document = docx.Document()
    document.add_heading("结果", 1)
    document.add_paragraph("From data/").add_run("sales.xlsx").bold = True
    document.add_heading("Detail", 2)
    document.save(tmp_path / "a.docx")

    found = extracted(tmp_path / "a.docx")

    assert parts(found) == [("结果", 1, 3), ("Detail", 3, 3)]
    assert pointers(found) == {"结果 mentions data/sales.xlsx"}


def test_slides_come_in_the_order_shown_with_their_notes(tmp_path):
    deck = pptx.Presentation()
    for title in ("Last", "First"):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
    slide.notes_slide.notes_text_frame.text = "Made by plot.py"
    deck.slides._sldIdLst.append(deck.slides._sldIdLst[0])
    deck.save(tmp_path / "a.pptx")

    found = extracted(tmp_path / "a.pptx")

    assert names(found) == ["slide 1: First", "slide 2: Last"]
    assert pointers(found) == {"slide 1: First mentions plot.py"}


@pytest.mark.parametrize("name", ["a.docx", "a.pptx", "a.xlsx", "a.ods"])
def test_an_archive_that_expands_too_far_is_refused(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", b" " * 12_000_000)

    assert "expands past the limit" in extracted(name, stream.getvalue()).problem


def test_a_word_document_with_macros_gives_its_tables_and_tracked_insertions():
    document, plain, with_macros = docx.Document(), io.BytesIO(), io.BytesIO()
    document.add_table(1, 1).cell(0, 0).text = "See a.csv"
    run = document.add_paragraph("Made by ").add_run("b.py").element
    run.addprevious(inserted := OxmlElement("w:ins"))
    inserted.append(run)
    document.save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(with_macros, "w") as new:
        kind = b"openxmlformats-officedocument.wordprocessingml.document.main"
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(kind, b"ms-word.document.macroEnabled.main"))

    assert extracted("a.docm", with_macros.getvalue()).text == "See a.csv\nMade by b.py\n"


def test_a_slide_gives_its_tables_and_groups(tmp_path):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "a.csv"
    shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "b.py"
    deck.save(tmp_path / "a.pptx")

    assert extracted(tmp_path / "a.pptx").text == "a.csv\nb.py\n"
