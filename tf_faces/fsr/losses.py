"""The terms of the paper's equation 5 that are its own. Each returns one value per example."""

import tensorflow as tf

from tf_faces.training.losses import example_mean, l1, shrunk_like


def pixel_loss(face: tf.Tensor, output: tf.Tensor) -> tf.Tensor:
    """Equation 1, for one stage's output, against the true face shrunk to that size."""
    return l1(shrunk_like(output, face), output)


def attribute_loss(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Equation 3, as binary cross-entropy. A label of −1 is unknown, and costs nothing."""
    labels = tf.cast(labels, tf.float32)
    entropy = tf.nn.sigmoid_cross_entropy_with_logits(labels, tf.cast(logits, tf.float32))
    return example_mean(tf.where(labels < 0, 0.0, entropy))
