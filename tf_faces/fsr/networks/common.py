"""What the networks of more than one recipe share."""

import keras
from keras import KerasTensor, layers

from tf_faces.datasets.celeba import ATTRIBUTES
from tf_faces.models.layers import relu

SIZE = 128
TINY = 16
COARSE = 64
LARGEST = 32  # The "photo" degradation shrinks a face to at most this.


def square_inputs(**shapes: tuple[int, int]) -> dict[str, KerasTensor]:
    return {name: keras.Input((side, side, channels), name=name) for name, (side, channels) in shapes.items()}


def through_attributes(x: KerasTensor, free: int, balanced: bool = False) -> tuple[KerasTensor, KerasTensor]:
    """§1.4: 2×2 features, to the vector `a`, and back. Also returns the entries of `a` that labels supervise."""
    flat = layers.Flatten()(x)
    attributes = layers.Dense(len(ATTRIBUTES), name="attribute_head")(flat)
    a = layers.concatenate([attributes, layers.Dense(free)(flat)])
    return layers.Reshape(x.shape[1:])(layers.Dense(flat.shape[-1], **relu(balanced))(a)), attributes
