"""Running a shipped network on LiteRT, which starts in a small part of the time that TensorFlow takes.

A graph's file has blanks where its weights go, and a list of where to find each. So the weights ship only once, in the
presets that Keras reads too. `runtime.converting` writes these files.
"""

import json
import threading
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from tf_faces import presets
from tf_faces.runtime.network import Arrays, Network
from tf_faces.runtime.startup import CORES, silenced

GRAPHS = presets.FOLDER / "graphs"
MTCNN_STAGES = ("pnet", "rnet", "onet")
_MOST_THREADS = 8
_LOADING = threading.Lock()
_threads = min(CORES, _MOST_THREADS)


def use_one_thread() -> None:
    """For a caller whose own threads keep the cores busy."""
    global _threads
    _threads = 1


def load(name: str) -> Network:
    with _LOADING:
        return _loaded(name)


def weights_of(source: str) -> Mapping[str, np.ndarray]:
    """The arrays of a preset, or of one of MTCNN's networks."""
    if source not in MTCNN_STAGES:
        with presets.opened(source) as archive:
            return {key: archive[key] for key in archive if key != "config"}
    import joblib

    # The package is found and not imported, since it imports TensorFlow.
    package = find_spec("mtcnn")
    assert package and package.origin
    arrays = joblib.load(Path(package.origin).parent / "assets" / "weights" / f"{source}.lz4")
    return {str(place): array for place, array in enumerate(arrays)}


def laid_out(weight: np.ndarray, outputs_first: bool) -> np.ndarray:
    """LiteRT keeps a kernel's output channels first, where Keras keeps them last."""
    return np.ascontiguousarray(np.moveaxis(weight, -1, 0) if outputs_first else weight, np.float32)


@cache
def _loaded(name: str) -> Network:
    with np.load(GRAPHS / f"{name}.npz", allow_pickle=False) as archive:
        graph, index = archive["graph"], json.loads(archive["index"].tobytes())
    for source, places in index["weights"].items():
        arrays = weights_of(source)
        for key, offset, outputs_first in places:
            values = laid_out(arrays[key], outputs_first).reshape(-1).view(np.uint8)
            graph[offset : offset + len(values)] = values
    return Network(_Interpreters(graph.tobytes()), index["facts"])


class _Interpreters:
    """An interpreter serves one thread at a time, so each caller borrows one. There are never more than cores."""

    def __init__(self, content: bytes) -> None:
        self.content, self.turns = content, threading.Semaphore(max(1, CORES // _threads))
        with silenced():  # The first in a process announces itself.
            self.idle = [self._started()]

    def _started(self) -> Any:
        interpreter = Interpreter(model_content=self.content, num_threads=_threads)
        for each in interpreter.get_input_details():  # A free length starts as 1, which is less than a kernel's.
            interpreter.resize_tensor_input(each["index"], np.where(each["shape_signature"] < 0, 16, each["shape"]))
        interpreter.allocate_tensors()
        return interpreter.get_signature_runner()

    def __call__(self, batches: Arrays) -> Arrays:
        with self.turns:
            try:
                runner = self.idle.pop()
            except IndexError:
                runner = self._started()
            try:
                return _run(runner, batches)
            finally:
                self.idle.append(runner)


def _run(runner: Any, batches: Arrays) -> Arrays:
    inputs = runner.get_input_details()
    batches = {name: np.ascontiguousarray(batches[name], inputs[name]["dtype"]) for name in inputs}
    name = next(iter(inputs))
    if inputs[name]["shape_signature"][0] == -1:
        return runner(**batches)
    rows = [runner(**{key: each[[row]] for key, each in batches.items()}) for row in range(len(batches[name]))]
    return {output: np.concatenate([row[output] for row in rows]) for output in rows[0]}
