"""The portrait U-Net, in the papers' stages: a coarse face and a parsing map at 64×64, and then the fine face.

A task can keep the stages as networks of their own, or join them.
Layers have the same names in every task, so that one can start from another's weights.
"""

from typing import NamedTuple

from keras import KerasTensor, layers

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.models.layers import AddPlace, SelfAttention, SumToZero, conv, upsample
from tf_faces.models.wiring import named_inputs
from tf_faces.portraits.frame import SIZE
from tf_faces.portraits.layers import Conditions, Modulate, Planes

Known = dict[str, KerasTensor]

_HEADS = 4
_DEPTHS = (1, 1, 2)  # The blocks at each level on the way down.


class Design(NamedTuple):
    """How large a network is. A preset keeps its own, so this may change without breaking one.

    Attributes:
        fold: The side of the blocks of pixels that become channels. 4 does a quarter of the work of 2.
        widths: The channels at each of the four levels, each half the side of the one before.
        blocks: The blocks of attention at the last level.
    """

    fold: int
    widths: tuple[int, int, int, int]
    blocks: int


STANDARD = Design(4, (64, 96, 128, 160), 2)


def handed_on(design: Design, *names: str) -> Known:
    """Inputs for a later stage's network, shaped as the earlier stages give them."""
    (fine, coarse, *_), side = design.widths, SIZE // design.fold
    channels = {"draft": 3, "parsing": len(CLASSES), "prior": coarse, "features": coarse}
    shapes: dict[str, tuple[int, ...]] = {name: (side // 2, side // 2, count) for name, count in channels.items()}
    shapes |= {"face": (SIZE, SIZE, 3), "mask": (SIZE, SIZE, 1), "skip": (side, side, fine), "style": (3 * fine // 4,)}
    return named_inputs(**{name: shapes[name] for name in names})


def coarse_stage(pictures: list[KerasTensor], conditions: Conditions, given: Known, design: Design) -> Known:
    """Down three levels, through attention, and up two. `draft` is the coarse face's change."""
    width = design.widths[0]
    style = layers.Dense(2 * width, "silu", name="style_1")(conditions(given))
    style = layers.Dense(3 * width // 4, "silu", name="style_2")(style)
    x, skips = conv(Planes(design.fold)(pictures), width, gain=4, name="stem"), []
    for level, depth in enumerate(_DEPTHS):
        for block in range(depth):
            x = _convolving(x, style, f"down{level}_{block}")
        skips.append(x)
        x = _normalised(x, f"halve{level}") if level else x
        x = conv(x, design.widths[level + 1], 2, stride=2, name=f"halve{level}")
    x = AddPlace(name="places_head")(x)
    for block in range(design.blocks):
        x = _attending(x, style, f"middle{block}")
    x = _convolving(_convolving(_doubled(x, skips[2], 2), style, "up2_0"), style, "up2_1")
    x = _convolving(_doubled(x, skips[1], 1), style, "up1_0")
    prior = _normalised(x, "prior")
    draft = conv(prior, 3, 1, gain=0, name="coarse_head")
    return {"draft": draft, "prior": prior, "features": x, "skip": skips[0], "style": style}


def parsing_stage(known: Known) -> KerasTensor:
    return conv(known["prior"], len(CLASSES), 1, gain=0, name="parsing_head")


def fine_stage(known: Known) -> KerasTensor:
    """The change to the face at full size, from both priors and the coarse stage's features."""
    x, style = known["features"], known["style"]
    from_parsing = conv(layers.Softmax()(known["parsing"]), x.shape[-1], 1, name="from_parsing_head")
    from_coarse = conv(known["draft"], x.shape[-1], 1, gain=0.1, name="from_coarse_head")
    x = _convolving(layers.add([x, from_parsing, from_coarse]), style, "up1_1")
    x = _convolving(_doubled(x, known["skip"], 0), style, "up0_0")
    return damped(
        upsample(x, 3, SIZE // x.shape[1], 3, gain=0, name="change_head")
    )  # An activation before it would die under Muon.


def damped(change: KerasTensor) -> KerasTensor:
    """Most changes are of a few grey levels, so a head's steps must be small."""
    return layers.Rescaling(0.25)(change)


def _normalised(x: KerasTensor, name: str) -> KerasTensor:
    return layers.RMSNormalization(epsilon=1e-5, name=f"{name}_norm")(x)


def _widened(x: KerasTensor, width: int, size: int, name: str) -> KerasTensor:
    return conv(x, width, size, gain=2, kernel_constraint=SumToZero(), bias_constraint=SumToZero(), name=name)


def _silu(x: KerasTensor) -> KerasTensor:
    return layers.Activation("silu")(x)


def _convolving(x: KerasTensor, style: KerasTensor, name: str) -> KerasTensor:
    y = _widened(_silu(_normalised(x, name)), x.shape[-1], 3, f"{name}_first")
    y = _silu(Modulate(name=f"{name}_steer")([y, style]))
    return layers.add([x, conv(y, x.shape[-1], gain=0.1, name=f"{name}_second")])


def _attending(x: KerasTensor, style: KerasTensor, name: str) -> KerasTensor:
    width = x.shape[-1]
    y = Modulate(name=f"{name}_steer")([_normalised(x, name), style])
    y = SelfAttention(_HEADS)(conv(y, 3 * width, 1, name=f"{name}_qkv"))
    x = layers.add([x, conv(y, width, 1, gain=0.1, name=f"{name}_mix")])
    y = _silu(_widened(_normalised(x, f"{name}_mlp"), 2 * width, 1, f"{name}_first"))
    return layers.add([x, conv(y, width, 1, gain=0.1, name=f"{name}_second")])


def _doubled(x: KerasTensor, skip: KerasTensor, level: int) -> KerasTensor:
    width, name = skip.shape[-1], f"double{level}"
    x = conv(_normalised(x, name), width, 3 if level == 2 else 1, gain=0.3, name=name)
    return layers.add([layers.UpSampling2D()(x), conv(skip, width, 1, name=f"skip{level}")])
