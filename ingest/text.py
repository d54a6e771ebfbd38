"""Turns a file's bytes into text, however it was saved."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 8000
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\v\f\r\x1b"))
_DECLARATION = re.compile(rb"(?:coding[:=]|charset[= ])\s*[\"']?([A-Za-z][\w.-]+)")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_AMID_LATIN = re.compile(
    r"(?<=[A-Za-z])[^\x00-\x7f](?![^\x00-\x7f])|(?<![^\x00-\x7f])[^\x00-\x7f](?=[A-Za-z])"
)
_OTHER_SCRIPTS = ["cp932", "euc_jp", "big5", "euc_kr", "gb18030", "cp1251", "koi8_r", "cp1253", "cp1252"]


def is_binary(content: bytes) -> bool:
    sample = content[:_SAMPLE]
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    # Text may hold a stray NUL, as in a string literal, but then little else that is odd.
    odd = controls + sample.decode("utf-8", "replace").count("\ufffd") if b"\0" in sample else 0
    return (odd > 1 + len(sample) // 200 or controls > 2 + len(sample) // 20) and not _wide_encoding(sample)


def decode(content: bytes) -> str:
    r"""The text, without a byte-order mark and with `\n` line ends. It never fails."""
    text = _characters(content).lstrip("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        # A stray carriage return starts no line, unless the file knows no other line end.
        text = re.sub(r"\r\r?\n", "\n", text) if "\n" in text else text.replace("\r", "\n")
    return text.replace("\0", " ")


def decode_exactly(content: bytes) -> str | None:
    r"""As `decode`, but for words that are kept or written back: None rather than a lost character."""
    try:
        text = content.decode(marked_encoding(content))
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        guess = from_bytes(content, cp_isolation=["cp1252", "gb18030", "big5", "shift_jis"]).best()
        text = str(guess) if guess else "\0"
    return None if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")


def marked_encoding(start: bytes) -> str:
    """What the byte-order mark in the first four bytes says, or else UTF-8. Decoding drops the mark."""
    return next((encoding for mark, encoding in _MARKS if start.startswith(mark)), "utf-8-sig")


def _characters(content: bytes) -> str:
    if wide := _wide_encoding(content[:_SAMPLE]):
        return content.decode(wide, "replace")
    try:
        return content.decode()
    except UnicodeDecodeError:
        pass
    lenient = content.decode("utf-8", "replace")
    broken = lenient.count("\ufffd")
    if content.startswith(codecs.BOM_UTF8) or len(_NOT_ASCII.findall(lenient)) > 4 * broken:
        return lenient
    return _declared(content) or _chinese(content) or _other_script(content) or _western(content)


def _wide_encoding(sample: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if sample.startswith(mark):
            return None if "\0" in sample.decode(encoding, "replace").rstrip("\0") else encoding
    if b"\0" not in sample or len(sample) < 4:
        return None
    # UTF-16 without a mark shows as zeros in every other byte, around printable characters.
    for encoding, high in (("utf-16-le", sample[1::2]), ("utf-16-be", sample[::2])):
        if high.count(0) > len(high) * 0.6:
            text = sample[: len(sample) // 2 * 2].decode(encoding, "replace")
            if "".join(text.split()).isprintable():
                return encoding
    return None


def _declared(content: bytes) -> str | None:
    declaration = _DECLARATION.search(content[:500])
    try:
        name = codecs.lookup(declaration[1].decode()).name if declaration else "utf"
        if name.startswith(("utf", "unicode", "raw", "punycode", "idna")):
            return None
        return _western(content) if name == "iso8859-1" else content.decode(name)
    except (LookupError, ValueError):
        return None


def _chinese(content: bytes) -> str | None:
    """GBK, if most of what it yields is everyday Chinese. Detectors guess wrong on one short comment."""
    try:
        text = content.decode("gb18030")
    except UnicodeDecodeError:
        return None
    characters = _NOT_ASCII.findall(text)
    if len(_AMID_LATIN.findall(text)) == len(characters):
        return None
    codes = (character.encode("gb2312", "ignore") for character in characters[:2000])
    # Punctuation, full-width forms, and the first level of characters.
    everyday = sum(1 for code in codes if code and (code[0] <= 0xA3 or 0xB0 <= code[0] <= 0xD7))
    return text if everyday >= 0.7 * min(len(characters), 2000) else None


def _other_script(content: bytes) -> str | None:
    runs = _HIGH_RUN.findall(content)
    if sum(map(len, runs)) < max(2 * len(runs), 12):
        return None  # Accents among ASCII letters.
    from charset_normalizer import from_bytes

    best = from_bytes(content, cp_isolation=_OTHER_SCRIPTS).best()
    return str(best) if best else None


def _western(content: bytes) -> str:
    try:
        return content.decode("cp1252")
    except UnicodeDecodeError:
        return content.decode("latin-1")
