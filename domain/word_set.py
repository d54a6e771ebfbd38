"""Long lists of words, written as text so that they take few lines."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())
