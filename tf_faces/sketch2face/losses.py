"""The paper's losses, negated where it maximises them. Each is one value per example."""

import tensorflow as tf

from tf_faces.training.losses import judged_fake, judged_real


def compatibility(images: tf.Tensor, texts: tf.Tensor) -> tf.Tensor:
    """Equation 4: the inner product of each image's vector, a row, with each text's, a column."""
    return tf.matmul(images, texts, transpose_b=True)


def ranking_loss(own: tf.Tensor, scores: tf.Tensor, mismatched: tf.Tensor) -> tf.Tensor:
    """One half of equation 1: the mean shortfall of each row's `own` score from beating its mismatched ones by 1.

    The mean is over those that it fails to beat, so that the last few still count.
    """
    hinges = tf.cast(mismatched, tf.float32) * tf.nn.relu(1 + scores - own[:, None])
    return tf.reduce_sum(hinges, axis=1) / tf.maximum(tf.math.count_nonzero(hinges, 1, dtype=tf.float32), 1)


def discriminator_loss(real: tf.Tensor, fake: tf.Tensor, wrong: tf.Tensor | None = None) -> tf.Tensor:
    """Lines 8 and 9, from the logits of S_r, S_f and S_w. With no S_w it is equation 5's."""
    if wrong is None:
        return judged_real(real) + judged_fake(fake)
    return judged_real(real) + (judged_fake(wrong) + judged_fake(fake)) / 2
