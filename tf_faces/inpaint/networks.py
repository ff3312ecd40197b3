"""The networks of every recipe.

Each takes a dictionary, and asks by name for what it needs. A coarse network is given the `face`, grey in the hole,
and the `mask`, 1 in the hole, and returns `coarse`. A refiner may also ask for whatever that returned, and returns
`filled`. A critic is given a whole `face` and its `mask`, or a window of them, and returns a score or a map of scores.
The `large` recipe's coarse network also asks for `sizes`, and its critics are in `portraits.critics`.
"""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor, layers

from tf_faces.layers import (
    AddChange,
    AddPlace,
    EvenPhases,
    FoldPixels,
    ascend,
    conv,
    descend,
    named_inputs,
    relu,
    residual_blocks,
    upsample,
)
from tf_faces.portraits import network as portrait
from tf_faces.portraits.layers import SIZED_PARTS, Conditions

SIZE, WINDOW = 128, 64
_DETAIL = 0.6  # What the restorer's `detail` is held at.
_PAPER_DILATIONS = (2, 4, 8, 16)
_ELU: dict[str, Any] = {"activation": "elu"}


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


def _face_and_mask(side: int = SIZE, **more: tuple[int, ...]) -> dict[str, KerasTensor]:
    return named_inputs(face=(side, side, 3), mask=(side, side, 1), **more)


def _folded(pixels: KerasTensor, mask: KerasTensor, factor: int) -> KerasTensor:
    return layers.concatenate([FoldPixels(factor)(pixels), FoldPixels(factor)(mask)])


def dilated_block(x: KerasTensor, growth: int, dilations: Sequence[int], dense: bool, **options: Any) -> KerasTensor:
    """Dilated convolutions. If `dense`, each sees the block's input and every earlier one's output."""
    for dilation in dilations:
        grown = conv(x, growth, gain=2, dilation_rate=dilation, **options)
        x = layers.concatenate([x, grown]) if dense else grown
    return x


def _paper_encoder(pixels: KerasTensor, mask: KerasTensor, width: int) -> KerasTensor:
    x = conv(_folded(pixels, mask, 1), width, 5, **_ELU)
    for times, stride in ((2, 2), (2, 1), (4, 2), (4, 1), (4, 1)):
        x = conv(x, times * width, stride=stride, **_ELU)
    return x


def _paper_decoder(x: KerasTensor, inputs: dict[str, KerasTensor], width: int) -> KerasTensor:
    x = conv(x, 4 * width, **_ELU)
    for times in (2, 1):
        x = layers.Conv2DTranspose(times * width, 4, 2, "same", **_ELU)(conv(x, 2 * times * width, **_ELU))
    change = conv(conv(x, max(1, width // 2), **_ELU), 3, name="picture_head")
    return ChangeHole()([inputs["face"], inputs["mask"], change])


def paper_coarse(width: int = 32, dense: bool = True) -> keras.Model:
    """Convolutions down to a quarter of the size, a dense dilated block, and transposed convolutions back up."""
    inputs = _face_and_mask()
    x = dilated_block(_paper_encoder(inputs["face"], inputs["mask"], width), 4 * width, _PAPER_DILATIONS, dense, **_ELU)
    return keras.Model(inputs, {"coarse": _paper_decoder(x, inputs, width)}, name="coarse_network")


def paper_refiner(width: int = 32, dense: bool = True) -> keras.Model:
    """Two encoders of the coarse result, one plain and one with a dense dilated block, and one decoder."""
    inputs = _face_and_mask(coarse=(SIZE, SIZE, 3))
    plain, x = (_paper_encoder(inputs["coarse"], inputs["mask"], width) for _ in range(2))
    x = layers.concatenate([plain, dilated_block(x, 4 * width, _PAPER_DILATIONS, dense, **_ELU)])
    return keras.Model(inputs, {"filled": _paper_decoder(x, inputs, width)}, name="refiner")


def paper_critic(side: int, width: int = 64) -> keras.Model:
    """Four 5×5 convolutions of stride 2. A critic under a gradient penalty takes no batch normalisation."""
    inputs = named_inputs(face=(side, side, 3))
    x = FoldPixels(1)(inputs["face"])
    for times in (1, 2, 4, 4):
        x = conv(x, times * width, 5, stride=2, activation="leaky_relu")
    return keras.Model(inputs, layers.Dense(1, name="score_head")(layers.Flatten()(x)), name=f"critic_{side}")


def _with_mirror_image(x: KerasTensor) -> KerasTensor:
    """Faces are nearly symmetric, so the far side often shows what a hole hides."""
    return layers.add([x, conv(keras.ops.flip(x, 2), x.shape[-1], 1, gain=0.1)])


def small_coarse(width: int = 16, dense: bool = True) -> keras.Model:
    """A residual U-Net from 32×32 down to 4×4, with the dense dilated block at 8×8. It also returns its `features`."""
    inputs = _face_and_mask()
    x = conv(_folded(inputs["face"], inputs["mask"], 4), 3 * width, 1)
    _, fine, middle, x = descend(x, (5 * width, 8 * width, 10 * width), 1, balanced=True)
    fine, middle = (AddPlace()(_with_mirror_image(level)) for level in (fine, middle))
    x = ascend(residual_blocks(AddPlace()(x), 1, balanced=True), [middle], (1,), balanced=True)
    x = layers.add([x, conv(dilated_block(x, 4 * width, (1, 2, 3, 1), dense, **relu(True)), 8 * width, 1, gain=0.01)])
    x = ascend(residual_blocks(x, 1, balanced=True), [fine], (3,), balanced=True)
    change = upsample(layers.Rescaling(0.4)(x), 3, 8, gain=0, name="picture_head")
    outputs = {"coarse": ChangeHole()([inputs["face"], inputs["mask"], change]), "features": x}
    return keras.Model(inputs, outputs, name="coarse_network")


def small_refiner(width: int = 16, dense: bool = True) -> keras.Model:
    """A plain encoder at 32×32 and a dilated one at 16×16, decoded into a change to the coarse result."""
    inputs = named_inputs(coarse=(SIZE, SIZE, 3), mask=(SIZE, SIZE, 1), features=(16, 16, 5 * width))
    x = AddPlace()(conv(_folded(inputs["coarse"], inputs["mask"], 4), 3 * width, 1))
    plain = residual_blocks(x, 1, balanced=True)
    x = layers.add([conv(x, 4 * width, 2, stride=2), conv(inputs["features"], 4 * width, 1, gain=0.1)])
    dilated = upsample(dilated_block(x, 3 * width, (1, 2, 4), dense, **relu(True)), 3 * width)
    x = residual_blocks(conv(layers.concatenate([plain, dilated]), 3 * width, 1), 2, balanced=True)
    x = layers.Rescaling(0.2)(x)
    change = upsample(x, 3, 4, 3, gain=0, name="picture_head", use_bias=False, kernel_constraint=EvenPhases(3))
    return keras.Model(inputs, {"filled": ChangeHole()([inputs["coarse"], inputs["mask"], change])}, name="refiner")


def small_critic(side: int, width: int = 16) -> keras.Model:
    """Scores each patch and the whole, and is shown where the hole is."""
    inputs = _face_and_mask(side)

    def layer(x: KerasTensor, times: int, size: int = 3, stride: int = 1) -> KerasTensor:
        return conv(x, times * width, size, stride, gain=2, activation="leaky_relu")

    x = layer(layer(_folded(inputs["face"], inputs["mask"], side // 32), 2, 3 if side == WINDOW else 1), 4, 4, 2)
    patches = layer(x, 6, 4, 2)
    whole = layer(layer(patches, 6), 8, 4, 2)
    both = layers.concatenate([layers.GlobalAveragePooling2D()(each) for each in (x, patches, whole)])
    return keras.Model(inputs, layers.Dense(1, name="score_head")(both), name=f"critic_{side}")


def large_coarse(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    """The portrait network as far as 64×64. `sizes` asks for larger or smaller features than the likeliest, at 0."""
    inputs = _face_and_mask(portrait.SIZE, sizes=(len(SIZED_PARTS),))
    pictures, conditions = [inputs["face"], inputs["mask"]], Conditions("fill", _DETAIL)
    known = portrait.coarse_stage(pictures, conditions, {"sizes": inputs["sizes"]}, design)
    coarse = AddChange()([inputs["face"], portrait.gently(known["draft"])])
    return keras.Model(inputs, known | {"coarse": coarse}, name="coarse_network")


def large_refiner(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    inputs = portrait.handed_on(design, "face", "mask", "draft", "prior", "features", "skip", "style")
    change = portrait.fine_stage(inputs | {"parsing": portrait.parsing_stage(inputs)})
    return keras.Model(inputs, {"filled": ChangeHole()([inputs["face"], inputs["mask"], change])}, name="refiner")
