"""Age groups, and the labels that tell a network an age."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

# The last age of each group but the oldest.
TEN_GROUPS = (5, 10, 15, 20, 30, 40, 50, 60, 70)
FIVE_GROUPS = (20, 30, 40, 50)
_OLDEST_GROUP_SPAN = 20


def names(groups: Sequence[int]) -> list[str]:
    firsts = [0, *(last + 1 for last in groups)]
    return [f"{first}-{last}" for first, last in zip(firsts, groups, strict=False)] + [f"{firsts[-1]}+"]


def middles(groups: Sequence[int]) -> np.ndarray:
    edges = np.array([0, *groups, groups[-1] + _OLDEST_GROUP_SPAN], np.float32)
    return (edges[:-1] + edges[1:]) / 2


def index(ages: tf.Tensor, groups: Sequence[int]) -> tf.Tensor:
    """Each age's group. Someone of 20.9 is still 20."""
    return tf.reduce_sum(tf.cast(tf.floor(ages)[:, None] > np.array(groups, np.float32), tf.int32), axis=1)


def age_of(labels: tf.Tensor, groups: Sequence[int]) -> tf.Tensor:
    """The age that each of `labels` stands for."""
    return tf.reduce_sum(tf.cast(labels, tf.float32) * middles(groups), axis=-1)


def labels(ages: tf.Tensor, groups: Sequence[int], blend: bool) -> tf.Tensor:
    """One-hot or, with `blend`, shared between the two groups whose middles the age lies between."""
    if not blend:
        return tf.one_hot(index(ages, groups), len(groups) + 1)
    knots = middles(groups)
    place = tf.reduce_sum(tf.clip_by_value((ages[:, None] - knots[:-1]) / np.diff(knots), 0, 1), 1, keepdims=True)
    return tf.nn.relu(1 - tf.abs(place - np.arange(len(knots), dtype=np.float32)))
