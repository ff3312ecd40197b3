"""This task's rows of `tf-faces demo`."""

import numpy as np

from tf_faces.fsr.apply import restore
from tf_faces.fsr.networks import SIZE
from tf_faces.photos import crop, io
from tf_faces.photos.detect import find_faces
from tf_faces.photos.sheet import Panel

_NOISE = 8


def demo(portrait: np.ndarray) -> list[list[Panel]]:
    """The portrait's face, shrunk and with noise added, and what comes back."""
    face = crop.cut(portrait, find_faces(io.read(portrait))[0].frame())
    random = np.random.default_rng(0)
    rows = []
    for side in (32, 16):
        small = random.normal(crop.resize(face, side, side), _NOISE).round().clip(0, 255).astype(np.uint8)
        panels = {
            f"{side} x {side} pixels, noisy": small,
            "bicubic": crop.resize(small, SIZE, SIZE),
            "tf-faces restore": restore(small, aligned=True),
            "original": face,
        }
        rows.append(list(panels.items()))
    return rows
