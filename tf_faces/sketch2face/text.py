"""The Word-CNN-LSTM text encoder, which takes raw strings and carries its own vocabulary."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tf_faces.sketch2face import captions
from tf_faces.sketch2face.batches import TakesStrings
from tf_faces.sketch2face.words import (
    CHINESE,
    MAX_WORDS,
    NOT_A_WORD,
    PADDING,
    RESERVED,
    UNKNOWN,
    unknown_words,
    words_in,
)

_POOL = 3
_LETTERS_PER_WORD = 10


def split_words(texts: Any) -> tf.RaggedTensor:
    """`words.words_in`, inside a graph."""
    texts = tf.strings.regex_replace(tf.strings.lower(texts, "utf-8"), NOT_A_WORD, " ")
    return tf.strings.split(tf.strings.regex_replace(texts, CHINESE, r" \1 "))


@keras.saving.register_keras_serializable("tf_faces")
class TextEncoder(TakesStrings):
    """Maps a batch of strings to vectors: word embeddings, two convolutions, and the mean of an LSTM's states.

    It reads the first `MAX_WORDS` words of each. It starts with the words of the generated captions.

    Args:
        size: Of the result.
        width: Of the layers before it.
        capacity: The most words that it can learn.
    """

    def __init__(self, size: int = 1024, width: int = 256, capacity: int = 8000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.width, self.capacity = size, width, capacity
        state = {"trainable": False, "autocast": False, "aggregation": "only_first_replica"}
        # The words' code points, with spaces between. As a weight, unlike a lookup table, it is in every checkpoint.
        spaces = keras.initializers.Constant(ord(" "))
        self.spelling = self.add_weight((capacity * _LETTERS_PER_WORD,), spaces, name="spelling", **state)
        self.pretrained = self.add_weight((), "zeros", name="pretrained", **state)
        start = keras.initializers.RandomNormal(stddev=0.3)
        self.embedding = layers.Embedding(capacity + RESERVED, width // 2, start, name="words_head")
        self.convolutions = [
            layers.Conv1D(width, 3, padding="same", activation="relu", name=f"conv{i}") for i in (1, 2)
        ]
        self.lstm = layers.LSTM(width, return_sequences=True, unroll=True, name="lstm")
        self.projection = layers.Dense(size, name="text_head")
        self.embedding.build(None)
        for layer, inputs in zip(self.convolutions, (width // 2, width), strict=True):
            layer.build((None, MAX_WORDS, inputs))
        self.lstm.build((None, MAX_WORDS // _POOL, width))
        self.projection.build((None, width))
        self.built = True
        self.adapt(captions.vocabulary())

    @property
    def vocabulary(self) -> list[str]:
        return self.spelling.numpy().astype("<u4").tobytes().decode("utf-32-le").split()

    def _extended(self, texts: Sequence[str]) -> list[str]:
        counts, known = Counter(word for words in words_in(texts) for word in words), self.vocabulary
        words = list(dict.fromkeys([*known, *(word for word, _ in counts.most_common())]))[: self.capacity]
        return (" ".join(words) + " ")[: self.spelling.shape[0]].split(" ")[:-1]

    def would_learn(self, texts: Sequence[str]) -> bool:
        return len(self._extended(texts)) > len(self.vocabulary)

    def adapt(self, texts: Sequence[str]) -> None:
        """Add the words of these captions, the commonest first, for as long as there is room."""
        words = self._extended([texts] if isinstance(texts, str) else texts)
        if len(words) > len(self.vocabulary):
            self.pretrained.assign(0.0)
        letters = " ".join(words).ljust(self.spelling.shape[0])
        self.spelling.assign(np.array(list(map(ord, letters)), np.float32))

    def unknown_words(self, text: str) -> list[str]:
        """Those that the model cannot follow. Refuses a text that it cannot read to the end."""
        return unknown_words(text, self.vocabulary)

    def numbered(self, texts: tf.Tensor) -> tf.Tensor:
        """Each text as `MAX_WORDS` numbers."""
        words = split_words(tf.reshape(texts, [-1]))
        known = tf.strings.split(tf.strings.unicode_encode(tf.cast(self.spelling.value, tf.int32), "UTF-8"))
        # `unique` numbers words in order of first appearance, so the known ones get their own places.
        places = tf.unique(tf.concat([known, words.values], axis=0)).idx[tf.size(known) :]
        numbers = tf.where(places < tf.size(known), places + RESERVED, UNKNOWN)
        return words.with_values(numbers).to_tensor(PADDING, shape=(None, MAX_WORDS))

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        return self.encoded(self.numbered(texts))

    def encoded(self, numbers: tf.Tensor) -> tf.Tensor:
        x = self.embedding(numbers)
        for convolution in self.convolutions:
            x = convolution(x)
        states = self.lstm(tf.reduce_max(tf.reshape(x, (-1, MAX_WORDS // _POOL, _POOL, self.width)), axis=2))
        # The first state always counts, so that an empty text has a mean.
        counted = (numbers[:, ::_POOL] != PADDING) | (tf.range(MAX_WORDS // _POOL) == 0)
        shares = tf.cast(counted, states.dtype)[..., None]
        return tf.cast(self.projection(tf.reduce_sum(states * shares, 1) / tf.reduce_sum(shares, 1)), tf.float32)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "size": self.size, "width": self.width, "capacity": self.capacity}
