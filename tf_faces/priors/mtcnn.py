"""MTCNN's three networks, on the `mtcnn` package's weights. `photos.detect` runs the cascade."""

import keras
import numpy as np
import tensorflow as tf
from keras import KerasTensor, layers

from tf_faces.runtime.litert import weights_of
from tf_faces.runtime.tracing import Graph

# The input's side, and the pooling after each layer: its window and padding.
_NETWORKS: dict[str, tuple[int | None, list[tuple[int, str] | None]]] = {
    "pnet": (None, [(2, "same"), None, None]),
    "rnet": (24, [(3, "same"), (3, "valid"), None, None]),
    "onet": (48, [(3, "same"), (3, "valid"), (2, "same"), None, None]),
}


def network(name: str) -> keras.Model:
    """From pixels of range 0–255 to each window's box `shifts` and `score` and, for onet, its landmark `points`."""
    (side, poolings), weights = _NETWORKS[name], list(weights_of(name).values())
    pixels = keras.Input((side, side, 3))
    x = layers.Rescaling(1 / 128, -127.5 / 128)(pixels)
    for layer, pooling in enumerate(poolings):
        kernel, bias, slopes = weights[3 * layer : 3 * layer + 3]
        x = _linear(layers.Flatten()(layers.Permute((2, 1, 3))(x)) if kernel.ndim == 2 else x, kernel, bias)
        activation = layers.PReLU(shared_axes=[1, 2] if kernel.ndim == 4 else None)
        x = activation(x)
        activation.set_weights([slopes.reshape(activation.alpha.shape)])
        x = layers.MaxPooling2D(pooling[0], 2, pooling[1])(x) if pooling else x
    *heads, classes, offsets = weights[3 * len(poolings) :]
    outputs = {
        key: _linear(x, *heads[2 * at : 2 * at + 2]) for at, key in enumerate(("shifts", "points")[: len(heads) // 2])
    }
    logit = _linear(x, classes[..., 1:] - classes[..., :1], offsets[1:] - offsets[:1])  # A softmax of two is a sigmoid.
    return keras.Model(pixels, outputs | {"score": keras.ops.sigmoid(logit)}, name=name)


def _linear(x: KerasTensor, kernel: np.ndarray, bias: np.ndarray) -> KerasTensor:
    layer = layers.Dense(len(bias)) if kernel.ndim == 2 else layers.Conv2D(len(bias), len(kernel))
    y = layer(x)
    layer.set_weights([kernel, bias])
    return y


def graph(name: str) -> Graph:
    stage = network(name)
    return Graph(stage, [tf.TensorSpec(stage.input.shape, name="pixels")], stage.weights)
