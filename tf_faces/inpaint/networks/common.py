"""What the networks of more than one recipe share."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor, layers

from tf_faces.models.layers import (
    FoldPixels,
    conv,
)
from tf_faces.models.wiring import named_inputs

SIZE, WINDOW = 128, 64


@keras.saving.register_keras_serializable("tf_faces")
class ChangeHole(keras.Layer):
    """`[pixels, mask, change]` to float32 pixels that are changed in the hole alone."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False})

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        pixels, mask, change = (tf.cast(each, tf.float32) for each in inputs)
        return pixels + in_colour(mask / 4) * change

    def compute_output_spec(self, inputs: list[KerasTensor]) -> KerasTensor:
        return KerasTensor(inputs[0].shape, "float32")


def in_colour(mask: tf.Tensor) -> tf.Tensor:
    """A mask with three channels. A CPU does this product much faster than it broadcasts over so short an axis."""
    return tf.reshape(tf.reshape(mask, (-1, 1)) @ tf.ones((1, 3)), (-1, *mask.shape[1:3], 3))


def face_and_mask(side: int = SIZE, **more: tuple[int, ...]) -> dict[str, KerasTensor]:
    return named_inputs(face=(side, side, 3), mask=(side, side, 1), **more)


def folded(pixels: KerasTensor, mask: KerasTensor, factor: int) -> KerasTensor:
    return layers.concatenate([FoldPixels(factor)(pixels), FoldPixels(factor)(mask)])


def dilated_block(x: KerasTensor, growth: int, dilations: Sequence[int], dense: bool, **options: Any) -> KerasTensor:
    """Dilated convolutions. If `dense`, each sees the block's input and every earlier one's output."""
    for dilation in dilations:
        grown = conv(x, growth, gain=2, dilation_rate=dilation, **options)
        x = layers.concatenate([x, grown]) if dense else grown
    return x
