"""The papers' losses, as they write them, on pixels of range 0–1. Each returns one value per example.

The papers' pixels run from −1 to 1, so each difference is doubled.
"""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import tensorflow as tf

from tf_faces.models.metrics import differences
from tf_faces.training.losses import example_mean, judged_fake


def _example_sum(values: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(values, axis=list(range(1, len(values.shape))))


def euclidean(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """IPGAN's L_feat. The epsilon keeps the gradient finite where the two are equal."""
    return tf.sqrt(_example_sum(tf.square(tf.cast(first, tf.float32) - tf.cast(second, tf.float32))) + 1e-8)


def pixel_loss(face: tf.Tensor, rebuilt: tf.Tensor) -> tf.Tensor:
    """HQGM's equation 14, and IPGAN's L_image: a norm, not squared."""
    return 2 * euclidean(face, rebuilt)


def energy(face: tf.Tensor, autoencoded: tf.Tensor) -> tf.Tensor:
    """HQGM's equations 8 and 10: the L1 norm of what BEGAN's discriminator fails to rebuild."""
    return 2 * _example_sum(tf.abs(face - tf.cast(autoencoded, tf.float32)))


def feature_loss(real: Mapping[str, tf.Tensor], rebuilt: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """HQGM's equation 12, summed over layers: the squared error, divided by each map's width × height."""
    errors = (tf.square(tf.cast(real[name], tf.float32) - tf.cast(rebuilt[name], tf.float32)) for name in real)
    return tf.add_n([error.shape[-1] * example_mean(error) for error in errors])


def _steps(face: tf.Tensor) -> list[tf.Tensor]:
    return [2 * tf.abs(step) for step in differences(face)]


def gradient_difference(face: tf.Tensor, rebuilt: tf.Tensor) -> tf.Tensor:
    """HQGM's equation 13."""
    return tf.add_n([_example_sum(tf.abs(a - b)) for a, b in zip(_steps(face), _steps(rebuilt), strict=True)])


def total_variation(face: tf.Tensor) -> tf.Tensor:
    """CAAE's smoothness term."""
    return tf.add_n([_example_sum(step) for step in _steps(face)])


def judged(loss: Callable[[tf.Tensor], tf.Tensor], verdicts: Any, label: tf.Tensor) -> tf.Tensor:
    """The `loss` of each example's own age group, averaged over a discriminator's maps of logits for every group."""
    maps = (tf.cast(each, tf.float32) for each in keras.tree.flatten(verdicts))
    return tf.reduce_mean([loss(tf.einsum("b...g,bg->b...", each, label)) for each in maps], axis=0)


def wrong_age(verdicts: Any, label: tf.Tensor) -> tf.Tensor:
    """The loss on real faces with wrong ages. Verdicts under `realism` know nothing of age, so they cost nothing."""
    by_kind = verdicts if isinstance(verdicts, dict) else {"age": verdicts}
    return judged(judged_fake, by_kind["age"], label) / len(by_kind)
