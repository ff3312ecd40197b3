"""The networks of the `small` recipe."""

from collections.abc import Sequence

import keras
from keras import KerasTensor, layers

from tf_faces.aging.age_gap import AgeGap, AgeShares
from tf_faces.aging.groups import TEN_GROUPS
from tf_faces.aging.networks.common import SIZE, signed
from tf_faces.aging.warping import WarpAndTone
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.models.layers import EvenPhases, FoldPixels, conv, relu, upsample
from tf_faces.models.wiring import frozen, named_inputs
from tf_faces.priors import age, backbones

_FEATURES = {"fine": (32, 32, 64), "middle": (16, 16, 128), "z": (8, 8, 256)}


def _doubled(x: KerasTensor, width: int) -> KerasTensor:
    """A pixel shuffle would leave a chequered pattern here."""
    return layers.UpSampling2D(interpolation="bilinear")(conv(x, width, 1))


def _centred(features: KerasTensor) -> KerasTensor:
    """The shipped encoder's maps have a mean and a deviation of about 2."""
    return layers.Rescaling(0.5, -0.8)(features)


def _steered(x: KerasTensor, style: KerasTensor, blocks: int) -> KerasTensor:
    """Residual blocks whose channels the style turns up and down."""
    width = x.shape[-1]
    for _ in range(blocks):
        gains = layers.Reshape((1, 1, width))(layers.Dense(width, bias_initializer="ones")(style))
        x = layers.add([x, conv(layers.multiply([conv(x, width, **relu(balanced=True)), gains]), width, gain=0.3)])
    return x


def small_encoder() -> keras.Model:
    """The shipped ResNet's three maps, and the shipped estimator's logits as `reading`. Both are frozen."""
    inputs = named_inputs(face=(SIZE, SIZE, 3))
    outputs = backbones.shipped()(inputs) | {"reading": age.pretrained()(inputs["face"])}
    return frozen(keras.Model(inputs, outputs, name="small_encoder"))


def small_decoder(width: int = 48, groups: Sequence[int] = TEN_GROUPS) -> keras.Model:
    """Works out what each stage of life does to this face, and retouches it by the share of each that is to pass.

    A decoder that is told only the age to reach leaves alone every face that it mistakes for that age.
    """
    inputs = named_inputs(face=(SIZE, SIZE, 3), label=(len(groups) + 1,), reading=age.KNOTS.shape, **_FEATURES)
    to_pass, lived = AgeGap(groups)([inputs["label"], inputs["reading"]])[0], AgeShares()(inputs["reading"])

    def passing(x: KerasTensor, width: int) -> KerasTensor:
        """Proportional to `to_pass`, as no bias follows."""
        shares = layers.Dense(width, use_bias=False, kernel_initializer=keras.initializers.RandomNormal(0.5, 0.5))
        return layers.multiply(
            [conv(x, width, 1, **relu(balanced=True)), layers.Reshape((1, 1, width))(shares(to_pass))]
        )

    x = conv(_centred(inputs["z"]), 3 * width, 1)
    style = layers.Dense(width, "silu")(signed(lived))
    by_place = layers.Reshape((8, 8, 8))(layers.Dense(8 * 8 * 8)(style))
    x = _steered(layers.add([x, conv(by_place, 3 * width, 1, gain=4)]), style, 1)
    x = _steered(layers.add([_doubled(x, 2 * width), conv(_centred(inputs["middle"]), 2 * width, 1)]), style, 2)
    skips = [conv(_centred(inputs["fine"]), width, 1), conv(FoldPixels(4)(inputs["face"]), width, 1)]
    x = _steered(layers.add([_doubled(x, width), *skips]), style, 1)
    parsing = conv(x, len(CLASSES), 1, gain=0, name="parsing_head")
    x = _steered(layers.add([x, conv(layers.Softmax()(parsing), width, 1, gain=13)]), style, 1)
    x, head = passing(x, 2 * width), {"gain": 0, "use_bias": False}
    flow = conv(layers.AveragePooling2D(2)(x), 2, name="flow_head", **head)
    tone = conv(x, 3, name="tone_head", **head)
    shade = upsample(x, 1, 4, 3, name="shade_head", kernel_constraint=EvenPhases(1), **head)
    outputs = {"aged": WarpAndTone()([inputs["face"], flow, tone, shade]), "parsing": parsing, "flow": flow}
    return keras.Model(inputs, outputs, name="decoder")


def small_discriminator(width: int = 48, groups: int = 10) -> keras.Model:
    """A judge of `age` on the pixels, and shallow judges of `realism` on each of the shipped encoder's maps.

    Those maps are quick to show a flaw, but a fine herringbone pattern passes for old age on them.
    """
    inputs = named_inputs(face=(SIZE, SIZE, 3), **_FEATURES)

    def layer(x: KerasTensor, thirds: int, size: int = 3, stride: int = 1) -> KerasTensor:
        return conv(x, thirds * width // 3, size, stride, gain=2, activation="leaky_relu")

    def verdict(x: KerasTensor, name: str) -> KerasTensor:
        shared, own = (
            layers.Dense(count, kernel_initializer="zeros", name=f"{name}_{part}_head")(x)
            for part, count in (("shared", 1), ("group", groups))
        )
        return shared + own

    x = layer(layer(FoldPixels(4)(inputs["face"]), 3), 6, 4, 2)
    patches = layers.add([x, layer(x, 6)])
    x = layer(patches, 8, stride=2)
    parts = layers.add([x, layer(x, 8)])
    whole = layers.Dense(4 * width, "leaky_relu")(layers.Flatten()(layer(parts, 6, stride=2)))
    by_age = {"patches": layers.Cropping2D(((3, 1), (3, 3)))(patches), "parts": parts, "whole": whole}
    by_realism = {
        "fine": layer(layer(_centred(inputs["fine"]), 3, stride=2), 3),
        "middle": layer(layer(_centred(inputs["middle"]), 4, stride=2), 4),
        "deep": layer(layer(_centred(inputs["z"]), 4, 1), 4, stride=2),
    }
    judges = {"age": by_age, "realism": by_realism}
    verdicts = {kind: [verdict(x, name) for name, x in maps.items()] for kind, maps in judges.items()}
    return keras.Model(inputs, verdicts, name="discriminator")


def small_autoencoder(width: int = 48, groups: int = 10) -> keras.Model:
    """BEGAN's discriminator at low resolution. It is given only a blurred face to start from."""
    inputs = named_inputs(face=(SIZE, SIZE, 3), label=(groups,))
    style = layers.Dense(width, "silu")(signed(keras.ops.cumsum(inputs["label"], axis=-1)))
    x = _steered(conv(FoldPixels(8)(inputs["face"]), width, 1), style, 1)
    x = _steered(conv(x, 2 * width, 2, stride=2), style, 1)
    x = _steered(conv(conv(x, 8, 1), 2 * width), style, 1)
    x = _steered(upsample(x, width), style, 2)
    change = upsample(x, 3, 8, gain=0, name="picture_head")
    return keras.Model(inputs, layers.Rescaling(0.25, 0.5)(change), name="discriminator")
