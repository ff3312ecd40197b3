"""The networks of the `paper` recipe."""

import keras
from keras import KerasTensor, layers

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.fsr.networks.common import COARSE, SIZE, TINY, square_inputs, through_attributes
from tf_faces.models.layers import AddChange, FoldPixels, conv, residual_blocks, upsample


def paper_coarse(width: int = 64, blocks: int = 12) -> keras.Model:
    """§1.2: a 3×3 convolution, residual blocks and an upsampling module, from 16×16 to 64×64."""
    inputs = square_inputs(face=(TINY, 3))
    x = residual_blocks(conv(FoldPixels(1)(inputs["face"]), width), blocks)
    for _ in range(2):
        x = upsample(x, width, size=3, activation="relu")
    coarse = AddChange()([inputs["face"], conv(x, 3, gain=0, name="coarse_head")])
    return keras.Model(inputs, {"coarse": coarse}, name="coarse")


def _paper_encoder(x: KerasTensor, widths: list[int]) -> list[KerasTensor]:
    levels = []
    for index, width in enumerate(widths):
        x = conv(x, width, stride=2 if index else 1, gain=2, activation="relu")
        x = conv(x, width, gain=2, activation="relu")
        levels.append(x)
    return levels


def _paper_decoder(x: KerasTensor, skips: list[KerasTensor]) -> KerasTensor:
    for skip in reversed(skips):
        x = layers.add([skip, conv(layers.UpSampling2D()(x), skip.shape[-1], activation="relu")])
        x = conv(x, skip.shape[-1], gain=2, activation="relu")
    return x


def paper_parsing(width: int = 64) -> keras.Model:
    """§1.3: an encoder-decoder on the coarse image, with 1×1 convolutions on its skips."""
    inputs = square_inputs(coarse=(COARSE, 3))
    *levels, x = _paper_encoder(FoldPixels(1)(inputs["coarse"]), [width, 2 * width, 4 * width, 4 * width])
    x = _paper_decoder(x, [conv(level, width, 1) for level in levels])
    return keras.Model(inputs, {"parsing": conv(x, len(CLASSES), 1, name="parsing_head")}, name="parsing")


def paper_reconstruction(width: int = 64) -> keras.Model:
    """§1.4: the coarse image and its parsing map, down to 2×2, through `a`, back to 64×64, and up to 128×128."""
    inputs = square_inputs(coarse=(COARSE, 3), parsing=(COARSE, len(CLASSES)))
    merged = layers.concatenate([FoldPixels(1)(inputs["coarse"]), layers.Softmax()(inputs["parsing"])])
    *levels, x = _paper_encoder(merged, [width * times for times in (1, 1, 2, 2, 4, 4)])
    x, attributes = through_attributes(x, free=4 * width)
    x = upsample(_paper_decoder(x, levels), width, size=3, activation="relu")
    restored = AddChange()([inputs["coarse"], conv(x, 3, gain=0, name="restored_head")])
    return keras.Model(inputs, {"restored": restored, "attributes": attributes}, name="reconstruction")


def paper_discriminator(width: int = 64) -> keras.Model:
    """SRGAN's. Its batch statistics are shared between devices, so that their number does not matter."""
    face = keras.Input((SIZE, SIZE, 3))
    x = layers.LeakyReLU(0.2)(conv(FoldPixels(1)(face), width))
    for times, stride in ((1, 2), (2, 1), (2, 2), (4, 1), (4, 2), (8, 1), (8, 2)):
        x = conv(x, width * times, stride=stride, use_bias=False)
        x = layers.LeakyReLU(0.2)(layers.BatchNormalization(momentum=0.9, synchronized=True)(x))
    x = layers.LeakyReLU(0.2)(layers.Dense(16 * width)(layers.Flatten()(x)))
    return keras.Model(face, layers.Dense(1, name="verdict_head")(x), name="discriminator")
