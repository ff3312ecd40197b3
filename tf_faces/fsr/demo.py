"""This task's rows of `tf-faces demo`."""

import cv2
import numpy as np

from tf_faces.fsr.apply import restore
from tf_faces.fsr.spoiling import compressed
from tf_faces.photos import crop, io
from tf_faces.photos.detect import find_faces
from tf_faces.photos.head import Head
from tf_faces.photos.sheet import Panel

_SIDE = 320
_BLACK, _WHITE = np.array([90, 45, 40]), np.array([245, 205, 185])  # Of a print that has turned red.


def demo(portrait: np.ndarray) -> list[list[Panel]]:
    """The portrait's head, spoilt in four ways, and what comes back."""
    head = crop.resize(crop.cut(portrait, Head.of(find_faces(io.read(portrait))[0]).square), _SIDE, _SIDE)
    random = np.random.default_rng(0)
    grainy = cv2.GaussianBlur(head, (0, 0), 2) + random.normal(0, 8, (_SIDE, _SIDE, 1))
    scan = compressed(grainy.clip(0, 255).astype(np.uint8), 70, random)
    blurred = cv2.GaussianBlur(head, (0, 0), 3)
    small = compressed(crop.resize(head, _SIDE // 5, _SIDE // 5), 75, random)
    faded = (_BLACK + (_WHITE - _BLACK) * (scan / 255)).astype(np.uint8)
    panels = [
        *(("a grainy scan", scan), ("tf-faces restore", restore(scan, 1))),
        *(("out of focus", blurred), ("tf-faces restore", restore(blurred, 1))),
        *((f"a JPEG of {len(small)} pixels", small), ("tf-faces restore", restore(small))),
        *(("a faded print", faded), ("tf-faces restore --unfade", restore(faded, 1, unfade=True))),
    ]
    return [panels[:4], panels[4:]]
