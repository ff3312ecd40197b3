"""Losses that several papers share. Each returns one float32 value per example."""

import tensorflow as tf

from tf_faces.models.metrics import gradient_energy
from tf_faces.models.terms import LossTerm, Step


def example_mean(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.cast(values, tf.float32), axis=list(range(1, len(values.shape))))


def shrunk_like(output: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """The target for a stage whose output is smaller than the face."""
    shrink = target.shape[1] // output.shape[1]
    return tf.nn.avg_pool2d(target, shrink, shrink, "VALID") if shrink > 1 else target


def l1(target: tf.Tensor, output: tf.Tensor) -> tf.Tensor:
    return example_mean(tf.abs(target - output))


def rmse(target: tf.Tensor, output: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(example_mean(tf.square(target - output)) + 1e-8)


def sharpness_loss(target: tf.Tensor, output: tf.Tensor) -> tf.Tensor:
    """How far the contrast of each 16×16 patch is off. It need not be in the same place in it."""
    contrasts = [tf.sqrt(tf.nn.avg_pool2d(gradient_energy(each), 16, 16, "VALID") + 1e-5) for each in (target, output)]
    return example_mean(tf.abs(contrasts[0] - contrasts[1]))


def input_gradient(
    tape: tf.GradientTape, scores: tf.Tensor, inputs: tf.Tensor, computed_in: tf.DType | str
) -> tf.Tensor:
    """For a penalty. The optimizer's loss scale does not reach this gradient, which is too small for float16."""
    scale = 256.0 if tf.as_dtype(computed_in) == tf.float16 else 1.0
    return tape.gradient(scores, inputs, scale * tf.ones_like(scores)) / scale


def judged_real(logits: tf.Tensor) -> tf.Tensor:
    """−log D: the discriminator's loss on real faces, and the generator's (non-saturating) loss on its own."""
    return example_mean(tf.nn.softplus(-tf.cast(logits, tf.float32)))


def judged_fake(logits: tf.Tensor) -> tf.Tensor:
    """−log(1 − D): the discriminator's loss on generated faces."""
    return judged_real(-logits)


def label_map_loss(labels: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Cross-entropy at each pixel of a map of logits, whatever the size of the map of labels."""
    # As floats, since a GPU resizes no integers.
    labels = tf.image.resize(tf.cast(labels, tf.float32)[..., None], logits.shape[1:3], "nearest")
    labels = tf.cast(labels[..., 0], tf.int32)
    return example_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, tf.cast(logits, tf.float32)))


class Sharpness(LossTerm):
    """`sharpness_loss`, for any model."""

    name = "sharpness"

    def __call__(self, step: Step) -> tf.Tensor:
        return sharpness_loss(step.truth, step.result)
