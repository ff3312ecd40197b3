"""The networks of the `paper` recipe."""

import keras
from keras import KerasTensor, layers

from tf_faces.aging.networks.common import SIZE, signed
from tf_faces.models.layers import conv
from tf_faces.models.wiring import named_inputs


def _halved(x: KerasTensor, widths: list[int]) -> KerasTensor:
    for width in widths:
        x = conv(x, width, 5, stride=2, gain=2, activation="relu")
    return x


def _with_label(z: KerasTensor, label: KerasTensor) -> KerasTensor:
    """As in CAAE, the label is ±1, and tiled to weigh about as much as 50 entries of z."""
    return layers.concatenate([z, *[signed(label)] * (50 // label.shape[-1])])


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
    x = _halved(signed(face), [width << level for level in range(5)])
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
    x = conv(signed(inputs["face"]), width, 5, stride=2, activation="leaky_relu")
    for times in (2, 4, 8, 8):
        x = layers.LeakyReLU(0.2)(_batch_norm(conv(x, times * width, 5, stride=2, use_bias=False)))
    return keras.Model(inputs, layers.Dense(groups, name="verdict_head")(layers.Flatten()(x)), name="discriminator")


def code_discriminator(code: int = 50) -> keras.Model:
    """CAAE's, which tells `z` from uniform noise."""
    z = x = keras.Input((code,))
    for width in (64, 32, 16):
        x = layers.Dense(width, "leaky_relu")(x)
    return keras.Model(z, layers.Dense(1, name="verdict_head")(x), name="code_discriminator")
