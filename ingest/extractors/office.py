"""Extractors for PDF, Word and PowerPoint files: their prose, by page, section or slide."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing

from lodemap.domain.facts import LINKS
from lodemap.ingest.extractors import archives
from lodemap.ingest.extractors.mentions import add_link, add_mentions
from lodemap.ingest.extractors.parts import Parts
from lodemap.ingest.extractors.protocol import Extraction, Source, Unreadable

MOST_PAGES = 1000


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
    parts = Parts()
    with archives.open_archive(source, "a Word document") as opened:
        main = _main_member(opened)
        levels = _heading_levels(opened)
        for text, style, links in _paragraphs(opened, main):
            if (
                level := int(style) if style.startswith("+") else levels.get(style)
            ) is not None and level < 9:
                parts.begin(text, "section", level)
            _write(parts, text, links)
            if parts.is_full:
                break
    return _finished(parts)


def slides(source: Source) -> Extraction:
    parts = Parts()
    with archives.open_archive(source, "a PowerPoint presentation") as opened:
        main = _main_member(opened)
        targets = archives.relationships(opened, main)
        listed = [each for each in archives.member_events(opened, main) if each.opens and each.tag == "sldId"]
        order = [targets[each.values["id"]] for each in listed if each.values.get("id") in targets]
        for number, target in enumerate(order[:MOST_PAGES], 1):
            slide = _beside(main, target)
            notes = [each for each in archives.relationships(opened, slide).values() if "notesSlide" in each]
            members = [slide, *(_beside(slide, each) for each in notes)]
            paragraphs = [each for member in members for each in _paragraphs(opened, member)]
            parts.begin(f"slide {number}" + (f": {paragraphs[0][0]}" if paragraphs else ""), "slide")
            for text, _, links in paragraphs or [("", "", [])]:
                _write(parts, text, links)
    return _finished(parts)


def _main_member(opened: zipfile.ZipFile) -> str:
    events = archives.member_events(opened, "_rels/.rels")
    main = next(each for each in events if each.values.get("Type", "").endswith("/officeDocument"))
    return main.values["Target"].lstrip("/")


def _beside(member: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(member), target)).lstrip("/")


def _heading_levels(opened: zipfile.ZipFile) -> dict[str, int]:
    """By a style's id, which differs with Word's language, as its name does not."""
    levels, style = {}, ""
    has_styles = "word/styles.xml" in opened.namelist()
    for event in archives.member_events(opened, "word/styles.xml") if has_styles else ():
        value = event.values.get("val", "").lower()
        if event.opens and event.tag == "style":
            style = event.values.get("styleId", "")
        elif event.tag == "name" and (heading := re.fullmatch(r"heading (\d)|title", value)):
            levels[style] = int(heading[1] or 0)
        elif event.tag == "outlineLvl" and value.isdecimal():
            levels[style] = int(value) + 1
    levels.pop("", None)
    return levels


def _paragraphs(opened: zipfile.ZipFile, member: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each one's text, its style (or `+LEVEL` for a heading without one), and what it links to."""
    targets = archives.relationships(opened, member)
    text, style, links, is_text = "", "", list[str](), False
    for event in archives.member_events(opened, member):
        if not event.tag:
            text += event.text if is_text else ""
        elif event.tag == "t":
            is_text = event.opens
        elif not event.opens:
            if event.tag == "p":
                if text.strip():
                    yield text, style, links
                text, style, links = "", "", []
        elif event.tag in ("tab", "br"):
            text += " "
        elif event.tag == "pStyle":
            style = event.values.get("val", "")
        elif event.tag == "outlineLvl" and event.values.get("val", "").isdecimal():
            style = f"+{int(event.values['val']) + 1}"
        elif event.tag in ("hyperlink", "hlinkClick") and event.values.get("id") in targets:
            links.append(targets[event.values["id"]])


def _write(parts: Parts, text: str, links: list[str]) -> None:
    for address in links:
        add_link(parts, parts.written + 1, LINKS, address)
    parts.write(text)


def _finished(parts: Parts) -> Extraction:
    text = parts.text
    labels = add_mentions(parts, text)
    return Extraction(parts.facts(parts.written, labels), parts.problem, text)
