"""A model as one LiteRT or ONNX file, for a phone or a browser. It takes one face at a time, at the model's size."""

from importlib.util import find_spec
from pathlib import Path

import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.runtime.converting import frozen_function, to_litert
from tf_faces.runtime.startup import silenced
from tf_faces.runtime.tracing import Graph
from tf_faces.storage.files import replacing

SUFFIXES = {"litert": ".tflite", "onnx": ".onnx"}
_OPSET = 17


def write(graph: Graph, output: str, file: Path, kind: str) -> None:
    """A model that reads words also gets their list, in a text file beside it: line 1 is word number 2."""

    def result(*inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        return {output: tf.clip_by_value(graph.function(*inputs)[output], 0, 1)}

    contents = {file: (to_litert if kind == "litert" else _to_onnx)(graph._replace(function=result))}
    if words := graph.facts.get("vocabulary"):
        contents[file.with_name(f"{file.name}.words.txt")] = "".join(f"{word}\n" for word in words).encode()
    for path, content in contents.items():
        with replacing(path) as scratch:
            scratch.write_bytes(content)


def _to_onnx(graph: Graph) -> bytes:
    if not find_spec("tf2onnx"):
        raise InputError('exporting to ONNX needs tf2onnx: install the `onnx` extra, as in pip install ".[onnx]"')
    with silenced():
        import tf2onnx

        function = frozen_function(graph)
        return tf2onnx.convert.from_function(function, function.input_signature, _OPSET)[0].SerializeToString()
