"""What the networks of more than one recipe share."""

import keras
from keras import KerasTensor, layers

SMALL_SIZE, PAPER_SIZE = 128, 256
SMALL_TEXT, PAPER_TEXT = 128, 1024
LEAK = 0.2


def compressed(text: KerasTensor, size: int = 128) -> KerasTensor:
    return layers.LeakyReLU(LEAK)(layers.Dense(size)(text))


def beside(x: KerasTensor, vector: KerasTensor) -> KerasTensor:
    """A map with the same vector joined on at each place."""
    side = x.shape[1]
    return layers.concatenate([x, layers.Reshape((side, side, -1))(layers.RepeatVector(side**2)(vector))])


def as_pixels(x: KerasTensor, scale: float) -> KerasTensor:
    return keras.ops.cast(x, "float32") * scale + 0.5
