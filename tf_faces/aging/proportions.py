"""How a head's proportions change with age: a child's large eyes and short chin, and later the lids, lips and jaw."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor

from tf_faces.aging import groups
from tf_faces.aging.warping import warp
from tf_faces.models.wiring import Tensors
from tf_faces.portraits.frame import MAP_SIZE
from tf_faces.portraits.layers import AGE_KNOTS, age_code
from tf_faces.priors.age import years


@keras.saving.register_keras_serializable("tf_faces")
class Ages(keras.Layer):
    """`[label, the estimator's logits]` to the `age` asked for and the present `from_age`, in years."""

    def __init__(self, groups: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})
        self.groups = tuple(groups)

    def call(self, inputs: list[tf.Tensor]) -> Tensors:
        return {"age": groups.age_of(inputs[0], self.groups), "from_age": years(inputs[1])}

    def compute_output_spec(self, inputs: list[KerasTensor]) -> dict[str, KerasTensor]:
        return {name: KerasTensor((None,), "float32") for name in ("age", "from_age")}

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"groups": self.groups}


@keras.saving.register_keras_serializable("tf_faces")
class Proportions(keras.Layer):
    """`[face, age, from_age]` to the face in that age's proportions, and the (x, y) shift at which each pixel was read.

    `offsets` holds how far each part of the mean face lies from its place at 30, for each of `AGE_KNOTS`. They are
    measured and not learnt, since a discriminator's gradient is too local to move a jaw. New ones are 0.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})

    def build(self, shapes: list[tuple[int, ...]]) -> None:
        shape = len(AGE_KNOTS), MAP_SIZE, MAP_SIZE, 2
        self.offsets = self.add_weight(shape, "zeros", trainable=False, autocast=False, name="offsets")

    def call(self, inputs: list[tf.Tensor]) -> list[tf.Tensor]:
        face, age, from_age = inputs
        shift = tf.image.resize(tf.tensordot(age_code(from_age) - age_code(age), self.offsets, 1), face.shape[1:3])
        return [tf.stack(warp(face, shift), axis=-1), shift]

    def compute_output_spec(self, inputs: list[KerasTensor]) -> list[KerasTensor]:
        return [KerasTensor((*inputs[0].shape[:3], channels), "float32") for channels in (3, 2)]
