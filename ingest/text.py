"""Turns a file's bytes into text, however it was saved."""

import codecs
import re

_ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_32"),
    *("cp1252", "gb18030", "big5", "euc_kr", "cp932", "euc_jp", "cp1251", "koi8_r", "cp1253", "latin_1"),
    *("utf_16_le", "utf_16_be"),
]
"""In the order that settles a tie, which is usual for a short text."""
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 8000
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\v\f\r\x1a\x1b\x1e\x1f"))


def decode(content: bytes) -> str:
    r"""The text, without a byte-order mark and with `\n` line ends. It never fails."""
    text = _characters(content).removesuffix("\x1a")
    if "\r" in text:
        # A stray carriage return starts no line, unless the file knows no other line end.
        text = re.sub(r"\r\r?\n", "\n", text) if "\n" in text else text.replace("\r", "\n")
    return text.replace("\0", " ")


def decode_exactly(content: bytes) -> str | None:
    """As `decode`, but None for what is not text."""
    text = _characters(content)
    return None if "\0" in text or is_binary(content) else text.replace("\r\n", "\n").replace("\r", "\n")


def is_binary(content: bytes) -> bool:
    """Whether it has more control characters than a stray few. UTF-16 has zero bytes, but is text."""
    sample = content[:_SAMPLE]
    if b"\0" in sample and sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "\0" in sample.decode(marked_encoding(sample), "replace").rstrip("\0")
    if len(sample) >= 4 and max(sample[::2].count(0), sample[1::2].count(0)) > 0.3 * len(sample):
        sample = sample.replace(b"\0", b"") or sample
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls > (1 + len(sample) // 200 if b"\0" in sample else 2 + len(sample) // 20)


def marked_encoding(start: bytes) -> str:
    """For a format that is Unicode by definition: what its byte-order mark says, or else UTF-8."""
    return next((encoding for mark, encoding in _MARKS if start.startswith(mark)), "utf-8-sig")


def _characters(content: bytes) -> str:
    from charset_normalizer import CharsetMatch, from_bytes

    def rank(match: CharsetMatch) -> tuple[object, ...]:
        # The library's own order takes some valid UTF-8 for a code page.
        is_utf8 = "utf_8" in match.could_be_from_charset and 8 * content.count(0) <= len(content)
        score = round(match.chaos, 3), -round(match.coherence, 1)
        return not match.bom, not is_utf8, score, min(map(_ENCODINGS.index, match.could_be_from_charset))

    # Nearly any bytes pass for unmarked UTF-16, which would cost a damaged file even its ASCII.
    encodings = [each for each in _ENCODINGS if b"\0" in content or not each.startswith("utf_16_")]
    # Code often names an encoding that is not its own, so a declaration is not believed.
    matches = from_bytes(content, threshold=100, cp_isolation=encodings, preemptive_behaviour=False)
    return str(min(matches, key=rank)).lstrip("\ufeff")
