"""Converting a network from TensorFlow to LiteRT."""

import json
import logging
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import tensorflow as tf

from tf_faces.runtime import litert
from tf_faces.runtime.startup import silenced
from tf_faces.runtime.tracing import Graph, with_constants
from tf_faces.storage.files import replacing

_LEAST_SHARED = 256  # A smaller weight stays in the graph's file.


def frozen_function(graph: Graph, batch_size: int | None = 1) -> tf.types.experimental.PolymorphicFunction:
    inputs = [tf.TensorSpec((batch_size, *spec.shape[1:]), spec.dtype, spec.name) for spec in graph.inputs]
    return tf.function(with_constants(graph.function, graph.weights), inputs, autograph=False)


def to_litert(graph: Graph, batch_size: int | None = 1) -> bytes:
    module = tf.Module()
    module.run = frozen_function(graph, batch_size)
    logging.getLogger("absl").setLevel(logging.ERROR)
    with silenced(), redirect_stdout(None):
        return tf.lite.TFLiteConverter.from_concrete_functions([module.run.get_concrete_function()], module).convert()


def write_graph(graph: Graph, sources: Sequence[str], file: Path, batch_size: int | None = 1) -> None:
    """What `litert.load` reads: the converted graph, less every weight that lies unchanged in one of `sources`."""
    content, found = bytearray(to_litert(graph, batch_size)), {source: list[object]() for source in sources}
    for source, places in found.items():
        for key, weight in litert.weights_of(source).items():
            for outputs_first in (True, False) if weight.size >= _LEAST_SHARED and weight.any() else ():
                values = litert.laid_out(weight, outputs_first).tobytes()
                if (offset := content.find(values)) >= 0:
                    content[offset : offset + len(values)] = bytes(len(values))
                    places.append((key, offset, outputs_first))
                    break
    index = json.dumps({"weights": found, "facts": graph.facts}).encode()
    with replacing(file) as scratch:
        np.savez_compressed(scratch, graph=np.frombuffer(content, np.uint8), index=np.frombuffer(index, np.uint8))
