"""The networks of the `paper` recipe."""

from typing import Any

import keras
from keras import KerasTensor, layers

from tf_faces.inpaint.networks.common import SIZE, ChangeHole, dilated_block, face_and_mask, folded
from tf_faces.models.layers import FoldPixels, conv
from tf_faces.models.wiring import named_inputs

_PAPER_DILATIONS = (2, 4, 8, 16)
_ELU: dict[str, Any] = {"activation": "elu"}


def _paper_encoder(pixels: KerasTensor, mask: KerasTensor, width: int) -> KerasTensor:
    x = conv(folded(pixels, mask, 1), width, 5, **_ELU)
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
    inputs = face_and_mask()
    x = dilated_block(_paper_encoder(inputs["face"], inputs["mask"], width), 4 * width, _PAPER_DILATIONS, dense, **_ELU)
    return keras.Model(inputs, {"coarse": _paper_decoder(x, inputs, width)}, name="coarse_network")


def paper_refiner(width: int = 32, dense: bool = True) -> keras.Model:
    """Two encoders of the coarse result, one plain and one with a dense dilated block, and one decoder."""
    inputs = face_and_mask(coarse=(SIZE, SIZE, 3))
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
