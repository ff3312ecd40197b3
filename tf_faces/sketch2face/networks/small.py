"""The networks of the `small` recipe."""

from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor, layers

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.models.layers import AddPlace, EvenPhases, FoldPixels, conv, descend, residual_blocks, upsample
from tf_faces.models.wiring import named_inputs
from tf_faces.sketch2face.networks.common import (
    SMALL_SIZE,
    SMALL_TEXT,
    as_pixels,
    beside,
    compressed,
)


@keras.saving.register_keras_serializable("tf_faces")
class PaintParts(keras.Layer):
    """`[logits of parts, a vector for each part]` to a map that holds, at each place, the vector of the part there."""

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        logits, vectors = inputs
        shares = tf.nn.softmax(tf.reshape(logits, (-1, logits.shape[1] * logits.shape[2], logits.shape[3])))
        return tf.reshape(shares @ vectors, (-1, *logits.shape[1:3], vectors.shape[-1]))


def small_generator(width: int = 16, text_size: int = SMALL_TEXT) -> keras.Model:
    """A residual U-Net from 32×32 down to 4×4. It parses the sketch, and paints each part with what the text says."""
    inputs = named_inputs(sketch=(SMALL_SIZE, SMALL_SIZE, 1), text=(text_size,))
    words = compressed(compressed(inputs["text"], 8 * width), 8 * width)

    def painted(x: KerasTensor, name: str) -> tuple[KerasTensor, KerasTensor]:
        parsing = conv(x, len(CLASSES), 1, name=f"{name}_head")
        vectors = layers.Reshape((len(CLASSES), -1))(layers.Dense(len(CLASSES) * x.shape[-1])(words))
        return layers.add([x, PaintParts()([parsing, vectors])]), parsing

    def doubled(x: KerasTensor, level: KerasTensor) -> KerasTensor:
        return layers.add([level, upsample(x, level.shape[-1])])

    x = residual_blocks(conv(FoldPixels(4)(inputs["sketch"]), 3 * width), 1, balanced=True)
    top, fine, middle, x = descend(x, (6 * width, 8 * width, 8 * width), 1, balanced=True)
    x = residual_blocks(conv(beside(AddPlace()(x), words), x.shape[-1], 1), 1, balanced=True)
    x = residual_blocks(doubled(x, AddPlace()(middle)), 2, balanced=True)
    x, _ = painted(residual_blocks(doubled(x, AddPlace()(fine)), 1, balanced=True), "outline")
    x, parsing = painted(doubled(residual_blocks(x, 2, balanced=True), top), "parsing")
    x = upsample(residual_blocks(x, 2, balanced=True), width, 2, 3, kernel_constraint=EvenPhases(width))
    x = residual_blocks(layers.add([x, conv(FoldPixels(2)(inputs["sketch"]), width, gain=0.1)]), 1, balanced=True)
    x = layers.Rescaling(0.2)(x)
    photo = upsample(x, 3, 2, 3, gain=0, name="picture_head", use_bias=False, kernel_constraint=EvenPhases(3))
    return keras.Model(inputs, {"photo": as_pixels(photo, 0.5), "parsing": parsing}, name="generator")


def _leaky(x: KerasTensor, width: int, size: int = 3, stride: int = 1, **options: Any) -> KerasTensor:
    return conv(x, width, size, stride, gain=2, activation="leaky_relu", **options)


def small_trunk(width: int = 16) -> keras.Model:
    """It is also shown a pretrained network's maps of the photo, and also scores `patches`, whatever the text."""
    maps = named_inputs(fine=(32, 32, 64), middle=(16, 16, 128), z=(8, 8, 256))
    inputs = named_inputs(photo=(SMALL_SIZE, SMALL_SIZE, 3), sketch=(SMALL_SIZE, SMALL_SIZE, 1))
    x, scores = _leaky(layers.concatenate([FoldPixels(4)(each) for each in inputs.values()]), 2 * width, 1), []
    for (name, seen), times in zip(maps.items(), (2, 4, 6), strict=True):
        x = _leaky(layers.add([x, conv(seen, times * width, 1, gain=0.3)]), times * width)
        patches = conv(layers.Rescaling(0.5)(x), 1, 1, name=f"{name}_head")
        scores.append(layers.UpSampling2D(32 // x.shape[1])(patches))
        x = _leaky(x, (times + 2) * width, 2, 2)
    return keras.Model(inputs | maps, {"features": x, "patches": layers.concatenate(scores)}, name="trunk")


def plain_trunk(width: int = 16, conditional: bool = True) -> keras.Model:
    """Of `small`'s size, but on pixels alone, as the paper's is. Unless `conditional`, it is not shown the sketch."""
    inputs = named_inputs(photo=(SMALL_SIZE, SMALL_SIZE, 3))
    inputs |= named_inputs(sketch=(SMALL_SIZE, SMALL_SIZE, 1)) if conditional else {}
    x = _leaky(layers.concatenate([FoldPixels(4)(each) for each in inputs.values()]), 2 * width, 1)
    for times in (4, 6, 8):
        x = _leaky(x, times * width, 4, 2)
    return keras.Model(inputs, {"features": x}, name="trunk")


def small_matcher(width: int = 16, text_size: int = SMALL_TEXT) -> keras.Model:
    inputs = named_inputs(features=(4, 4, 8 * width), text=(text_size,))
    x = _leaky(beside(inputs["features"], compressed(inputs["text"], 4 * width)), 8 * width, 1)
    score = layers.Conv2D(1, 4, name="score_head")(layers.Rescaling(0.25)(x))
    return keras.Model(inputs, {"score": score}, name="matcher")


def small_image_encoder(width: int = 16, text_size: int = SMALL_TEXT) -> keras.Model:
    photo = keras.Input((SMALL_SIZE, SMALL_SIZE, 3))
    x = AddPlace()(conv(_leaky(FoldPixels(4)(photo), 2 * width, 1), 3 * width, 2, stride=2))
    x = descend(residual_blocks(x, 1, balanced=True), (4 * width, 4 * width), 2, balanced=True)[-1]
    x = layers.Rescaling(0.2)(compressed(layers.Flatten()(x), 8 * width))
    return keras.Model(photo, layers.Dense(text_size, name="image_head")(x), name="image_encoder")
