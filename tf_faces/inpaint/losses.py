"""WGAN-GP, and the local critic's window. Losses are one value per example."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tf_faces.training.losses import example_mean, input_gradient


def gradient_penalty(
    critic: Callable[[tf.Tensor], tf.Tensor], real: tf.Tensor, fake: tf.Tensor, mix: tf.Tensor
) -> tf.Tensor:
    """Equation 8's (‖∇D(x̂)‖₂ − 1)², where x̂ lies the share `mix` of the way from each fake face to its real one."""
    between = tf.stop_gradient(fake + mix[:, None, None, None] * (real - fake))
    with tf.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(between)
        scores = critic(between)
        means = example_mean(scores)
    gradient = input_gradient(tape, means, between, scores.dtype)
    return tf.square(tf.sqrt(tf.reduce_sum(tf.square(gradient), (1, 2, 3)) + 1e-12) - 1)


def window_on(mask: tf.Tensor, side: int) -> Callable[[tf.Tensor], tf.Tensor]:
    """A function that cuts from each picture the square that best covers its hole, whatever the hole's shape."""
    offsets = np.arange(mask.shape[1]) - np.arange(mask.shape[1] - side + 1)[:, None]
    # Highest in the middle, so that a small hole is centred.
    bump = ((offsets >= 0) * (offsets < side) * (2 - np.square(2 * (offsets + 0.5) / side - 1))).astype(np.float32)
    cover = tf.reshape(bump @ mask[..., 0] @ bump.T, (-1, len(bump) ** 2))
    best = tf.argmax(cover, axis=1, output_type=tf.int32)[:, None]
    corner = best // len(bump), best % len(bump)
    rows, columns = (tf.one_hot(first + tf.range(side), mask.shape[1]) for first in corner)

    def cut(pictures: tf.Tensor) -> tf.Tensor:
        """As products, whose gradient is much faster than a gather's."""
        for lines in (rows, columns):
            kept = lines @ tf.reshape(pictures, (-1, pictures.shape[1], pictures.shape[2] * pictures.shape[3]))
            pictures = tf.transpose(tf.reshape(kept, (-1, side, *pictures.shape[2:])), (0, 2, 1, 3))
        return pictures

    return cut
