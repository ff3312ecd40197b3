"""The networks of the `paper` recipe."""

import keras
from keras import KerasTensor, layers

from tf_faces.models.layers import FoldPixels, conv
from tf_faces.models.wiring import named_inputs
from tf_faces.sketch2face.networks.common import LEAK, PAPER_SIZE, PAPER_TEXT, as_pixels, beside, compressed


def _normalised(x: KerasTensor, leak: float = LEAK) -> KerasTensor:
    return layers.LeakyReLU(leak)(layers.BatchNormalization(momentum=0.9, synchronized=True)(x))


def _halved(x: KerasTensor, width: int) -> KerasTensor:
    return _normalised(conv(x, width, 4, stride=2, use_bias=False))


def paper_generator(width: int = 64, text_size: int = PAPER_TEXT) -> keras.Model:
    """A U-Net from 256×256 down to 4×4, where the text joins it, and transposed convolutions back up."""
    inputs = named_inputs(sketch=(PAPER_SIZE, PAPER_SIZE, 1), text=(text_size,))
    levels = [FoldPixels(1)(inputs["sketch"])]
    for times in (1, 2, 4, 8, 8, 8):
        levels.append(_halved(levels[-1], times * width))
    x = beside(levels.pop(), compressed(inputs["text"]))
    for level in reversed(levels[1:]):
        doubled = layers.Conv2DTranspose(level.shape[-1], 4, 2, "same", use_bias=False)(x)
        x = layers.concatenate([_normalised(doubled, 0), level])
    photo = as_pixels(layers.Conv2DTranspose(3, 4, 2, "same", activation="tanh", name="picture_head")(x), 0.5)
    return keras.Model(inputs, {"photo": photo}, name="generator")


def paper_trunk(width: int = 64, conditional: bool = True) -> keras.Model:
    """Unless `conditional`, it is not shown the sketch."""
    inputs = named_inputs(photo=(PAPER_SIZE, PAPER_SIZE, 3))
    inputs |= named_inputs(sketch=(PAPER_SIZE, PAPER_SIZE, 1)) if conditional else {}
    x = FoldPixels(1)(layers.concatenate(list(inputs.values())))
    for times in (1, 2, 4, 8, 8, 8):
        x = _halved(x, times * width)
    return keras.Model(inputs, {"features": x}, name="trunk")


def paper_matcher(width: int = 64, text_size: int = PAPER_TEXT) -> keras.Model:
    """The text, compressed by a dense layer of its own, beside the features; then a 1×1 and a 4×4 convolution."""
    inputs = named_inputs(features=(4, 4, 8 * width), text=(text_size,))
    x = beside(inputs["features"], compressed(inputs["text"]))
    x = _normalised(conv(x, x.shape[-1], 1, use_bias=False))
    return keras.Model(inputs, {"score": layers.Conv2D(1, 4, name="score_head")(x)}, name="matcher")


def paper_image_encoder(width: int = 32, text_size: int = PAPER_TEXT) -> keras.Model:
    photo = keras.Input((PAPER_SIZE, PAPER_SIZE, 3))
    x = FoldPixels(1)(photo)
    for times in (1, 2, 4, 8, 8, 8):
        x = _halved(x, times * width)
    return keras.Model(photo, layers.Dense(text_size, name="image_head")(layers.Flatten()(x)), name="image_encoder")
