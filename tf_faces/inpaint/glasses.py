"""The hole that takes a pair of glasses off: what they cover, less the eyes that can be seen through them."""

from collections.abc import Sequence

import cv2
import numpy as np

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.photos.head import Head
from tf_faces.portraits import restorer
from tf_faces.portraits.frame import SIZE

# Lengths are in pixels of a portrait.
_LEAST_AREA = 500
_RIM = 5  # Frames cast shadows, and the parser misses their edges.
_EYE = 17, 9
_DARK = 0.45  # A lens is dark if its brighter part has less than this share of the skin's light.


def covered(pixels: np.ndarray, faces: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The hole in the photo, and the landmarks of those faces that wear glasses."""
    hole, wearers = np.zeros((*pixels.shape[:2], 1), np.uint8), []
    for landmarks in faces:
        head = Head.portrait(landmarks, SIZE)
        mask = _mask(head.cut(pixels, SIZE), SIZE * head.locate(landmarks[:2]))
        if mask.any():
            head.add(hole[..., 0], 255 * mask.astype(np.float32))
            wearers.append(landmarks)
    return hole[..., 0] > 127, wearers


def _mask(face: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    logits = restorer.parse(face[None])[0]
    shares = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    glasses, skin = (cv2.resize(shares[..., CLASSES.index(name)], (SIZE, SIZE)) for name in ("glasses", "skin"))
    if np.count_nonzero(glasses > 0.5) < _LEAST_AREA:
        return np.zeros((SIZE, SIZE), np.uint8)
    mask = cv2.dilate(
        (glasses > 0.15).view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _RIM + 1,) * 2)
    )
    seen = np.zeros_like(mask)
    for eye in np.rint(eyes).astype(int).tolist():
        cv2.ellipse(seen, eye, _EYE, 0, 0, 360, 1, cv2.FILLED)
    light = cv2.cvtColor(face, cv2.COLOR_RGB2GRAY)
    is_dark = np.percentile(light[seen > 0], 70) < _DARK * np.average(light, weights=skin + 1e-6)
    return mask if is_dark else cv2.subtract(mask, seen)
