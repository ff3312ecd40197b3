"""The networks of both models and every recipe.

Each takes a dictionary, and asks by name for what it needs: the `face`, its age `label`, or anything that the
encoder returned. An encoder returns `z` at least, and a decoder returns `aged` and perhaps `parsing` and `flow`. A
BEGAN discriminator returns a picture. Any other returns maps of logits, with a channel for each age group: one map,
or lists of them under `age` and `realism`, of which only the first are taught to refuse a real face of the wrong age.
The `large` recipe's decoder also returns the face as `moved` by a `shift`. See `portraits.critics` for its verdicts.
"""

from collections.abc import Sequence
from typing import Any

import keras
from keras import KerasTensor, layers

from tf_faces.aging.groups import TEN_GROUPS
from tf_faces.aging.passage import Lived, Passage
from tf_faces.aging.proportions import Ages, Proportions
from tf_faces.aging.retouch import Retouch
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.layers import AddChange, EvenPhases, FoldPixels, conv, frozen, named_inputs, relu, upsample
from tf_faces.portraits import network as portrait
from tf_faces.portraits.layers import Conditions
from tf_faces.priors import age, backbones

SIZE = 128
_STRENGTH = 0.6  # What the restorer's `detail` is held at. Training at higher values kept less of the face.
_FEATURES = {"fine": (32, 32, 64), "middle": (16, 16, 128), "z": (8, 8, 256)}


def _signed(pixels: KerasTensor) -> KerasTensor:
    return layers.Rescaling(2, -1)(pixels)


def _halved(x: KerasTensor, widths: list[int]) -> KerasTensor:
    for width in widths:
        x = conv(x, width, 5, stride=2, gain=2, activation="relu")
    return x


def _with_label(z: KerasTensor, label: KerasTensor) -> KerasTensor:
    """As in CAAE, the label is ±1, and tiled to weigh about as much as 50 entries of z."""
    return layers.concatenate([z, *[_signed(label)] * (50 // label.shape[-1])])


def _drawn(code: KerasTensor, width: int, normalised: bool = False) -> KerasTensor:
    """A vector to a picture of range 0–1, through 5×5 transposed convolutions of stride 2 and a tanh."""
    x = layers.Reshape((4, 4, 16 * width))(layers.Dense(4 * 4 * 16 * width, "relu")(code))
    for times in (8, 4, 2, 1):
        x = layers.Conv2DTranspose(times * width, 5, 2, "same", kernel_initializer="he_uniform")(x)
        x = layers.ReLU()(_batch_norm(x) if normalised else x)
    x = layers.Conv2DTranspose(3, 5, 2, "same", activation="tanh", name="picture_head")(x)
    return layers.Rescaling(0.5, 0.5)(x)


def _batch_norm(x: KerasTensor) -> KerasTensor:
    return layers.BatchNormalization(momentum=0.9, synchronized=True)(x)


def _encoded(face: KerasTensor, width: int, code: int) -> KerasTensor:
    x = _halved(_signed(face), [width << level for level in range(5)])
    return layers.Dense(code, "tanh", name="code_head")(layers.Flatten()(x))


def paper_encoder(width: int = 64, code: int = 50) -> keras.Model:
    """HQGM's: 5×5 convolutions of stride 2, down to `z`."""
    inputs = named_inputs(face=(SIZE, SIZE, 3))
    return keras.Model(inputs, {"z": _encoded(inputs["face"], width, code)}, name="encoder")


def paper_decoder(width: int = 64, code: int = 50, groups: int = 10, normalised: bool = False) -> keras.Model:
    """From `z` and the label alone: HQGM's decoder or, `normalised`, DCGAN's generator for IPGAN."""
    inputs = named_inputs(z=(code,), label=(groups,))
    aged = _drawn(_with_label(inputs["z"], inputs["label"]), width, normalised)
    return keras.Model(inputs, {"aged": aged}, name="decoder")


def paper_autoencoder(width: int = 64, code: int = 50, groups: int = 10) -> keras.Model:
    """HQGM's discriminator: BEGAN's autoencoder, told the age."""
    inputs = named_inputs(face=(SIZE, SIZE, 3), label=(groups,))
    code_and_label = _with_label(_encoded(inputs["face"], width, code), inputs["label"])
    return keras.Model(inputs, _drawn(code_and_label, width), name="discriminator")


def paper_discriminator(width: int = 64, groups: int = 10) -> keras.Model:
    """DCGAN's, with a verdict for each age group."""
    inputs = named_inputs(face=(SIZE, SIZE, 3))
    x = conv(_signed(inputs["face"]), width, 5, stride=2, activation="leaky_relu")
    for times in (2, 4, 8, 8):
        x = layers.LeakyReLU(0.2)(_batch_norm(conv(x, times * width, 5, stride=2, use_bias=False)))
    return keras.Model(inputs, layers.Dense(groups, name="verdict_head")(layers.Flatten()(x)), name="discriminator")


def code_discriminator(code: int = 50) -> keras.Model:
    """CAAE's, which tells `z` from uniform noise."""
    z = x = keras.Input((code,))
    for width in (64, 32, 16):
        x = layers.Dense(width, "leaky_relu")(x)
    return keras.Model(z, layers.Dense(1, name="verdict_head")(x), name="code_discriminator")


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
    to_pass, lived = Passage(groups)([inputs["label"], inputs["reading"]])[0], Lived()(inputs["reading"])

    def passing(x: KerasTensor, width: int) -> KerasTensor:
        """Proportional to `to_pass`, as no bias follows."""
        shares = layers.Dense(width, use_bias=False, kernel_initializer=keras.initializers.RandomNormal(0.5, 0.5))
        return layers.multiply(
            [conv(x, width, 1, **relu(balanced=True)), layers.Reshape((1, 1, width))(shares(to_pass))]
        )

    x = conv(_centred(inputs["z"]), 3 * width, 1)
    style = layers.Dense(width, "silu")(_signed(lived))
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
    outputs = {"aged": Retouch()([inputs["face"], flow, tone, shade]), "parsing": parsing, "flow": flow}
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
    style = layers.Dense(width, "silu")(_signed(keras.ops.cumsum(inputs["label"], axis=-1)))
    x = _steered(conv(FoldPixels(8)(inputs["face"]), width, 1), style, 1)
    x = _steered(conv(x, 2 * width, 2, stride=2), style, 1)
    x = _steered(conv(conv(x, 8, 1), 2 * width), style, 1)
    x = _steered(upsample(x, width), style, 2)
    change = upsample(x, 3, 8, gain=0, name="picture_head")
    return keras.Model(inputs, layers.Rescaling(0.25, 0.5)(change), name="discriminator")


def as_heads(faces: Any) -> Any:
    """Portraits, cut and shrunk to the heads that the 128-pixel networks take. Heads stay as they are."""
    if faces.shape[1] == SIZE:
        return faces
    return keras.ops.image.resize(faces[:, 14:248, 11:245], (SIZE, SIZE))


def large_encoder() -> keras.Model:
    """`small_encoder`'s `z` and `reading`, from a portrait."""
    inputs = named_inputs(face=(portrait.SIZE, portrait.SIZE, 3))
    known = small_encoder()({"face": as_heads(inputs["face"])})
    return frozen(keras.Model(inputs, {name: known[name] for name in ("z", "reading")}, name="large_encoder"))


def large_decoder(design: portrait.Design = portrait.STANDARD, groups: Sequence[int] = TEN_GROUPS) -> keras.Model:
    """Gives the head the proportions of the age asked for, and then the portrait network redraws its skin and hair."""
    inputs = named_inputs(face=(portrait.SIZE, portrait.SIZE, 3), label=(len(groups) + 1,), reading=age.KNOTS.shape)
    ages = Ages(groups)([inputs["label"], inputs["reading"]])
    moved, shift = Proportions(name="proportions")([inputs["face"], ages["age"], ages["from_age"]])
    known = portrait.coarse_stage([moved], Conditions("age", _STRENGTH), ages, design)
    parsing = portrait.parsing_stage(known)
    aged = AddChange()([moved, portrait.fine_stage(known | {"parsing": parsing})])
    return keras.Model(inputs, {"aged": aged, "parsing": parsing, "moved": moved, "shift": shift}, name="decoder")
