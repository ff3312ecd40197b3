"""How a face sinks with age, as a flow laid out from its parsing map.

A discriminator's gradient reaches a flow only through edges, and so teaches it very slowly.
"""

import tensorflow as tf

from tf_faces.aging.networks import SIZE
from tf_faces.aging.warping import in_pixels
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.training.losses import example_mean

_STARTS, _YEARS = 35, 35
_ADULT = 18


def sag(parsing: tf.Tensor) -> tf.Tensor:
    """The (x, y) flow of 35 years, in pixels of the face: jowls sink, lips thin and brows droop."""
    side = parsing.shape[1]
    steps = (tf.range(side, dtype=tf.float32) + 0.5) / side
    x, y = steps[None, None], steps[None, :, None]
    smoothing = tf.nn.softmax(-tf.square((steps[:, None] - steps) / 0.04))

    def region(*names: str) -> tf.Tensor:
        return tf.gather([float(name in names) for name in CLASSES], tf.cast(parsing, tf.int32))

    def middle(mask: tf.Tensor, place: tf.Tensor, usual: float) -> tf.Tensor:
        return (tf.reduce_sum(mask * place, (1, 2), True) + 0.1 * usual) / (tf.reduce_sum(mask, (1, 2), True) + 0.1)

    def bell(offset: tf.Tensor, width: float) -> tf.Tensor:
        return tf.exp(-tf.square(offset / width))

    mouth, eyes = region("mouth", "lips"), region("eyes", "brows")
    across, down = x - middle(mouth, x, 0.5), y - middle(mouth, y, 0.7)
    face = tf.minimum(2 * smoothing @ region("skin") @ tf.transpose(smoothing), 1)
    jowls = face * bell(down - 0.07, 0.11) * (1 - 0.7 * bell(across, 0.09))
    lips = bell(across, 0.09) * bell(down, 0.05) * down
    brows = face * bell(y - middle(eyes, y, 0.43) + 0.01, 0.035) * (1 - tf.reduce_max(region("glasses"), (1, 2), True))
    return SIZE * tf.stack([-0.13 * jowls * across, 0.5 * lips - 0.03 * jowls - 0.01 * brows], axis=-1)


def sagging_loss(flow: tf.Tensor, parsing: tf.Tensor, age: tf.Tensor, other_age: tf.Tensor) -> tf.Tensor:
    """The squared distance of a decoder's flow from the sag that is due, where an adult sags."""
    block = parsing.shape[1] // flow.shape[1]
    whole = tf.nn.avg_pool2d(sag(parsing), block, block, "VALID")
    now, then = (tf.clip_by_value((each - _STARTS) / _YEARS, 0, 1.2)[:, None, None, None] for each in (age, other_age))
    errors = tf.minimum(2 * tf.norm(whole, axis=-1, keepdims=True), 1) * tf.square(
        in_pixels(flow) - (then - now) * whole
    )
    return example_mean(errors) * tf.cast(tf.minimum(age, other_age) >= _ADULT, tf.float32)
