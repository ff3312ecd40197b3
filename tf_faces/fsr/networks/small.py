"""The networks of the `small` recipe."""

import keras
from keras import KerasTensor, layers

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.fsr.networks.common import COARSE, SIZE, TINY, square_inputs, through_attributes
from tf_faces.models.layers import AddChange, FoldPixels, ascend, conv, descend, relu, residual_blocks, upsample


def small_coarse(width: int = 64, blocks: int = 4) -> keras.Model:
    """Takes the face already enlarged, so that one network serves faces of every size, and folds it to 16×16."""
    inputs = square_inputs(face=(SIZE, 3))
    features = residual_blocks(conv(FoldPixels(SIZE // TINY)(inputs["face"]), width, 1), blocks, balanced=True)
    coarse = AddChange()([inputs["face"], upsample(features, 3, COARSE // TINY, gain=0, name="coarse_head")])
    return keras.Model(inputs, {"coarse": coarse, "features": features}, name="coarse")


def small_parsing(width: int = 64) -> keras.Model:
    """An encoder-decoder on the coarse network's features. It hands on its own, along with a 32×32 map."""
    inputs = square_inputs(features=(TINY, width))
    *levels, x = descend(inputs["features"], (2 * width,) * 2, blocks=1, balanced=True)
    x = ascend(x, levels, blocks=(1, 0), balanced=True)
    # A branch of its own, or the map's large logits would swamp the features that are handed on.
    parsing = upsample(conv(x, width, gain=2, **relu(balanced=True)), len(CLASSES), gain=0, name="parsing_head")
    return keras.Model(inputs, {"parsing": parsing, "features": x}, name="parsing")


def small_reconstruction(width: int = 64, blocks: int = 7) -> keras.Model:
    """Down to 2×2, through `a`, and back to 32×32, where it predicts the change to the enlarged face."""
    inputs = square_inputs(face=(SIZE, 3), features=(TINY, width), parsing=(2 * TINY, len(CLASSES)))
    x = layers.add([inputs["features"], conv(layers.Softmax()(inputs["parsing"]), width, 2, stride=2, gain=0.1)])
    levels = descend(x, (2 * width,) * 2, blocks=0)
    x, attributes = through_attributes(
        conv(levels[-1], 2 * width, 2, stride=2, **relu(balanced=True)), free=2 * width, balanced=True
    )
    restored = _restored(ascend(x, levels, blocks=(1, 2, blocks), balanced=True), inputs["face"])
    return keras.Model(inputs, {"restored": restored, "attributes": attributes}, name="reconstruction")


def small_residual(width: int = 64, blocks: int = 13) -> keras.Model:
    """The baseline: in place of both priors' networks, residual blocks that do about as much arithmetic."""
    inputs = square_inputs(face=(SIZE, 3), features=(TINY, width))
    restored = _restored(residual_blocks(inputs["features"], blocks, balanced=True), inputs["face"])
    return keras.Model(inputs, {"restored": restored}, name="reconstruction")


def _restored(x: KerasTensor, face: KerasTensor) -> KerasTensor:
    width = x.shape[-1] // 2
    x = residual_blocks(layers.add([upsample(x, width), conv(FoldPixels(4)(face), width, 1)]), 3, balanced=True)
    return AddChange()([face, upsample(x, 3, factor=4, size=3, gain=0, name="restored_head")])


def small_discriminator(width: int = 48) -> keras.Model:
    """Judges overlapping patches."""
    face = keras.Input((SIZE, SIZE, 3))
    x = FoldPixels(4)(face)
    for times, stride in ((1, 1), (2, 2), (2, 1), (3, 2), (3, 1)):
        x = conv(x, width * times, 4 if stride == 2 else 3, stride, gain=2, activation="leaky_relu")
    return keras.Model(face, conv(x, 1, 1, name="verdict_head"), name="discriminator")
