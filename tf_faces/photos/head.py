"""The head: a square round the face and its hair, turned so that the eyes are level."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tf_faces.photos import crop
from tf_faces.photos.detect import HEAD_PER_FRAME, HEAD_RISE, Face

_FADE = 0.06  # Narrower than a frame's, since hair reaches close to the edge.


class Head(NamedTuple):
    """`centre` is (x, y), and `tilt` is in radians, clockwise."""

    centre: np.ndarray
    side: float
    tilt: float

    @classmethod
    def of(cls, face: Face) -> "Head":
        across, down = face.landmarks[1] - face.landmarks[0]
        # In profile the eyes nearly coincide, and say little.
        return cls.round(face.frame(), math.atan2(down, max(across, face.size / 3)))

    @classmethod
    def round(cls, frame: crop.Square, tilt: float = 0.0) -> "Head":
        upwards = np.array([math.sin(tilt), -math.cos(tilt)])
        return cls(np.array(frame[:2]) + frame.side * (0.5 + HEAD_RISE * upwards), frame.side * HEAD_PER_FRAME, tilt)

    @property
    def bounds(self) -> crop.Square:
        x, y = self.centre
        return crop.Square.around(x, y, 2 + self.side * (abs(math.cos(self.tilt)) + abs(math.sin(self.tilt))))

    def _matrix(self, size: int, origin: Sequence[float], zoom: float = 1.0) -> np.ndarray:
        """From a pixel of the head at `size`, to one of the picture as cut at `origin` and enlarged by `zoom`."""
        cos, sin = (each(self.tilt) * zoom * self.side / size for each in (math.cos, math.sin))
        (x, y), middle = (zoom * (self.centre - origin) - 0.5).tolist(), (size - 1) / 2
        return np.array([[cos, -sin, x - (cos - sin) * middle], [sin, cos, y - (sin + cos) * middle]])

    def place(self, shares: np.ndarray) -> np.ndarray:
        """Where (x, y) points of a `cut`, as shares of its side, lie in the picture."""
        return (shares - 0.5) @ self._matrix(1, (0, 0))[:, :2].T + self.centre

    def cut(self, picture: np.ndarray, size: int) -> np.ndarray:
        bounds = self.bounds
        side = round(bounds.side * size / self.side)
        region = crop.resize(crop.cut(picture, bounds), side, side)
        matrix = self._matrix(size, bounds[:2], side / bounds.side)
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
        return cv2.warpAffine(region, matrix, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def sample(self, picture: np.ndarray, size: int, fill: int | None = None, smooth: bool = True) -> np.ndarray:
        """A faster `cut`, for a head that is not much larger than `size`. `fill` is what lies past the picture."""
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if smooth else cv2.INTER_NEAREST)
        border = cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT
        return cv2.warpAffine(picture, self._matrix(size, (0, 0)), (size, size), None, flags, border, (fill or 0,))

    def share(self, heads: Sequence["Head"], size: int) -> np.ndarray:
        """Weights that fade at this head's edge and where another of `heads` is nearer, so no face changes twice."""
        places = np.stack([*np.meshgrid(np.arange(size), np.arange(size)), np.ones((size, size))], axis=-1)
        places = places @ self._matrix(size, (0, 0)).T
        near = [head for head in heads if math.dist(head.centre, self.centre) < head.side + self.side]
        claims = [(np.square((places - head.centre) / head.side).sum(axis=-1) + 1e-3) ** -6 for head in (self, *near)]
        return (claims[0] / sum(claims[1:]))[..., None].astype(np.float32) * crop.feather(size, _FADE * size)

    def move(self, picture: np.ndarray, flow: np.ndarray) -> None:
        """Redraw this head in place, each pixel from its own place plus the (x, y) flow, in the flow's own pixels."""
        rows, columns = self.bounds.overlap(picture)[0]
        window, matrix = picture[rows, columns], self._matrix(len(flow), (columns.start, rows.start))
        places = cv2.warpAffine((flow @ matrix[:, :2].T).astype(np.float32), matrix, window.shape[1::-1])
        places[..., 0] += np.arange(window.shape[1])
        places[..., 1] += np.arange(window.shape[0])[:, None]
        window[:] = cv2.remap(window, places[..., 0], places[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    def add(self, picture: np.ndarray, change: np.ndarray) -> None:
        """Add a change to this head, in grey levels and at any size, to the picture in place."""
        if self.side < len(change):
            change = cv2.resize(change, (math.ceil(self.side),) * 2, interpolation=cv2.INTER_AREA)
        rows, columns = self.bounds.overlap(picture)[0]
        window = picture[rows, columns]
        matrix = self._matrix(len(change), (columns.start, rows.start))
        enlarged = cv2.warpAffine(np.rint(change).astype(np.int16), matrix, window.shape[1::-1], flags=cv2.INTER_CUBIC)
        window[:] = cv2.add(window, enlarged, dtype=cv2.CV_8U)


def keep_grey(faces: np.ndarray, changes: np.ndarray) -> None:
    """Take the colour out of the change to each face that has none, in place."""
    grey = np.array([crop.is_grey(face) for face in faces])
    changes[grey] = changes[grey].mean(axis=-1, keepdims=True)
