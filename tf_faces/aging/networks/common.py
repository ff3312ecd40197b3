"""What the networks of more than one recipe share."""

from typing import Any

import keras
from keras import KerasTensor, layers

from tf_faces.portraits.frame import HEAD_COLUMNS, HEAD_ROWS

SIZE = 128


def signed(pixels: KerasTensor) -> KerasTensor:
    return layers.Rescaling(2, -1)(pixels)


def as_heads(faces: Any) -> Any:
    """Portraits, cut and shrunk to the heads that the 128-pixel networks take. Heads stay as they are."""
    if faces.shape[1] == SIZE:
        return faces
    return keras.ops.image.resize(faces[:, HEAD_ROWS, HEAD_COLUMNS], (SIZE, SIZE))
