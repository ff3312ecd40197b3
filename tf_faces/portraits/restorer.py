"""The shipped restorer, for what other tasks need of it: a head's parts, and a sharp finish."""

import cv2
import numpy as np

from tf_faces.portraits.frame import MAP_SIZE
from tf_faces.runtime import litert
from tf_faces.runtime.network import Arrays

RESTORER = "fsr-large"


def parse(faces: np.ndarray) -> np.ndarray:
    """Logits of `celebamask.CLASSES` at 64×64, for a uint8 batch of portraits."""
    return np.stack([cv2.resize(each, (MAP_SIZE, MAP_SIZE)) for each in _run(faces, 0)["parsing"]])


def restore(faces: np.ndarray, detail: float) -> np.ndarray:
    """A uint8 batch of portraits, restored."""
    return np.rint(255 * _run(faces, detail)["restored"]).astype(np.uint8)


def _run(faces: np.ndarray, detail: float) -> Arrays:
    return litert.load(RESTORER)(face=faces / np.float32(255), detail=np.full(len(faces), detail))
