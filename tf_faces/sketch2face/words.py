"""Splitting a text into words, and numbering them for the text encoder."""

from collections.abc import Sequence

import numpy as np
import regex

from tf_faces.errors import InputError

MAX_WORDS = 60
PADDING, UNKNOWN, RESERVED = 0, 1, 2
NOT_A_WORD, CHINESE = r"[^\pL\pM\pN]+", r"(\p{Han})"


def words_in(texts: Sequence[str]) -> list[list[str]]:
    """In lower case and without punctuation. Each Chinese character is a word."""
    return [regex.sub(CHINESE, r" \1 ", regex.sub(NOT_A_WORD, " ", text.lower())).split() for text in texts]


def unknown_words(text: str, vocabulary: Sequence[str]) -> list[str]:
    """Those that a model cannot follow. Refuses a text that it cannot read to the end."""
    (words,), known = words_in([text]), set(vocabulary)
    if len(words) > MAX_WORDS:
        raise InputError(f"the text has {len(words):,} words; shorten it to {MAX_WORDS}")
    return [word for word in dict.fromkeys(words) if word not in known]


def numbered(texts: Sequence[str], vocabulary: Sequence[str]) -> np.ndarray:
    """Each text as `MAX_WORDS` numbers."""
    places = {word: place for place, word in enumerate(vocabulary, RESERVED)}
    rows = ([places.get(word, UNKNOWN) for word in words] + [PADDING] * MAX_WORDS for words in words_in(texts))
    return np.array([row[:MAX_WORDS] for row in rows], np.int32)
