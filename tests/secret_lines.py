"""Model-written lines with and without secrets. Every key is made up at run time, from a seed.

`«kind:length»` stands for random characters, and `‹text›` for a password as it is written.
"""

import base64
import random
import re
import string
import uuid
from pathlib import Path

_ALPHABETS = {
    "mixed": string.ascii_letters + string.digits,
    "b64": string.ascii_letters + string.digits + "+/",
    "url": string.ascii_letters + string.digits + "-_",
    "hex": "0123456789abcdef",
    "upper": string.ascii_uppercase + string.digits,
    "lower": string.ascii_lowercase + string.digits,
    "digits": string.digits,
}
FOLDER = Path(__file__).with_name("secret_samples")


def lines(name, seed=0):
    """Each line of a sample file, with the values that were filled in."""
    chance = random.Random(seed)
    for template in (FOLDER / f"{name}.txt").read_text("utf-8").splitlines():
        values = []

        def fill(found, values=values):
            kind, _, argument = (found[1] or "").partition(":")
            if found[2]:
                values.append(found[2])
            elif kind == "uuid":
                values.append(str(uuid.UUID(int=chance.getrandbits(128), version=4)))
            elif kind == "encoded":
                values.append(base64.b64encode(argument.encode()).decode())
            else:
                values.append("".join(chance.choices(_ALPHABETS[kind], k=int(argument))))
            return values[-1]

        yield re.sub("(?s)«(.+?)»|‹(.+?)›", fill, template.replace("⏎", "\n")), values


def misses(name, redact, seed=0):
    """The lines of which eight characters of the secret, or all of it, are left; and how many there are."""
    every = list(lines(f"{name}-secret", seed))
    missed = []
    for line, values in every:
        left, value = redact(line), values[-1]
        if any(value[at : at + 8] in left for at in range(max(len(value) - 7, 1))):
            missed.append(line)
    return missed, len(every)


def false_alarms(name, redact, seed=0):
    every = [line for line, _ in lines(f"{name}-innocent", seed)]
    return [line for line in every if redact(line) != line], len(every)
