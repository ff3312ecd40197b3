"""A model as something that runs: on a photo's faces, or from an export."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.models.base import BaseModel
from tf_faces.runtime.network import Network
from tf_faces.runtime.precision import computing_in, fastest_precision
from tf_faces.runtime.tracing import TRACING, Graph
from tf_faces.serving import portable, saved_model
from tf_faces.storage.files import PathLike

FORMATS = ("saved_model", "litert", "onnx")


class ServableModel(BaseModel):
    serving_inputs: ClassVar[Sequence[tf.TensorSpec]] = ()
    serving_output: ClassVar[str] = "result"
    _photo_run: Any = None

    @property
    def served_networks(self) -> list[keras.Layer]:
        """What inference needs."""
        return [next(iter(self.players.values()))]

    @property
    def served_weights(self) -> list[keras.Variable]:
        return [weight for network in self.served_networks for weight in network.weights]

    def prepared(self, *inputs: tf.Tensor) -> Any:
        """From `serving_inputs`, whose pictures are of any size, to what `call` takes."""
        raise NotImplementedError

    def photo_graph(self) -> Graph:
        """What the photo function runs, and a LiteRT or ONNX file holds. Its pictures are of one size, and of 0–1."""
        raise NotImplementedError

    @property
    def photo_precision(self) -> str:
        """By default mixed, where that is faster. That changes no pixel by more than about a grey level."""
        return fastest_precision()

    def photo_network(self, fixed: bool = False) -> Network:
        """`photo_graph`, traced once. If `fixed` then, it is faster, but blind to any later change of the weights."""
        with TRACING:
            graph = self.photo_graph()
            if self._photo_run is None:
                with computing_in(self, self.photo_precision):
                    self._photo_run = graph.on_tensorflow(fixed).run
        return Network(self._photo_run, graph.facts)

    def export(self, filepath: PathLike, verbose: bool = False, format: str = "saved_model") -> None:
        """Write the `served_networks` in float32: as a SavedModel's folder for TF Serving, or a LiteRT or ONNX file."""
        format = format.removeprefix("tf_")  # Keras's own name is "tf_saved_model".
        if format not in FORMATS:
            raise InputError(f"no format named {format!r}; choose from {', '.join(FORMATS)}")
        with computing_in(self, "float32"):
            if format == "saved_model":
                saved_model.write(self, Path(filepath), verbose)
            else:
                portable.write(self.photo_graph(), self.serving_output, Path(filepath), format)
