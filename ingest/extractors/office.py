"""Extractors for PDF, Word and PowerPoint files: their prose, by page, section or slide."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from lodemap.domain.facts import LINKS
from lodemap.ingest.extractors import archives
from lodemap.ingest.extractors.mentions import add_link, add_mentions
from lodemap.ingest.extractors.parts import Parts
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable

MOST_PAGES = 1000
_LARGEST_EXPANSION = 256 * 1024**2
"""The libraries hold a whole document in memory."""
_WORD_WITH_MACROS = "application/vnd.ms-word.document.macroEnabled.main+xml"


def pdf(source: Source) -> Extraction:
    import pypdfium2

    archives.check_size(source)
    parts = Parts()
    with archives.errors_as_unreadable("a PDF file"), source.open() as stream:
        try:
            document = pypdfium2.PdfDocument(stream)
        except pypdfium2.PdfiumError as error:
            if "password" in str(error):
                raise Unreadable(archives.ENCRYPTED) from error
            raise
        with closing(document):
            bookmarks: dict[int, list[str]] = {}
            for mark in document.get_toc():
                if destination := mark.get_dest():
                    bookmarks.setdefault(destination.get_index(), []).append(mark.get_title())
            for number in range(min(len(document), MOST_PAGES)):
                with closing(document[number]) as page, closing(page.get_textpage()) as words:
                    text = words.get_text_bounded()
                parts.begin(f"page {number + 1}", "page")
                titles = bookmarks.get(number, [])
                for line in text.splitlines() or [""]:
                    if title := next((each for each in titles if line.strip().endswith(each.strip())), ""):
                        titles.remove(title)
                        parts.begin(f"page {number + 1}: {title}", "section", 1)
                    parts.write(line)
            if len(document) > MOST_PAGES:
                parts.problem = f"only its first {MOST_PAGES:,} pages are read"
    if not parts.text.strip():
        parts.problem = "its pages hold no text, only images"
    return _finished(parts)


def word(source: Source) -> Extraction:
    from docx.opc.part import PartFactory
    from docx.package import Package
    from docx.parts.document import DocumentPart
    from docx.text.paragraph import Paragraph

    PartFactory.part_type_for[_WORD_WITH_MACROS] = DocumentPart
    parts, levels = Parts(), dict[str | None, int | None]()
    with archives.open_archive(source, "a Word document", _LARGEST_EXPANSION), source.open() as stream:
        main: Any = Package.open(stream).main_document_part
        # `Document.paragraphs` leaves out tables and text boxes, and `Paragraph.text` tracked insertions.
        for element in main.element.iter("{*}p"):
            runs = (run for run in element.iter("{*}r") if next(run.iterancestors("{*}p")) is element)
            if not (text := "".join(run.text or "" for run in runs).replace("\n", " ")).strip():
                continue
            if element.style not in levels:
                levels[element.style] = _heading_level(Paragraph(element, main).style)
            level = _outline_level(element) or levels[element.style]
            if level is not None and level < 9:
                parts.begin(text, "section", level)
            _write(parts, text, [link.address for link in Paragraph(element, main).hyperlinks])
            if parts.is_full:
                break
    return _finished(parts)


def _heading_level(style: Any) -> int | None:
    """By its name, which is the same in every language of Word."""
    heading = re.fullmatch(r"heading (\d)|title", (style.name or "").lower()) if style else None
    return int(heading[1] or 0) if heading else style and _outline_level(style.element)


def _outline_level(element: Any) -> int | None:
    return next((int(each.val) + 1 for each in element.iterfind("{*}pPr/{*}outlineLvl")), None)


def slides(source: Source) -> Extraction:
    from pptx import Presentation

    parts = Parts()
    with archives.open_archive(source, "a presentation", _LARGEST_EXPANSION), source.open() as stream:
        for number, slide in enumerate(islice(Presentation(stream).slides, MOST_PAGES), 1):
            shapes = [*slide.shapes, *(slide.notes_slide.shapes if slide.has_notes_slide else ())]
            paragraphs = [each for each in _paragraphs(shapes) if each.text.strip()]
            title = (slide.shapes.title and slide.shapes.title.text) or (paragraphs and paragraphs[0].text)
            parts.begin(f"slide {number}" + (f": {title}" if title else ""), "slide")
            for each in paragraphs:
                _write(
                    parts, each.text.replace("\v", " "), [run.hyperlink.address or "" for run in each.runs]
                )
            if not paragraphs:
                parts.write("")
    return _finished(parts)


def _paragraphs(shapes: Iterable[Any]) -> Iterator[Any]:
    for shape in shapes:
        yield from _paragraphs(getattr(shape, "shapes", ()))
        holders = (
            shape.table.iter_cells() if getattr(shape, "has_table", False) else [shape] * shape.has_text_frame
        )
        for holder in holders:
            yield from holder.text_frame.paragraphs


def _write(parts: Parts, text: str, links: list[str]) -> None:
    for address in links:
        add_link(parts, parts.written + 1, LINKS, address)
    parts.write(text)


def _finished(parts: Parts) -> Extraction:
    text = parts.text
    labels = add_mentions(parts, text)
    return Extraction(parts.facts(parts.written, labels), parts.problem, text)
