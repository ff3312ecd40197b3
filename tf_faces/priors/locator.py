"""The locator: a small network that reads where a hidden face lies from the hair, ears and jaw round the hole."""

import keras
import tensorflow as tf
from keras import layers

from tf_faces import presets
from tf_faces.models.layers import FoldPixels, conv, descend, relu, residual_blocks
from tf_faces.models.wiring import Tensors
from tf_faces.photos.regions import LANDMARKS
from tf_faces.priors.locating import SIZE, ZOOM_OUT
from tf_faces.runtime.tracing import Graph


def network() -> keras.Model:
    """From RGB of range 0–1, grey in the hole, with the mask as a fourth channel, to 11 numbers: see `decoded`."""
    view = keras.Input((SIZE, SIZE, 4))
    x = residual_blocks(conv(FoldPixels(4)(view), 48, 1), 1, balanced=True)
    x = descend(x, (64, 80), blocks=2, balanced=True)[-1]
    x = layers.Dense(96, **relu(balanced=True))(layers.Flatten()(x))
    return keras.Model(view, layers.Dense(11, kernel_initializer="zeros", name="locator_head")(x), name="locator")


def holed(pixels: tf.Tensor, hole: tf.Tensor) -> tf.Tensor:
    return tf.concat([tf.where(hole[..., None], 0.5, pixels), tf.cast(hole[..., None], tf.float32)], axis=-1)


def decoded(outputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The five landmarks, as shares of the view's side, and the logit that there is a face at all."""
    outputs = tf.cast(outputs, tf.float32)
    return (tf.constant(LANDMARKS) - 0.5) / ZOOM_OUT + 0.5 + tf.reshape(outputs[:, 1:], (-1, 5, 2)) / 20, outputs[:, 0]


def graph() -> Graph:
    """From views and their holes to what is `decoded`, averaged with the mirror image's."""
    locator = presets.network("locator")

    def locate(pixels: tf.Tensor, hole: tf.Tensor) -> Tensors:
        views = holed(pixels, hole)
        landmarks, logits = (tf.split(each, 2) for each in decoded(locator(tf.concat([views, views[:, :, ::-1]], 0))))
        mean = (landmarks[0] + swapped(landmarks[1]) * [-1, 1] + [1, 0]) / 2
        return {"landmarks": mean, "logit": (logits[0] + logits[1]) / 2}

    inputs = tf.TensorSpec((None, SIZE, SIZE, 3), name="view"), tf.TensorSpec((None, SIZE, SIZE), tf.bool, "hole")
    return Graph(locate, inputs, locator.weights)


def swapped(landmarks: tf.Tensor) -> tf.Tensor:
    """In a mirror image, left and right change places."""
    return tf.gather(landmarks, [1, 0, 2, 4, 3], axis=-2)
