"""Running networks on a photo's faces: traced once, for any number of them, from any thread."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

TRACING = threading.RLock()


def traced(
    function: Callable[..., Any], *specs: tf.TensorSpec, batch_size: int = 32, fixed: Sequence[keras.Variable] = ()
) -> Callable[..., Any]:
    """A function of tensors as one of arrays, which takes them a batch at a time so that memory is bounded.

    `fixed` weights keep their present values, so that they are rounded and packed once, and not at each call.
    """
    values = [(weight, weight.numpy()) for weight in fixed]

    def with_values(*tensors: tf.Tensor) -> Any:
        with keras.StatelessScope(values):
            return function(*tensors)

    with TRACING:
        graph = tf.function(with_values if fixed else function, autograph=False).get_concrete_function(*specs)
    running = threading.Lock()  # Two threads in one graph at once can crash TensorFlow.

    def run(*arrays: np.ndarray) -> Any:
        starts = range(0, len(arrays[0]), batch_size)
        with running:
            parts = [graph(*(tf.constant(array[start : start + batch_size]) for array in arrays)) for start in starts]
        return tf.nest.map_structure(lambda *each: np.concatenate(each), *parts)

    return run
