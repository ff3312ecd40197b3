"""From what a user calls a model to a network for the photo path. Only a model of their own needs TensorFlow."""

import pkgutil
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tf_faces.runtime import litert
from tf_faces.runtime.network import Network
from tf_faces.runtime.startup import start_tensorflow

_LONG_BATCH = 300  # From about so many photos, a GPU repays the time that TensorFlow takes to start.


@dataclass(frozen=True)
class Models:
    """A task's models. `presets` has the names of each class's presets, under the path that imports the class."""

    presets: Mapping[str, Sequence[str]]
    default: str

    def is_preset(self, model: Any) -> bool:
        return model is None or any(model in names for names in self.presets.values())

    def network(self, model: Any) -> Network:
        """`model` is None, a preset's name, a `.keras` file, a Keras model, or what this returned before."""
        if isinstance(model, Network):
            return model
        return litert.load(model or self.default) if self.is_preset(model) else self._on_tensorflow(model)

    def for_command(self, model: Any, photos: int = 1) -> Network:
        """`network`, with TensorFlow started quietly if it is needed, or if a GPU makes it worth its while."""
        if not self.is_preset(model) or (photos >= _LONG_BATCH and _has_gpu()):
            start_tensorflow()
            return self._on_tensorflow(model)
        return self.network(model)

    def _on_tensorflow(self, model: Any) -> Network:
        from tf_faces.runtime.loading import resolve

        loaded = resolve(tuple(map(pkgutil.resolve_name, self.presets)), model, self.default)
        return loaded.photo_network(fixed=loaded is not model)  # The user cannot train a model that they only named.


def _has_gpu() -> bool:
    if not shutil.which("nvidia-smi"):
        return False
    start_tensorflow()
    import tensorflow as tf

    return bool(tf.config.list_physical_devices("GPU"))
