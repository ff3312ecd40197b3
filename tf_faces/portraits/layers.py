"""The layers of the portrait network that Keras lacks."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import KerasTensor

from tf_faces.models.wiring import Tensors
from tf_faces.portraits.frame import SIZED_PARTS

TASKS = ("restore", "fill", "age")
AGE_KNOTS = np.array([0, 5, 12, 20, 30, 40, 50, 60, 70, 85], np.float32)
_CONDITIONS = 32
_DETAIL_GAIN, _NOISE = 24, 0.05


def age_code(ages: tf.Tensor) -> tf.Tensor:
    """Each age as shares of the two `AGE_KNOTS` that it lies between."""
    passed = tf.clip_by_value((ages[:, None] - AGE_KNOTS[:-1]) / np.diff(AGE_KNOTS), 0, 1)
    return tf.pad(passed, ((0, 0), (1, 0)), constant_values=1) - tf.pad(passed, ((0, 0), (0, 1)))


@keras.saving.register_keras_serializable("tf_faces")
class Conditions(keras.Layer):
    """One vector from a dictionary of any of `detail`, `sizes`, and `age` with `from_age`.

    Every task has the same layout, so that each can start from another's weights. `detail` stands in for that input.
    """

    def __init__(self, task: str, detail: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})
        self.task, self.detail = task, detail

    def call(self, given: Tensors) -> tf.Tensor:
        given = {name: tf.cast(value, tf.float32) for name, value in given.items()}
        ones = tf.ones((tf.shape(next(iter(given.values())))[0], 1))
        detail = given["detail"][:, None] if "detail" in given else self.detail * ones
        ages = ones * np.zeros(2 * len(AGE_KNOTS) + 1, np.float32)
        if "age" in given:
            then, now = given["age"], given["from_age"]
            ages = tf.concat([age_code(then), age_code(now), (then - now)[:, None] / 25], axis=1)
        task = ones * np.eye(len(TASKS), dtype=np.float32)[TASKS.index(self.task)]
        sizes = given.get("sizes", ones * np.zeros(len(SIZED_PARTS), np.float32))
        vector = 2 * tf.concat([task, 2 * detail - 1, ages, sizes], axis=1)
        return tf.cast(tf.pad(vector, ((0, 0), (0, _CONDITIONS - vector.shape[1]))), self.compute_dtype)

    def compute_output_spec(self, given: dict[str, KerasTensor]) -> KerasTensor:
        return KerasTensor((None, _CONDITIONS), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"task": self.task, "detail": self.detail}


@keras.saving.register_keras_serializable("tf_faces")
class Planes(keras.Layer):
    """`[face]` or `[face, mask]` to the face, its hole, faint noise and its fine detail, folded into channels.

    The detail is amplified, since a network is slow to notice differences of a few grey levels. Texture is drawn from
    the noise, which is always the same, so that a photo always gives the same result.
    """

    def __init__(self, fold: int, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})
        self.fold = fold

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        face, *mask = (tf.cast(each, tf.float32) for each in inputs)
        # Unlike NumPy's newer generators, this one is promised never to change.
        noise = np.random.RandomState(0).standard_normal((1, *face.shape[1:3], 1)).astype(np.float32)
        noise = tf.repeat(noise, tf.shape(face)[0], axis=0)
        hole = mask[0] if mask else tf.zeros_like(noise)
        detail = tf.tanh(_DETAIL_GAIN * (face - tf.nn.avg_pool2d(face, 3, 1, "SAME")))
        detail = detail * (1 - tf.nn.max_pool2d(hole, 3, 1, "SAME")) if mask else detail
        planes = tf.concat([2 * face - 1, hole, _NOISE * noise, detail], axis=-1)
        return tf.nn.space_to_depth(tf.cast(planes, self.compute_dtype), self.fold)

    def compute_output_spec(self, inputs: list[KerasTensor]) -> KerasTensor:
        _, height, width, _ = inputs[0].shape
        return KerasTensor((None, height // self.fold, width // self.fold, 8 * self.fold**2), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"fold": self.fold}


@keras.saving.register_keras_serializable("tf_faces")
class Modulate(keras.Layer):
    """`[features, style]` to the features with a gain and a shift for each channel, both learnt from the style."""

    def build(self, shapes: list[tuple[int, ...]]) -> None:
        features, style = shapes
        self.kernel = self.add_weight((style[-1], 2 * features[-1]), "zeros", name="kernel")
        self.bias = self.add_weight((2 * features[-1],), "zeros", name="bias")

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        features, style = inputs
        gain, shift = tf.split((tf.matmul(style, self.kernel) + self.bias)[:, None, None], 2, axis=-1)
        return features * (1 + gain) + shift

    def compute_output_shape(self, shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
        return shapes[0]
