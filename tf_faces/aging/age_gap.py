"""How much of each stage of life lies between a face's present age and the age asked for."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import KerasTensor

from tf_faces.aging import groups
from tf_faces.priors.age import years

STAGES = np.array([0, 18, 35, 55, 80], np.float32)


def _shares(ages: tf.Tensor) -> tf.Tensor:
    return tf.clip_by_value((ages[:, None] - STAGES[:-1]) / np.diff(STAGES), 0, 1)


@keras.saving.register_keras_serializable("tf_faces", "Lived")  # The name in saved files.
class AgeShares(keras.Layer):
    """`AgeGap`'s second result from the logits alone, so that what follows from it serves every label."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})

    def call(self, logits: tf.Tensor) -> tf.Tensor:
        return tf.cast(_shares(years(logits)), self.compute_dtype)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[0], len(STAGES) - 1


@keras.saving.register_keras_serializable("tf_faces", "Passage")  # The name in saved files.
class AgeGap(keras.Layer):
    """`[label, the estimator's logits]` to a share of each stage, negative towards youth, and the stages lived."""

    def __init__(self, groups: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})
        self.groups = tuple(groups)

    def call(self, inputs: list[tf.Tensor]) -> list[tf.Tensor]:
        label, logits = inputs
        then, now = _shares(groups.age_of(label, self.groups)), _shares(years(logits))
        return [tf.cast(each, self.compute_dtype) for each in (then - now, now)]

    def compute_output_spec(self, inputs: list[KerasTensor]) -> list[KerasTensor]:
        return [KerasTensor((None, len(STAGES) - 1), self.compute_dtype) for _ in range(2)]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"groups": self.groups}
