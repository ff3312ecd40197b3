"""The networks of both recipes.

A generator takes `{"sketch", "text"}`, where the text is already a vector, and returns `photo`. The discriminator is
in two parts, so that one look at a photo serves for both its texts: a trunk from `photo` and `sketch` to 4×4
`features`, and a matcher from those and `text` to a `score`. Each asks by name for what it needs.
"""

from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor, layers

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.layers import AddPlace, EvenPhases, FoldPixels, conv, descend, named_inputs, residual_blocks, upsample

SMALL_SIZE, PAPER_SIZE = 128, 256
SMALL_TEXT, PAPER_TEXT = 128, 1024
_LEAK = 0.2


@keras.saving.register_keras_serializable("tf_faces")
class PaintParts(keras.Layer):
    """`[logits of parts, a vector for each part]` to a map that holds, at each place, the vector of the part there."""

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        logits, vectors = inputs
        shares = tf.nn.softmax(tf.reshape(logits, (-1, logits.shape[1] * logits.shape[2], logits.shape[3])))
        return tf.reshape(shares @ vectors, (-1, *logits.shape[1:3], vectors.shape[-1]))


def _compressed(text: KerasTensor, size: int = 128) -> KerasTensor:
    return layers.LeakyReLU(_LEAK)(layers.Dense(size)(text))


def _beside(x: KerasTensor, vector: KerasTensor) -> KerasTensor:
    """A map with the same vector joined on at each place."""
    side = x.shape[1]
    return layers.concatenate([x, layers.Reshape((side, side, -1))(layers.RepeatVector(side**2)(vector))])


def _pixels(x: KerasTensor, scale: float) -> KerasTensor:
    return keras.ops.cast(x, "float32") * scale + 0.5


def _normalised(x: KerasTensor, leak: float = _LEAK) -> KerasTensor:
    return layers.LeakyReLU(leak)(layers.BatchNormalization(momentum=0.9, synchronized=True)(x))


def _halved(x: KerasTensor, width: int) -> KerasTensor:
    return _normalised(conv(x, width, 4, stride=2, use_bias=False))


def paper_generator(width: int = 64, text_size: int = PAPER_TEXT) -> keras.Model:
    """A U-Net from 256×256 down to 4×4, where the text joins it, and transposed convolutions back up."""
    inputs = named_inputs(sketch=(PAPER_SIZE, PAPER_SIZE, 1), text=(text_size,))
    levels = [FoldPixels(1)(inputs["sketch"])]
    for times in (1, 2, 4, 8, 8, 8):
        levels.append(_halved(levels[-1], times * width))
    x = _beside(levels.pop(), _compressed(inputs["text"]))
    for level in reversed(levels[1:]):
        doubled = layers.Conv2DTranspose(level.shape[-1], 4, 2, "same", use_bias=False)(x)
        x = layers.concatenate([_normalised(doubled, 0), level])
    photo = _pixels(layers.Conv2DTranspose(3, 4, 2, "same", activation="tanh", name="picture_head")(x), 0.5)
    return keras.Model(inputs, {"photo": photo}, name="generator")


def paper_trunk(width: int = 64) -> keras.Model:
    inputs = named_inputs(photo=(PAPER_SIZE, PAPER_SIZE, 3), sketch=(PAPER_SIZE, PAPER_SIZE, 1))
    x = FoldPixels(1)(layers.concatenate(list(inputs.values())))
    for times in (1, 2, 4, 8, 8, 8):
        x = _halved(x, times * width)
    return keras.Model(inputs, {"features": x}, name="trunk")


def paper_matcher(width: int = 64, text_size: int = PAPER_TEXT) -> keras.Model:
    """The text, compressed by a dense layer of its own, beside the features; then a 1×1 and a 4×4 convolution."""
    inputs = named_inputs(features=(4, 4, 8 * width), text=(text_size,))
    x = _beside(inputs["features"], _compressed(inputs["text"]))
    x = _normalised(conv(x, x.shape[-1], 1, use_bias=False))
    return keras.Model(inputs, {"score": layers.Conv2D(1, 4, name="score_head")(x)}, name="matcher")


def paper_image_encoder(width: int = 32, text_size: int = PAPER_TEXT) -> keras.Model:
    photo = keras.Input((PAPER_SIZE, PAPER_SIZE, 3))
    x = FoldPixels(1)(photo)
    for times in (1, 2, 4, 8, 8, 8):
        x = _halved(x, times * width)
    return keras.Model(photo, layers.Dense(text_size, name="image_head")(layers.Flatten()(x)), name="image_encoder")


def small_generator(width: int = 16, text_size: int = SMALL_TEXT) -> keras.Model:
    """A residual U-Net from 32×32 down to 4×4. It parses the sketch, and paints each part with what the text says."""
    inputs = named_inputs(sketch=(SMALL_SIZE, SMALL_SIZE, 1), text=(text_size,))
    words = _compressed(_compressed(inputs["text"], 8 * width), 8 * width)

    def painted(x: KerasTensor, name: str) -> tuple[KerasTensor, KerasTensor]:
        parsing = conv(x, len(CLASSES), 1, name=f"{name}_head")
        vectors = layers.Reshape((len(CLASSES), -1))(layers.Dense(len(CLASSES) * x.shape[-1])(words))
        return layers.add([x, PaintParts()([parsing, vectors])]), parsing

    def doubled(x: KerasTensor, level: KerasTensor) -> KerasTensor:
        return layers.add([level, upsample(x, level.shape[-1])])

    x = residual_blocks(conv(FoldPixels(4)(inputs["sketch"]), 3 * width), 1, balanced=True)
    top, fine, middle, x = descend(x, (6 * width, 8 * width, 8 * width), 1, balanced=True)
    x = residual_blocks(conv(_beside(AddPlace()(x), words), x.shape[-1], 1), 1, balanced=True)
    x = residual_blocks(doubled(x, AddPlace()(middle)), 2, balanced=True)
    x, _ = painted(residual_blocks(doubled(x, AddPlace()(fine)), 1, balanced=True), "outline")
    x, parsing = painted(doubled(residual_blocks(x, 2, balanced=True), top), "parsing")
    x = upsample(residual_blocks(x, 2, balanced=True), width, 2, 3, kernel_constraint=EvenPhases(width))
    x = residual_blocks(layers.add([x, conv(FoldPixels(2)(inputs["sketch"]), width, gain=0.1)]), 1, balanced=True)
    x = layers.Rescaling(0.2)(x)
    photo = upsample(x, 3, 2, 3, gain=0, name="picture_head", use_bias=False, kernel_constraint=EvenPhases(3))
    return keras.Model(inputs, {"photo": _pixels(photo, 0.5), "parsing": parsing}, name="generator")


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
    x = _leaky(_beside(inputs["features"], _compressed(inputs["text"], 4 * width)), 8 * width, 1)
    score = layers.Conv2D(1, 4, name="score_head")(layers.Rescaling(0.25)(x))
    return keras.Model(inputs, {"score": score}, name="matcher")


def small_image_encoder(width: int = 16, text_size: int = SMALL_TEXT) -> keras.Model:
    photo = keras.Input((SMALL_SIZE, SMALL_SIZE, 3))
    x = AddPlace()(conv(_leaky(FoldPixels(4)(photo), 2 * width, 1), 3 * width, 2, stride=2))
    x = descend(residual_blocks(x, 1, balanced=True), (4 * width, 4 * width), 2, balanced=True)[-1]
    x = layers.Rescaling(0.2)(_compressed(layers.Flatten()(x), 8 * width))
    return keras.Model(photo, layers.Dense(text_size, name="image_head")(x), name="image_encoder")
