"""Judges whether a name calls for a secret, and whether the value given to it is one. Hooks import it."""

from lodemap.domain.randomness import is_hex, wordiness
from lodemap.domain.word_set import word_set

PASSWORD, TOKEN, DOUBTFUL = "password", "token", "doubtful"
"""The kinds of name. Any word may be a password; a doubtful name needs a value that looks generated."""

HINTS = ("pass", "pw", "secret", "token", "key", "cred", "auth", "salt", "_pat", "sig", "session", "psk")
"""Every name of some kind holds one of these."""


_PASSWORD_ENDS = ("password", "passwd", "passphrase", "passcode", "storepass", "keypass", "requirepass")
_PASSWORDS = word_set("pass pw pwd dbpass sshpass masterauth rootpw bindpw passin passout psk")
_TOKEN_ENDS = ("secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "authkey", "appkey")
_DOUBTFUL = word_set("""
    auth authorization cred creds credential credentials salt pat sig signature session sessionid
    secrets
""")
_SECRET_KEYS = word_set("""
    api access secret private signing encryption master license licence client app account auth subscription
    admin service shared deploy crypto aes hmac jwt consumer webhook
""")
_PLAIN_KEYS = word_set("""
    primary foreign sort cache partition public pub publishable unique lookup object hash idempotency routing
    row hot shortcut dict lock translation gpg site
""")
_PLAIN_TOKENS = word_set(
    "next page continuation cancel cancellation pad eos bos unk sep cls mask start end max"
)
_PLAIN_PASSES = word_set("first second render should must all")
_ABOUT = word_set("""
    id ids name names file path dir url uri endpoint type kind length len size count limit field header prefix
    suffix env var arn ref hash hasher hashers digest fingerprint label placeholder hint error message policy
    pattern regex format expiry expires ttl timeout lifetime provider algorithm method class enabled required
    version reset stdin mode store backend source template validators user username host domain address sha
    code command cmd helper
""")
"""After a secret's name, these make it the name of something else, as in `token_url`."""
_NOT_VALUES = word_set("""
    true false none null nil undefined yes no on off str string int bool bytes text any required optional
    password passwd pass secret token key value example changeme redacted hidden empty todo tbd bearer basic
    await new lambda function not the self this write read include omit inherit unknown
""")
_PLACEHOLDERS = ("${", "$(", "{{", "%(", "%s", "xxxx", "***", "...", "…", "[redacted]", "placeholder", "•")
_SIGNS = dict.fromkeys(map(ord, "!@#$%^&*"))
_INSTRUCTIONS = word_set("your here replace insert changeme")


def parts_of(name: str) -> list[str]:
    """Its words in lower case, whether it is in snake, kebab or camel case. Numbers are left out."""
    spaced = (
        " " + c if c.isupper() and before.islower() else c if c.isalpha() else " "
        for before, c in zip(" " + name, name, strict=False)
    )
    return "".join(spaced).lower().split()


def kind_of(name: str) -> str:
    """`PASSWORD`, `TOKEN`, `DOUBTFUL`, or "" for an ordinary name."""
    parts = parts_of(name)
    if not parts or parts[-1] in _ABOUT or name in ("PWD", "PASS", "pass"):
        return DOUBTFUL if name == "pass" else ""
    for at in reversed(range(len(parts))):
        part, before = parts[at], parts[at - 1] if at else ""
        if part.endswith(_PASSWORD_ENDS) or part in _PASSWORDS:
            kind = "" if part == "pass" and before in _PLAIN_PASSES else PASSWORD
        elif part == "key" or part.endswith(_TOKEN_ENDS):
            if before in {"key": _PLAIN_KEYS, "token": _PLAIN_TOKENS}.get(part, ()):
                return ""
            is_sure = part != "key" or before in _SECRET_KEYS or (before and name.isupper())
            kind = TOKEN if is_sure else DOUBTFUL
        elif part in _DOUBTFUL:
            kind = DOUBTFUL
        else:
            continue
        is_last = at == len(parts) - 1 or (name.isupper() and part != "key")
        return kind if is_last or not kind else DOUBTFUL
    return ""


def is_placeholder(value: str) -> bool:
    """Whether it only stands for a value, or says where one is."""
    lower = value.lower()
    return (
        len(value) < 3
        or lower in _NOT_VALUES
        or value.startswith(("<", "{", "[", "~/", "./", "../", "--", "#{"))
        or (
            value[0] in "$%@"
            and value[1:].strip("%").replace(":", "_").isidentifier()
            and not _is_mixed(value)
        )
        or (value[0] == "/" and wordiness(value) > 0.55)
        or "://" in value
        or any(mark in lower for mark in _PLACEHOLDERS)
        or not _INSTRUCTIONS.isdisjoint(parts_of(value))
        or len(set(value)) < 2
    )


def looks_generated(value: str) -> bool:
    """Whether it is long, and neither words nor a number."""
    if 10 <= len(value) < 16 and value.isalnum() and value.isascii() and not value[1:].islower():
        return not value.isupper() and not value.isdigit() and wordiness(value) < 0.35
    if len(value) < 16 or " " in value or not value.isascii() or value.isdigit():
        return False
    return is_hex(value) or wordiness(value) < (0.55 if any(map(str.isdigit, value)) else 0.35)


def looks_chosen(value: str) -> bool:
    """Whether it has the digits or signs that people put in a password."""
    has_sign = any(sign in value.rstrip("!") for sign in "!@#$%^&*")
    return len(value) >= 6 and any(map(str.isalpha, value)) and (has_sign or any(map(str.isdigit, value)))


def looks_strong(value: str) -> bool:
    """Whether it has both cases, a digit and a sign, as password rules demand, and nothing of code."""
    if "@" in value[-3:-1] and value[-1].isdigit():
        return False  # A package and its version.
    letters = value.translate(_SIGNS)
    is_mixed = letters.isalnum() and not (letters.isalpha() or letters.islower() or letters.isupper())
    return 8 <= len(value) <= 40 and is_mixed and letters != value and value[0].isalpha() and value.isascii()


def is_secret_value(name: str, kind: str, value: str, *, is_literal: bool, in_file: bool) -> bool:
    """A value `is_literal` where it cannot be a variable: in quotes, or after `NAME=` in a shell."""
    if (
        is_placeholder(value)
        or value == name
        or (not is_literal and value[0] in "&*" and value[1:].isalpha())
    ):
        return False
    if looks_generated(value):
        return is_literal or not _is_expression(value)
    if kind == DOUBTFUL:
        return name.lower() in ("pass", "auth") and is_literal and looks_chosen(value)
    if not is_literal:
        is_name = _is_expression(value) or (value.isidentifier() and ("_" in value or kind_of(value) != ""))
        return (looks_chosen(value) and not is_name) or (
            kind == PASSWORD and value.isdigit() and len(value) > 5
        )
    if value.isdigit():
        return len(value) >= (4 if kind == PASSWORD else 8)
    if looks_chosen(value) and " " not in value:
        return True
    if not value.isascii() or (" " in value and (value[0].isupper() or value.endswith((" ", ":", ".")))):
        return False  # A label or a message.
    if in_file and value[0].isupper() and (value.istitle() or value.isupper()):
        return False  # A translated label, or a constant.
    words = parts_of(value)
    if len(words) > 1 and value.isupper():
        return False  # The name of a variable.
    if len(words) > 1 and kind_of(value) and "secret" not in words and (kind == TOKEN or "-" not in value):
        return False  # The name of a field or a header.
    if parts_of(name)[-1] == "key" and len(words) > 1 and _SECRET_KEYS.isdisjoint(parts_of(name)):
        return False  # The key of a table, as in `STORAGE_KEY = "user-settings"`.
    is_lexical = name.lower() == "token" or (parts_of(name)[-1] == "key" and "secret" not in name.lower())
    return len(value) >= 4 if kind == PASSWORD else len(value) >= 6 and not (in_file and is_lexical)


def _is_expression(value: str) -> bool:
    names = value.lstrip("&*!@$").replace("->", ".").replace("::", ".").split(".")
    return len(names) > 1 and all(map(str.isidentifier, names)) and wordiness(value) > 0.45


def _is_mixed(value: str) -> bool:
    return any(map(str.isdigit, value[:-1])) and any(map(str.islower, value)) and "_" not in value
