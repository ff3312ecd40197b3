"""What `evaluate` scores: one of our models, or any Keras model or function with the right shapes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.models import metrics
from tf_faces.models.wiring import inputs_of
from tf_faces.runtime.loading import resolve

SIZE = 128  # Of every paper's protocol.


class Candidate(NamedTuple):
    """`ours` is the model itself, if it is of the task's own class."""

    function: Callable[[Any], Any]
    size: int = SIZE
    ours: Any = None

    @classmethod
    def of(cls, model: Any, kind: type | tuple[type, ...]) -> "Candidate":
        """`model` is None, a preset's name, a `.keras` file, a Keras model, or a function of a batch of arrays."""
        if isinstance(model, Candidate):
            return model
        if isinstance(model, kind) or not callable(model):
            ours: Any = resolve(kind, model)
            return cls(ours.predict_on_batch, ours.size, ours)
        return cls(lambda inputs: _call(model, inputs))

    def __call__(self, inputs: Any) -> tf.Tensor:
        """The results, as floats of range 0–1, rounded as a file would hold them."""
        count, results = len(keras.tree.flatten(inputs)[0]), np.asarray(self.function(inputs))
        if results.shape != (count, self.size, self.size, 3):
            raise InputError(f"the model must return a batch of {self.size}×{self.size} RGB, and gave {results.shape}")
        floats = results / 255 if results.dtype == np.uint8 else results
        if not np.isfinite(floats).all() or np.median(floats) > 2:
            raise InputError("the model must return uint8 pixels, or finite floats of range 0–1")
        return metrics.quantised(tf.constant(floats, tf.float32))


def _call(model: Callable[..., Any], inputs: Any) -> Any:
    """A functional model gets the entries that it names or, if it names none, as many as it takes, in order."""
    if not isinstance(model, keras.Model):
        return model(tf.nest.map_structure(_as_array, inputs))
    own = inputs_of(model)
    if isinstance(inputs, dict) and isinstance(own, dict):
        inputs = {name: inputs[name] for name in own}
    elif isinstance(inputs, dict) and (own or isinstance(model, keras.Sequential)):
        inputs = list(inputs.values())[: len(own)] if own and len(own) > 1 else next(iter(inputs.values()))
    return model(inputs, training=False)


def _as_array(values: Any) -> Any:
    array = np.asarray(values)
    return [text.decode() for text in array] if array.dtype == object else array
