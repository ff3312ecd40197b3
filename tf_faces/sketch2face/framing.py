"""Keeping the whole head: hair that runs off the paper is rounded off, and the frame takes in tall hair or a hat."""

import cv2
import numpy as np

from tf_faces.photos.head import Head
from tf_faces.sketch2face.scans import full_strength

_INK = 0.75  # Darker than this, of 1.
_MOST_WIDENING = 1.2  # The generator muddles a smaller face.
_CROWN = 0.22  # The height of the crown that a cut hides, as a share of the cut's width.


def cut(white: np.ndarray, head: Head, size: int) -> np.ndarray:
    """The sketch in a frame, as the generator takes it."""
    paper = cv2.copyMakeBorder(white, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(255,))  # What a cut repeats.
    return full_strength(head._replace(centre=head.centre + 1).cut(paper, size))


def whole(head: Head, white: np.ndarray, size: int) -> tuple[Head, np.ndarray]:
    """The frame of the whole head, and its `cut`."""
    crown = _crown(white, head)
    paper, lowered = np.vstack([crown, white]) if len(crown) else white, np.array([0, len(crown)])
    head = head._replace(centre=head.centre + lowered)
    middle = cut(paper, _widened(head, _MOST_WIDENING), size)[:, size // 4 : -size // 4]
    top = int(np.argmax((middle < _INK).any(axis=1))) / size
    head = _widened(head, float(np.clip(_MOST_WIDENING * (1.03 - top), 1, _MOST_WIDENING)))
    return head._replace(centre=head.centre - lowered), cut(paper, head, size)


def _widened(head: Head, factor: float) -> Head:
    """With its bottom edge where it was."""
    return Head(head.place(np.array([0.5, 1 - factor / 2])), head.side * factor, head.tilt)


def _crown(white: np.ndarray, head: Head) -> np.ndarray:
    """Rows to go above the paper. Where this head's strokes run off its top, they are mirrored there under a dome."""
    left, right = np.clip(np.rint(head.centre[0] + head.side * np.array([-0.45, 0.45])).astype(int), 0, white.shape[1])
    edge = white[: 1 + round(head.side / 60), left:right].min(axis=0)
    (inked,) = np.nonzero(edge < 255 * _INK)
    if head.centre[1] > 0.6 * head.side or len(inked) < 2 or np.ptp(inked) < max(8, head.side / 10):
        return white[:0]
    middle, half = left + (inked[0] + inked[-1]) / 2, np.ptp(inked) / 2
    height = min(round(2 * _CROWN * half), len(white))
    rows, columns = np.ogrid[height:0:-1, : white.shape[1]]
    dome = (rows < height * (1 - ((columns - middle) / half) ** 2)).astype(np.uint8)
    crown = np.where(dome, white[:height][::-1], np.uint8(255))
    crown[cv2.morphologyEx(dome, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0] = np.median(edge[inked])
    return crown
