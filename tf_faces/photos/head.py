"""The head: a square round the face and its hair, turned so that the eyes are level."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tf_faces.photos import crop
from tf_faces.photos.detect import HEAD_PER_FRAME, HEAD_RISE, Face, quarter_tilt, tilt_of

_FADE = 0.06  # Narrower than a frame's, since hair reaches close to the edge.
_SLIGHT_TILT, _SLIGHT_ZOOM = math.radians(6), 0.1


class Head(NamedTuple):
    """`centre` is (x, y), and `tilt` is in radians, clockwise."""

    centre: np.ndarray
    side: float
    tilt: float

    @classmethod
    def of(cls, face: Face) -> "Head":
        return cls.round(face.frame(), tilt_of(face.landmarks, face.size / 3))

    @classmethod
    def portrait(cls, landmarks: np.ndarray, size: int) -> "Head":
        """FFHQ's frame, with all the hair, for a network of `size` pixels.

        The networks are trained for a little tilt and zoom, so a head that is nearly right is not resampled.
        """
        eyes, across = landmarks[:2].mean(axis=0), landmarks[1] - landmarks[0]
        down = landmarks[3:].mean(axis=0) - eyes
        side = max(4 * math.hypot(*across), 3.6 * math.hypot(*down), 4)
        tilt = math.atan2(across[1] - down[0], across[0] + down[1])
        quarters = quarter_tilt(landmarks)
        is_level = abs(tilt - quarters) < _SLIGHT_TILT
        side = size if is_level and abs(math.log(side / size)) < _SLIGHT_ZOOM else 2 * round(side / 2)
        return cls(np.rint(eyes + 0.1 * down), side, quarters if is_level else tilt)

    @classmethod
    def on(cls, square: crop.Square) -> "Head":
        return cls(np.array(square[:2]) + square.side / 2, square.side, 0.0)

    @classmethod
    def round(cls, frame: crop.Square, tilt: float = 0.0) -> "Head":
        upwards = np.array([math.sin(tilt), -math.cos(tilt)])
        return cls(np.array(frame[:2]) + frame.side * (0.5 + HEAD_RISE * upwards), frame.side * HEAD_PER_FRAME, tilt)

    def scaled(self, factor: float) -> "Head":
        """The same head in a picture enlarged by `factor`."""
        return Head(self.centre * factor, self.side * factor, self.tilt)

    @property
    def square(self) -> crop.Square:
        """As it would be with no tilt."""
        x, y = self.centre
        return crop.Square.around(x, y, self.side)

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

    def locate(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `place`."""
        return (points - self.centre) @ np.linalg.inv(self._matrix(1, (0, 0))[:, :2]).T + 0.5

    def cut(self, picture: np.ndarray, size: int) -> np.ndarray:
        if not self.tilt and not np.any(np.r_[self.side, self.centre - self.side / 2] % 1):
            return crop.resize(crop.cut(picture, self.square), size, size)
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

    def share(self, heads: Sequence["Head"], size: int, fade: np.ndarray | None = None) -> np.ndarray:
        """Weights that `fade` at this head's edge and where another of `heads` is nearer, so no face changes twice."""
        fade = crop.feather(size, _FADE * size) if fade is None else fade
        near = [head for head in heads if math.dist(head.centre, self.centre) < head.side + self.side]
        if len(near) == 1:
            return fade
        places = np.stack([*np.meshgrid(np.arange(size), np.arange(size)), np.ones((size, size))], axis=-1)
        x, y = np.moveaxis(places @ self._matrix(size, (0, 0)).T, -1, 0).astype(np.float32)

        def claim(head: Head) -> np.ndarray:
            across, down = head.centre.tolist()
            return cv2.pow(((x - across) ** 2 + (y - down) ** 2) / float(head.side) ** 2 + 1e-3, -6)

        return (claim(self) / sum(map(claim, near)))[..., None] * fade

    def move(self, picture: np.ndarray, flow: np.ndarray, method: int = cv2.INTER_CUBIC) -> None:
        """Redraw this head in place, each pixel from its own place plus the (x, y) flow, in the flow's own pixels."""
        rows, columns = self.bounds.overlap(picture)[0]
        window, matrix = picture[rows, columns], self._matrix(len(flow), (columns.start, rows.start))
        places = cv2.warpAffine((flow @ matrix[:, :2].T).astype(np.float32), matrix, window.shape[1::-1])
        places[..., 0] += np.arange(window.shape[1])
        places[..., 1] += np.arange(window.shape[0])[:, None]
        window[:] = cv2.remap(window, places[..., 0], places[..., 1], method, borderMode=cv2.BORDER_REPLICATE)

    def add(self, picture: np.ndarray, change: np.ndarray) -> None:
        """Add a change to this head, in grey levels and at any size, to the picture in place."""
        if self.side < len(change):
            change = cv2.resize(change, (math.ceil(self.side),) * 2, interpolation=cv2.INTER_AREA)
        rows, columns = self.bounds.overlap(picture)[0]
        window = picture[rows, columns]
        matrix = self._matrix(len(change), (columns.start, rows.start))
        enlarged = cv2.warpAffine(np.rint(change).astype(np.int16), matrix, window.shape[1::-1], flags=cv2.INTER_CUBIC)
        window[:] = cv2.add(window, enlarged, dtype=cv2.CV_8U)
