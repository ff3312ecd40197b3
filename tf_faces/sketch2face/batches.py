"""Checking what a user passes to either model."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.models.wiring import Tensors


def checked(data: Any, *names: str) -> Tensors:
    """A batch that has these entries. A target, if there is one, is its `photo`."""
    batch, target, weights = keras.utils.unpack_x_y_sample_weight(data)
    if isinstance(batch, dict) and target is not None:
        batch = batch | {"photo": target}
    if weights is not None or not isinstance(batch, dict) or not batch.keys() >= set(names):
        wanted = ", ".join(map(repr, names))
        raise InputError(f"expected a dictionary of a batch of {wanted}, and no weights; see sketch2face.dataset")
    return batch


def _with_string_tensors(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _with_string_tensors(each) for name, each in data.items()}
    texts = [data] if isinstance(data, str) else data
    is_text = isinstance(texts, list | tuple | np.ndarray) and len(texts) and isinstance(texts[0], str)
    return tf.constant(texts) if is_text else data


class TakesStrings(keras.Model):
    """Keras would take a list of strings for so many inputs, and refuses NumPy's strings."""

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return super().__call__(_with_string_tensors(inputs), *args, **kwargs)

    def fit(self, x: Any = None, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        return super().fit(_with_string_tensors(x), *args, **kwargs)

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        return super().evaluate(_with_string_tensors(x), *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        return super().predict(_with_string_tensors(x), *args, **kwargs)

    def predict_on_batch(self, x: Any) -> Any:
        return super().predict_on_batch(_with_string_tensors(x))
