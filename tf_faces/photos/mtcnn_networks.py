"""MTCNN's three networks, on the `mtcnn` package's weights. Its own layers are slower to build and to run."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files

import numpy as np
import tensorflow as tf
from mtcnn.utils.tensorflow import load_weights

from tf_faces.inference import traced

# The input's side, and the pooling after each layer: its window and padding.
_NETWORKS: dict[str, tuple[int | None, list[tuple[int, str] | None]]] = {
    "pnet": (None, [(2, "SAME"), None, None]),
    "rnet": (24, [(3, "SAME"), (3, "VALID"), None, None]),
    "onet": (48, [(3, "SAME"), (3, "VALID"), (2, "SAME"), None, None]),
}


@cache
def network(name: str) -> Callable[[np.ndarray], list[np.ndarray]]:
    """A function from a batch of uint8 pixels to the named network's outputs, of which the last is the score."""
    side, poolings = _NETWORKS[name]
    # A full path, because the package would otherwise unpickle a file of that name in the working folder.
    weights = load_weights(str(files("mtcnn.assets.weights") / f"{name}.lz4"))
    *heads, classes, offsets = weights[3 * len(poolings) :]
    heads += [classes[..., 1:] - classes[..., :1], offsets[1:] - offsets[:1]]  # A softmax of two is a sigmoid of one.

    def run(pixels: tf.Tensor) -> list[tf.Tensor]:
        x = (tf.cast(pixels, tf.float32) - 127.5) * (1 / 128)
        for layer, pooling in enumerate(poolings):
            kernel, bias, slopes = weights[3 * layer : 3 * layer + 3]
            if kernel.ndim == 2:
                x = tf.reshape(tf.transpose(x, (0, 2, 1, 3)), (-1, len(kernel)))
            x = _activated(_linear(x, kernel, bias), slopes.ravel(), pooling)
        *regressions, logits = (_linear(x, kernel, bias) for kernel, bias in zip(heads[::2], heads[1::2], strict=True))
        return [*regressions, tf.sigmoid(tf.squeeze(logits, -1))]

    return traced(run, tf.TensorSpec((None, side, side, 3), tf.uint8), batch_size=128)


def _linear(x: tf.Tensor, kernel: np.ndarray, bias: np.ndarray) -> tf.Tensor:
    return tf.nn.bias_add(x @ kernel if kernel.ndim == 2 else tf.nn.conv2d(x, kernel, 1, "VALID"), bias)


def _activated(x: tf.Tensor, slopes: np.ndarray, pooling: tuple[int, str] | None) -> tf.Tensor:
    """PReLU and pooling. A slope over 1 is dearer to apply, but keeps the order of values, and so can come last."""
    x = tf.maximum(x, _times(x, np.minimum(slopes, 1)))
    x = tf.nn.max_pool2d(x, pooling[0], 2, pooling[1]) if pooling else x
    return tf.minimum(x, _times(x, slopes.clip(1))) if slopes.max() > 1 else x


def _times(x: tf.Tensor, slopes: np.ndarray) -> tf.Tensor:
    """A CPU broadcasts a whole row of pixels several times faster than one pixel's channels."""
    row = tf.tile(slopes, [tf.shape(x)[2] if len(x.shape) == 4 else 1])
    return tf.reshape(tf.reshape(x, (-1, tf.size(row))) * row, tf.shape(x))
