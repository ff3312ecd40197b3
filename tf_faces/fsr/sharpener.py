"""The sharpener: a light network that stands in for the preset `fsr` on faces too large to need its priors."""

from collections.abc import Callable
from functools import cache

import cv2
import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tf_faces import presets
from tf_faces.inference import traced
from tf_faces.layers import conv, residual_blocks
from tf_faces.photos import crop
from tf_faces.precision import fastest_precision, set_precision

ZOOM = 4
_UNIT = 64  # In grey levels. A power of two, so that bfloat16 holds every pixel exactly.
_SIDE_STEP = 8  # Few sizes, since oneDNN builds and keeps a kernel for each.


def network() -> keras.Model:
    """For `change_by`. All convolutions, so it takes a face of any size whole."""
    pixels = keras.Input((None, None, 3))
    x = residual_blocks(conv(layers.Rescaling(1 / _UNIT, -2)(pixels), 32), 5, balanced=True)
    return keras.Model(pixels, conv(x, 3 * ZOOM**2, gain=0, name="change_head"), name="sharpener")


def change_by(model: keras.Model, pixels: tf.Tensor) -> tf.Tensor:
    """From a batch of uint8 pixels, the grey levels to add to their bicubic enlargement."""
    return tf.nn.depth_to_space(_UNIT * model(tf.cast(pixels, tf.float32)), ZOOM)


@cache
def pretrained() -> Callable[[np.ndarray], np.ndarray]:
    """From a square of uint8 pixels to the same enlarged and restored."""
    model = network()
    presets.load("sharpener", model.weights)
    set_precision(model, fastest_precision())
    spec = tf.TensorSpec((None, None, None, 3), tf.uint8)
    run = traced(lambda pixels: tf.cast(change_by(model, pixels), tf.float32), spec, fixed=model.weights)

    def sharpened(region: np.ndarray) -> np.ndarray:
        side = len(region)
        (change,) = run(crop.cut(region, crop.Square(0, 0, side + -side % _SIDE_STEP))[None])
        return cv2.add(crop.enlarge(region, ZOOM), change[: ZOOM * side, : ZOOM * side], dtype=cv2.CV_8U)

    return sharpened
