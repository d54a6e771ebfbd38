"""Estimates what a text costs a language model, without any one model's tokeniser."""

import re

# Short runs of letters and of digits, and each other visible character or line end. On answers, which are
# mostly paths and names, this is within a tenth of what GPT-2's and SmolLM2's tokenisers count.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|[0-9]{1,3}|[^ A-Za-z0-9]| {2,}")


def count_tokens(text: str) -> int:
    return len(_TOKEN.findall(text))
