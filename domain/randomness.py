"""Tells a generated key from words, hashes and encoded data by its characters alone. Hooks import it."""

_FOLLOWERS = """
abcdgiklmnprstuvwy baeilorsu cacehiklorstu dadeilorsu eacdefgilmnoprstvwxy faefiloru gaehilnrsu haeiot
iabcdefglmnoprstvz keis ladeilostuy mabeimopsu nacdefgiklnostuv obcdfgiklmnoprstuvw paeiloprstuy qu
racdegiklmnoprstuy sacehilopstuy tacehilmoprstuy uabceilmnprst vaei waeior xept yps ze
"""
"""Each letter, with those that commonly follow it in English and in identifiers."""
_COMMON_PAIRS = {each[0] + follower for each in _FOLLOWERS.split() for follower in each[1:]}
_DATA_STARTS = ("iVBOR", "/9j/", "R0lGO", "UklGR", "H4sI", "UEsD", "JVBER", "AAAA", "MII", "AGFzb", "_Z")
"""Base64 of images, archives, public keys and certificates; and mangled C++ names."""
_HASH_STARTS = ("sha1-", "sha256-", "sha384-", "sha512-")
_HEX = "0123456789abcdefABCDEF-"


def is_hex(word: str) -> bool:
    """Whether it could be a hash or a UUID."""
    return not word.removeprefix("0x").strip(_HEX)


def wordiness(word: str) -> float:
    """The share of neighbouring characters that would be usual in a name: about 0.2 if they are random."""
    pairs = [pair for at in range(len(word) - 1) if (pair := word[at : at + 2]).isalnum()]
    usual = 0.0
    for pair in pairs:
        if pair[0].islower() and pair[1].isupper():
            usual += 0.25
        else:
            usual += 0.7 if pair.isdigit() else pair.lower() in _COMMON_PAIRS
    return usual / len(pairs) if pairs else 1.0


def is_random(word: str) -> bool:
    """Whether a run of base64 characters looks like a key with no other evidence."""
    if not 20 <= len(word) <= 256 or is_hex(word) or word.startswith(_DATA_STARTS + _HASH_STARTS):
        return False
    pieces = word.replace("_", "-").replace("/", "-").split("-")
    longest = max(pieces, key=len)
    if len(longest) < 10 or len(pieces) > 2 + len(word) // 10 or (len(longest) > 15 and is_hex(longest[1:])):
        return False
    if len(set(word)) < min(len(word) * 0.45, 20) or "0000" in word:
        return False
    upper, lower, digits = (sum(map(kind, word)) for kind in (str.isupper, str.islower, str.isdigit))
    if min(upper, lower) < len(word) / 8:
        # In one case, shorter ones are mostly ids.
        word = longest
        if len(word) < 32 or digits < 3:
            return False
    elif len(longest) >= 20 and wordiness(longest) < 0.4:
        word = longest
    limit = 0.3 if not digits else 0.45 if len(word) < 32 else 0.5
    return wordiness(word) < limit and "abcdefghijklmnopqrstuvwxyz" not in word.lower()


def decoded_text(word: str) -> str:
    """What it says if it is base64 of text, or else ""."""
    from binascii import a2b_base64

    try:
        text = a2b_base64(word.replace("-", "+").replace("_", "/") + "==").decode()
    except ValueError:
        return ""
    return text if "".join(text.split()).isprintable() else ""
