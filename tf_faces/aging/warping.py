"""The last layer of the `small` generator, which edits the photo as a retoucher would."""

from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor

REACH = 6  # The furthest that a pixel moves.
_TOE = 0.02  # Keeps the curve's slope finite at black.


@keras.saving.register_keras_serializable("tf_faces", "Retouch")  # The name in saved files.
class WarpAndTone(keras.Layer):
    """`[pixels, flow, tone, shade]` to float32 pixels. All zeros change nothing.

    `flow` (2 channels) moves features. `tone` (3) drains colour, bends the tone curve, which greys dark hair and keeps
    its strands, and lightens. Both are enlarged smoothly. `shade` (1) dodges and burns each pixel. Nothing can change
    a hue, so no colour cast or red scratch can be drawn, and a grey photo stays grey.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        pixels, flow, tone, shade = (tf.cast(each, tf.float32) for each in inputs)
        side = pixels.shape[1]
        moved = warp(pixels, tf.image.resize(in_pixels(flow), (side, side)))
        drain, curve, light = tf.unstack(tf.image.resize(tone, (side, side)), axis=-1)
        grey = 0.299 * moved[0] + 0.587 * moved[1] + 0.114 * moved[2]
        gain = tf.exp(1.5 * tf.tanh(light / 4 + tf.squeeze(shade, -1) / 12))
        curved = tf.exp(tf.exp(-1.5 * tf.tanh(curve / 3)) * tf.math.log(tf.maximum(grey, 0) + _TOE)) - _TOE
        colour = gain * (1 - tf.tanh(drain / 2))
        offset = gain * curved - colour * grey
        return tf.stack([colour * channel + offset for channel in moved], axis=-1)

    def compute_output_spec(self, inputs: list[KerasTensor]) -> KerasTensor:
        return KerasTensor(inputs[0].shape, "float32")


def in_pixels(flow: tf.Tensor) -> tf.Tensor:
    return REACH * tf.tanh(tf.cast(flow, tf.float32) / 4)


def warp(pixels: tf.Tensor, flow: tf.Tensor) -> list[tf.Tensor]:
    """Each channel of square images, sampled bilinearly at each pixel plus its (x, y) flow. The edge repeats.

    Channels are kept apart since a CPU broadcasts slowly over a last axis of three.
    """
    side = pixels.shape[1]
    steps = tf.range(side, dtype=tf.float32)
    across, down = tf.unstack(flow, axis=-1)
    x, y = (tf.clip_by_value(place, 0, side - 1) for place in (across + steps, down + steps[:, None]))
    left, top = (tf.stop_gradient(tf.minimum(tf.floor(place), side - 2)) for place in (x, y))
    corner = tf.cast(top * side + left, tf.int32) + side * side * tf.range(tf.shape(pixels)[0])[:, None, None]
    flat = tf.reshape(pixels, (-1, pixels.shape[-1]))
    corners = [tf.unstack(tf.gather(flat, corner + step), axis=-1) for step in (0, 1, side, side + 1)]
    x, y = x - left, y - top
    rows = [(a + x * (b - a), c + x * (d - c)) for a, b, c, d in zip(*corners, strict=True)]
    return [upper + y * (lower - upper) for upper, lower in rows]
