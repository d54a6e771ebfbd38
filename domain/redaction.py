"""Takes secrets out of text. Hooks use it, so `re` is imported only for text that may hold one.

A secret is known by its format, by the name or the words before it, or by being random.
"""

from lodemap.domain import secret_names as names
from lodemap.domain.randomness import decoded_text, is_hex, is_random
from lodemap.domain.secret_formats import FORMATS
from lodemap.domain.word_set import word_set

REDACTED = "[redacted]"

Span = tuple[int, int]

# What may stand between a name and its value: assignments of any language, and the pairs of YAML and XML.
_ASSIGNED = (
    r"""(?P<sign>\\{0,3}["'`]?\]?\)?[ \t]{0,30}"""
    r"""(?:(?:: ?&?[\w\[\]]{1,20}|string) =|:=|=>|[?:]?=(?!=)|==+|:|：)"""
    r"""|\\?["'],(?= ?\\?["'])|\((?=["'])|>|["']?,?\s{1,40}["']?value["']?[:=]|(?=[ \t]))[ \t]{0,30}"""
    r"""(?:(?P<call>[\w:. ]{1,40}\((?:["']\w{1,60}["'], ?)?)?[bru@]?"""
    r"""(?P<quote>\\{0,3}["'`])(?P<quoted>[^\n]{0,4000}?)(?P=quote)"""
    r"""|(?P<bare>[!#-&*+\--:=?-Z^_a-z|~]{1,4000}+)(?P<next>.?))"""
)
_SETTERS = (" set ", "ENV ", "setx ", "setenv ", "machine ", "config ", "admin ", "nmcli ")
"""After these, a space is enough between a name and its value."""
_LINKING_WORDS = word_set("is was to be now as use it's 's are 是 为 - — = / ->")
_PUBLIC_LABELS = word_set("""
    id ids uid uuid guid sha md h hash checksum sum digest commit revision version etag nonce integrity list
    fingerprint cursor trace request public pubkey publishable address serial cid tx site sitekey
""")
_PUBLIC_PREFIXES = tuple(
    word_set("""
    toolu_ msg_ req_ call_ chatcmpl- resp_ run_ thread_ asst_ file- org- org_ user_ cus_ pi_ ch_ sub_ evt_ in_
    price_ prod_ acct_ pm_ pk_ dpl_ prj_ bafy bc1 age1
    """)
)
_ADJECTIVE_ENDS = tuple(
    word_set("ed ing ly ble al ive nt ct ry ure less id ic ous ful ate ete en wn where ways text ter times")
)
_LOGIN_WORDS = (
    "passw",
    "pwd",
    "login",
    "log in",
    "sign in",
    "admin",
    "root",
    "cred",
    "secret",
    "登录",
    "账号",
)
_ALGORITHMS = tuple(word_set("sha argon pbkdf base64 utf aes rsa oauth hs256 rs256 ed25519 x509"))
_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_NAME_MASK = bytes(120 if chr(code) in _LETTERS else 32 for code in range(256))
_PASSWORD_MASK = bytes.maketrans(b"\"'`:,;?=()", b" " * 10)
_BASE64_MASK = bytes(120 if chr(code) in _LETTERS + "+/" else 32 for code in range(256))


def redact(text: str, *, in_file: bool = False) -> str:
    """The text with each secret replaced. It can miss one.

    With `in_file`, every line keeps its number, and what may be a variable is taken for one.
    """
    plain = text.encode("ascii", "replace")  # One byte for each character, so offsets agree.
    lower = text.lower()
    spans = _formatted(text, lower) + _named(text, plain, in_file) + _random(text, plain)
    if not in_file and any(word in lower for word in _LOGIN_WORDS):
        spans += _strong_passwords(text)
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], REDACTED]
        if end > done:
            pieces.append("\n" * text.count("\n", max(start, done), end) if in_file else "")
            done = end
    return "".join([*pieces, text[done:]])


def redact_and_trim(text: str, limit: int) -> str:
    """Text fit to store: valid Unicode, redacted, and then cut, so that no half of a secret is left."""
    return redact(text[: limit + 4000].encode(errors="replace").decode())[:limit]


def redact_each(lines: list[str]) -> list[str]:
    """Many names or titles, far quicker than one at a time."""
    joined = "\n".join(lines)
    return lines if redact(joined) == joined else [redact(line) for line in lines]


def redact_values(value: object) -> object:
    """Decoded JSON with each of its strings redacted."""
    if isinstance(value, dict):
        return {key: redact_values(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [redact_values(each) for each in value]
    return redact(value) if isinstance(value, str) else value


def _formatted(text: str, lower: str) -> list[Span]:
    spans = []
    for signs, pattern in FORMATS:
        if any(sign in lower for sign in signs) and (signs != ("@",) or "://" in text):
            import re

            for found in re.finditer(pattern, text):
                quoted = found[1][0] in "\"'" and found[1][0] == found[1][-1]
                value = found[1].strip("\"'")
                if value.startswith("-----") or not names.is_placeholder(value):
                    spans.append((found.start(1) + quoted, found.end(1) - quoted))
    return spans


def _named(text: str, plain: bytes, in_file: bool) -> list[Span]:
    lower, mask = plain.lower(), plain.translate(_NAME_MASK) + b" "
    places = set()
    for hint in map(str.encode, names.HINTS):
        end = 0
        while (at := lower.find(hint, end)) >= 0:
            end = mask.find(b" ", at)
            places.add((mask.rfind(b" ", 0, at) + 1, end))
    spans, kinds = list[Span](), dict[str, str]()
    for start, end in sorted(places):
        is_taken = spans and spans[-1][0] <= start < spans[-1][1]
        if not is_taken and end - start <= 100 and text[end : end + 1] not in ("/", ","):
            if (name := text[start:end]) not in kinds:
                kinds[name] = names.kind_of(name)
            if kinds[name]:
                mention = _Mention(text, start, end, kinds[name], in_file)
                spans += mention.assigned_value() or mention.value_in_prose()
    return spans


class _Mention:
    """One place where the name of a secret stands."""

    def __init__(self, text: str, start: int, end: int, kind: str, in_file: bool) -> None:
        self.text, self.start, self.end, self.kind, self.in_file = text, start, end, kind, in_file
        self.name = text[start:end]
        self.before = text[max(start - 300, 0) : start].rpartition("\n")[2]
        self.is_argument = (
            self.name[0] == "-"
            or self.name in ("requirepass", "masterauth")
            or any(word in self.before[-80:] for word in _SETTERS)
        )

    def assigned_value(self) -> list[Span]:
        after = self.text[self.end : self.end + 40].lstrip()
        is_followed = self.text[self.end : self.end + 1] not in ("\n", ".", "")
        is_followed &= self.is_argument or not after[:1].isalnum()
        if not is_followed and not after.startswith(("value", "string")):
            return []
        import re

        if not (found := re.compile(_ASSIGNED).match(self.text, self.end)):
            return []
        sign = found["sign"].strip()
        if found["quote"]:
            start, value = found.start("quoted"), found["quoted"]
            is_secret = self._is_quoted_secret(sign, value[:100], found["call"] or "", found["quote"])
        else:
            start, value = found.start("bare"), found["bare"]
            is_tight = sign == "=" and start == self.end + 1
            if self.before.endswith(("?", "&")) or re.search(r"&&|&\w{1,40}=", value):
                value = value.partition("&")[0]
            value = value if is_tight else value.rstrip(".:")
            is_secret = self._is_bare_secret(sign, value[:100], found["next"], is_tight)
        return [(start, start + len(value))] if is_secret else []

    def _is_quoted_secret(self, sign: str, value: str, call: str, quote: str) -> bool:
        if value[:1] in " ,)" or (not sign and quote == "`"):
            return False  # The quote closes a string around the name.
        if call:  # As in `String::from("…")`, or the default in `getenv("NAME", "…")`.
            is_default = call.rstrip().endswith(",") and not names.is_placeholder(value)
            is_hidden = names.looks_generated(value) and not (value.isupper() and "_" in value)
            is_pattern = any(mark in value for mark in "[\\{%")
            return bool(sign) and not is_pattern and (is_hidden or (is_default and names.looks_chosen(value)))
        is_sure = sign.endswith(("=", ":", ">", "：")) if sign else self.is_argument or self.name.isupper()
        if sign.endswith(","):  # `set("password", "…")`, but no list of names.
            callee = self.before.rstrip(_LETTERS + ".").rstrip("\"'\\")
            is_likely = self.name[0] == "-" or (callee.endswith("(") and callee[-2:-1].isalnum())
            if not is_likely or names.kind_of(value):
                return is_random(value)
            is_sure = self.name.isupper() and "get" not in callee[-12:].lower()
        else:
            is_likely = self.kind == names.PASSWORD
            is_sure |= is_likely and not sign and (not self.in_file or self.before.lower().endswith("with "))
        kind = self.kind if is_sure or (is_likely and names.looks_chosen(value)) else names.DOUBTFUL
        return names.is_secret_value(self.name, kind, value, is_literal=True, in_file=self.in_file)

    def _is_bare_secret(self, sign: str, value: str, following: str, is_tight: bool) -> bool:
        if following in ("(", "[") or (sign == ">" and following != "<") or not (sign or self.is_argument):
            return False
        ends_line = not following
        if is_tight:
            in_call = following in (",", ")") or self.before.rstrip().endswith(("(", ",", "self.", "this."))
            starts_line = not self.before.strip(_LETTERS + ".")
            is_literal = not in_call and (not self.in_file or not self.name.islower() or starts_line)
        elif sign == ":" or (sign == "=" and not self.in_file and value.isalpha()):
            is_setting = ends_line and not self.before.strip(" \t-") and value.islower() and "." not in value
            is_literal = is_setting and (self.kind == names.PASSWORD or not self.name.isalpha())
        elif not sign and "machine " in self.before and "login " in self.before:
            is_literal = True  # A line of `.netrc`.
        elif not sign and self.in_file:
            is_literal = ends_line and self.name != "token"
        else:
            is_literal = sign == ">" or (
                not sign and (self.name[0] == "-" or (self.name != "token" and ends_line))
            )
        return names.is_secret_value(self.name, self.kind, value, is_literal=is_literal, in_file=self.in_file)

    def value_in_prose(self) -> list[Span]:
        """As in "the key for staging is X" and "use X as the password"."""
        after = self.text[self.end : self.end + 300]
        if (
            after[:2].strip(".")[:1] not in " :\n" and after[0].isascii() and after[:3] != "'s "
        ) or self.name[0] == "-":
            return []
        if not names.kind_of(f"{self.before.rstrip().rpartition(' ')[2]} {self.name}"):
            return []
        for start, piece, distance in self._candidates(after):
            value = piece.lstrip("\"'`*(是为：")
            start += len(piece) - len(value)
            value = "".join(c if c.isascii() else " " for c in value).partition(" ")[0].rstrip("\"'`*),.;:?")
            if any(sign in value.rstrip("=") for sign in "([{=<") or names.is_placeholder(value):
                continue
            is_name = any(sign in value for sign in "./_") or value.lower().startswith(_ALGORITHMS)
            if self.kind == names.PASSWORD or self.name.lower().startswith("cred"):
                is_near = distance <= 7 and not value[0].isdigit()
            else:
                is_near = self.kind == names.TOKEN and distance == 1 and len(value) >= 8 and not self.in_file
            is_chosen = (
                is_near
                and not is_name
                and not (self.in_file and names.kind_of(value))
                and names.looks_chosen(value)
            )
            is_chosen |= (
                self.kind == names.PASSWORD and distance == 1 and piece[0] in "\"'" and not self.in_file
            )
            is_chosen |= self.kind == names.PASSWORD and distance == 1 and self._is_stated(value, after)
            if is_chosen or (names.looks_generated(value) and (not is_name or is_random(value))):
                return [(start, start + len(value))]
        return []

    def _is_stated(self, value: str, after: str) -> bool:
        """Whether a plain word after "the password is" is the password, and says nothing about it."""
        if self.in_file or not after.startswith(" is "):
            return False
        if value.isdigit():
            return len(value) >= 6
        return len(value) >= 8 and value.isalpha() and value.islower() and not value.endswith(_ADJECTIVE_ENDS)

    def _candidates(self, after: str) -> list[tuple[int, str, int]]:
        """The words that the sentence offers as the value: where each starts, and how many words away."""
        line, _, rest = after.partition("\n")
        pieces = line.split()[:9] + rest.split()[:1] * line.rstrip().endswith((":", " is"))
        found, previous, end = [], "is", 0
        for distance, piece in enumerate(pieces):
            end = after.index(piece, end) + len(piece)
            if previous in _LINKING_WORDS or previous.endswith(":"):
                found.append((self.end + end - len(piece), piece, distance))
            previous = piece.lower()
            if piece.endswith((".", "?", ";")) or previous.strip(":") in _PUBLIC_LABELS:
                break
        leading, _, between = self.before.rpartition(" as ")
        if len(between) <= 20 and (piece := leading.rpartition(" ")[2]):
            found.append((self.start - len(self.before) + len(leading) - len(piece), piece, 1))
        return found


def _strong_passwords(text: str) -> list[Span]:
    spans, end = [], 0
    for word in (spaced := text.encode("ascii", "replace").translate(_PASSWORD_MASK).decode()).split():
        end = spaced.index(word, end) + len(word)
        if not word.isalnum() and names.looks_strong(bare := word.rstrip(".")):
            spans.append((end - len(word), end - len(word) + len(bare)))
    return spans


def _random(text: str, plain: bytes) -> list[Span]:
    mask, spans, end = plain.translate(_BASE64_MASK) + b" ", [], 0
    while (start := mask.find(b"x" * 20, end)) >= 0:
        end = mask.find(b" ", start)
        word = text[start:end]
        if (word.islower() and word.replace("_", "").isalpha()) or not is_random(word):
            continue
        end += text.startswith("=", end) + text.startswith("==", end)
        if _is_public(text, start, end):
            continue
        if inner := decoded_text(word):
            user, colon, password = inner.partition(":")
            is_login = colon and user.isidentifier() and " " not in password and names.looks_chosen(password)
            if redact(inner) == inner and (not is_login or (is_hex(password) and len(password) < 16)):
                continue
        # The other parts of a token with dots in it.
        while text[end : end + 1] in (".", "~") and mask.startswith(b"x" * 6, end + 1):
            end = mask.find(b" ", end + 1)
        spans.append((start, end))
    return spans


def _is_public(text: str, start: int, end: int) -> bool:
    """Whether what surrounds a random word makes it an id, a checksum, a path or encoded data."""
    word, before = text[start:end], text[max(start - 60, 0) : start].rpartition("\n")[2]
    extension = text[end : end + 7].partition(".")
    is_file = not extension[0] and 1 < len(extension[2]) - len(extension[2].lstrip(_LETTERS)) < 6
    in_path = "/" in word and (
        before.endswith((".", "~", "}"))
        or word.startswith("//")
        or any(part.isalpha() and part.islower() and len(part) > 2 for part in word.split("/"))
    )
    block = text.rfind("-----", max(start - 8000, 0), start)
    return (
        is_file
        or in_path
        or (
            word.startswith(_PUBLIC_PREFIXES)
            and (word[:2] != "Qm" or len(word) == 46)
            and "_secret_" not in word
        )
        or before.endswith(("base64,", "$"))
        or (block > 0 and "-----BEGIN" in text[max(block - 40, 0) : block].rpartition("\n")[2])
        or any(label in _PUBLIC_LABELS for label in names.parts_of(before.removesuffix(" is "))[-1:])
    )
