"""The networks of every recipe.

Each takes and returns a dictionary, and may ask by name for anything that an earlier one was given or returned.
The first is given `face`, and the `detail` if it asks for that. Between them they return `coarse` and
`restored`, and any of `parsing` and `attributes`.
"""

import keras
from keras import KerasTensor, layers

from tf_faces.datasets.celeba import ATTRIBUTES
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.layers import AddChange, FoldPixels, ascend, conv, descend, named_inputs, relu, residual_blocks, upsample
from tf_faces.portraits import network as portrait
from tf_faces.portraits.layers import Conditions

SIZE = 128
TINY = 16
COARSE = 64
LARGEST = 32  # The "photo" degradation shrinks a face to at most this.


def _inputs(**shapes: tuple[int, int]) -> dict[str, KerasTensor]:
    return {name: keras.Input((side, side, channels), name=name) for name, (side, channels) in shapes.items()}


def _through_attributes(x: KerasTensor, free: int, balanced: bool = False) -> tuple[KerasTensor, KerasTensor]:
    """§1.4: 2×2 features, to the vector `a`, and back. Also returns the entries of `a` that labels supervise."""
    flat = layers.Flatten()(x)
    attributes = layers.Dense(len(ATTRIBUTES), name="attribute_head")(flat)
    a = layers.concatenate([attributes, layers.Dense(free)(flat)])
    return layers.Reshape(x.shape[1:])(layers.Dense(flat.shape[-1], **relu(balanced))(a)), attributes


def paper_coarse(width: int = 64, blocks: int = 12) -> keras.Model:
    """§1.2: a 3×3 convolution, residual blocks and an upsampling module, from 16×16 to 64×64."""
    inputs = _inputs(face=(TINY, 3))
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
    inputs = _inputs(coarse=(COARSE, 3))
    *levels, x = _paper_encoder(FoldPixels(1)(inputs["coarse"]), [width, 2 * width, 4 * width, 4 * width])
    x = _paper_decoder(x, [conv(level, width, 1) for level in levels])
    return keras.Model(inputs, {"parsing": conv(x, len(CLASSES), 1, name="parsing_head")}, name="parsing")


def paper_reconstruction(width: int = 64) -> keras.Model:
    """§1.4: the coarse image and its parsing map, down to 2×2, through `a`, back to 64×64, and up to 128×128."""
    inputs = _inputs(coarse=(COARSE, 3), parsing=(COARSE, len(CLASSES)))
    merged = layers.concatenate([FoldPixels(1)(inputs["coarse"]), layers.Softmax()(inputs["parsing"])])
    *levels, x = _paper_encoder(merged, [width * times for times in (1, 1, 2, 2, 4, 4)])
    x, attributes = _through_attributes(x, free=4 * width)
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


def small_coarse(width: int = 64, blocks: int = 4) -> keras.Model:
    """Takes the face already enlarged, so that one network serves faces of every size, and folds it to 16×16."""
    inputs = _inputs(face=(SIZE, 3))
    features = residual_blocks(conv(FoldPixels(SIZE // TINY)(inputs["face"]), width, 1), blocks, balanced=True)
    coarse = AddChange()([inputs["face"], upsample(features, 3, COARSE // TINY, gain=0, name="coarse_head")])
    return keras.Model(inputs, {"coarse": coarse, "features": features}, name="coarse")


def small_parsing(width: int = 64) -> keras.Model:
    """An encoder-decoder on the coarse network's features. It hands on its own, along with a 32×32 map."""
    inputs = _inputs(features=(TINY, width))
    *levels, x = descend(inputs["features"], (2 * width,) * 2, blocks=1, balanced=True)
    x = ascend(x, levels, blocks=(1, 0), balanced=True)
    # A branch of its own, or the map's large logits would swamp the features that are handed on.
    parsing = upsample(conv(x, width, gain=2, **relu(balanced=True)), len(CLASSES), gain=0, name="parsing_head")
    return keras.Model(inputs, {"parsing": parsing, "features": x}, name="parsing")


def small_reconstruction(width: int = 64, blocks: int = 7) -> keras.Model:
    """Down to 2×2, through `a`, and back to 32×32, where it predicts the change to the enlarged face."""
    inputs = _inputs(face=(SIZE, 3), features=(TINY, width), parsing=(2 * TINY, len(CLASSES)))
    x = layers.add([inputs["features"], conv(layers.Softmax()(inputs["parsing"]), width, 2, stride=2, gain=0.1)])
    levels = descend(x, (2 * width,) * 2, blocks=0)
    x, attributes = _through_attributes(
        conv(levels[-1], 2 * width, 2, stride=2, **relu(balanced=True)), free=2 * width, balanced=True
    )
    restored = _restored(ascend(x, levels, blocks=(1, 2, blocks), balanced=True), inputs["face"])
    return keras.Model(inputs, {"restored": restored, "attributes": attributes}, name="reconstruction")


def small_residual(width: int = 64, blocks: int = 13) -> keras.Model:
    """The baseline: in place of both priors' networks, residual blocks that do about as much arithmetic."""
    inputs = _inputs(face=(SIZE, 3), features=(TINY, width))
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


def large_coarse(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    """The portrait network as far as 64×64. The `detail` steers every block, here and in the later stages."""
    inputs = named_inputs(face=(portrait.SIZE, portrait.SIZE, 3), detail=())
    known = portrait.coarse_stage([inputs["face"]], Conditions("restore"), {"detail": inputs["detail"]}, design)
    coarse = AddChange()([inputs["face"], portrait.gently(known["draft"])])
    return keras.Model(inputs, known | {"coarse": coarse}, name="coarse")


def large_parsing(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    inputs = portrait.handed_on(design, "prior")
    return keras.Model(inputs, {"parsing": portrait.parsing_stage(inputs)}, name="parsing")


def large_reconstruction(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    """The fine stage, which reads the coarse face and the parsing map."""
    inputs = portrait.handed_on(design, "face", "draft", "parsing", "features", "skip", "style")
    restored = AddChange()([inputs["face"], portrait.fine_stage(inputs)])
    return keras.Model(inputs, {"restored": restored}, name="reconstruction")
