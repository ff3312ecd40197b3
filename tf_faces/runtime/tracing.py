"""Running networks on TensorFlow: traced once, for any number of them, from any thread."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tf_faces.runtime.network import Network

TRACING = threading.RLock()


class Graph(NamedTuple):
    """A function from tensors to a dictionary of them, for either runtime. It takes its `inputs` by their names."""

    function: Callable[..., dict[str, tf.Tensor]]
    inputs: Sequence[tf.TensorSpec]
    weights: Sequence[keras.Variable]
    facts: Mapping[str, Any] = {}

    def on_tensorflow(self, fixed: bool = False) -> Network:
        run = traced(self.function, *self.inputs, fixed=self.weights if fixed else ())
        kinds = {spec.name: spec.dtype.as_numpy_dtype for spec in self.inputs}
        return Network(lambda given: run(*(np.asarray(given[name], kind) for name, kind in kinds.items())), self.facts)


def with_constants(function: Callable[..., Any], weights: Sequence[keras.Variable]) -> Callable[..., Any]:
    """The function, with these weights at their present values whatever becomes of them."""
    values = [(weight, weight.numpy()) for weight in weights]

    def call(*tensors: tf.Tensor) -> Any:
        with keras.StatelessScope(values):
            return function(*tensors)

    return call


def traced(
    function: Callable[..., Any], *specs: tf.TensorSpec, batch_size: int = 32, fixed: Sequence[keras.Variable] = ()
) -> Callable[..., Any]:
    """A function of tensors as one of arrays, which takes them a batch at a time so that memory is bounded.

    `fixed` weights keep their present values, so that they are rounded and packed once, and not at each call.
    """
    with TRACING:
        graph = tf.function(with_constants(function, fixed) if fixed else function, autograph=False)
        graph = graph.get_concrete_function(*specs)
    running = threading.Lock()  # Two threads in one graph at once can crash TensorFlow.

    def run(*arrays: np.ndarray) -> Any:
        starts = range(0, len(arrays[0]), batch_size)
        with running:
            parts = [graph(*(tf.constant(array[start : start + batch_size]) for array in arrays)) for start in starts]
        return tf.nest.map_structure(lambda *each: np.concatenate(each), *parts)

    return run
