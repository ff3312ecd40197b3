"""A photo's frames: the squares that put each face's eyes and mouth where the network expects them."""

import math
from collections.abc import Sequence

import numpy as np

from tf_faces.photos.detect import tilt_of
from tf_faces.photos.head import Head
from tf_faces.photos.regions import EYES, EYES_TO_MOUTH


def frame_of(landmarks: np.ndarray) -> Head:
    eyes, (across, down) = landmarks[:2].mean(axis=0), landmarks[1] - landmarks[0]
    unit = max(math.dist(eyes, landmarks[3:].mean(axis=0)), 0.7 * math.hypot(across, down), 1)
    tilt = tilt_of(landmarks, 0.7 * unit)
    side = unit / EYES_TO_MOUTH
    return Head(eyes + (0.5 - EYES[1]) * side * np.array([-math.sin(tilt), math.cos(tilt)]), side, tilt)


def distance(first: Head, second: Head) -> float:
    """In place and in size, as a share of the side."""
    return math.dist(first.centre, second.centre) / first.side + abs(math.log(first.side / second.side)) / 2


def views(pixels: np.ndarray, hole: np.ndarray, frames: Sequence[Head], size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's pixels and hole, at one size."""
    marks = 255 * hole.view(np.uint8)
    cuts = [(frame.cut(pixels, size), frame.cut(marks, size) > 48) for frame in frames]
    return np.stack([face for face, _ in cuts]), np.stack([mask for _, mask in cuts])
