"""The three networks of the `mtcnn` package, each traced once for any input size."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files

import numpy as np
import tensorflow as tf
from mtcnn.network.onet import ONet
from mtcnn.network.pnet import PNet
from mtcnn.network.rnet import RNet
from mtcnn.utils.tensorflow import load_weights

from tf_faces.precision import set_precision

_NETWORKS = {"pnet": (PNet, None), "rnet": (RNet, 24), "onet": (ONet, 48)}


@cache
def network(name: str) -> Callable[[np.ndarray], list[np.ndarray]]:
    """A function from a batch of uint8 pixels to the named network's outputs, of which the last is the score."""
    build, side = _NETWORKS[name]
    model = build()
    model.build()
    # A full path, because the package would otherwise unpickle a file of that name in the working folder.
    model.set_weights(load_weights(str(files("mtcnn.assets.weights") / f"{name}.lz4")))
    set_precision(model, "float32")

    @tf.function(input_signature=[tf.TensorSpec((None, side, side, 3), tf.uint8)], autograph=False)
    def run(pixels: tf.Tensor) -> list[tf.Tensor]:
        *regressions, classes = model((tf.cast(pixels, tf.float32) - 127.5) / 128)
        return [*regressions, classes[..., 1]]

    return lambda pixels: [output.numpy() for output in run(pixels)]
