"""Squares of a picture: cutting them out, resizing them, and fading their edges."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image


class Square(NamedTuple):
    """A square on the pixel grid. It may run off the picture."""

    left: int
    top: int
    side: int

    @classmethod
    def around(cls, x: float, y: float, side: float) -> "Square":
        whole = max(1, round(side))
        return cls(round(x - whole / 2), round(y - whole / 2), whole)

    def scaled(self, factor: float) -> "Square":
        """The same region in a picture enlarged by `factor`."""
        return Square(*(round(length * factor) for length in self))

    def overlap(self, picture: np.ndarray) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
        """The part that lies on the picture, as an index into the picture and as one into the square."""
        top, bottom = np.clip([self.top, self.top + self.side], 0, picture.shape[0])
        left, right = np.clip([self.left, self.left + self.side], 0, picture.shape[1])
        in_square = np.s_[top - self.top : bottom - self.top, left - self.left : right - self.left]
        return np.s_[top:bottom, left:right], in_square


def resize(pixels: np.ndarray, width: int, height: int, method: int = Image.Resampling.BICUBIC) -> np.ndarray:
    """Resize uint8 pixels, antialiased, into a new array."""
    return np.array(Image.fromarray(pixels).resize((width, height), method))


def enlarge(pixels: np.ndarray, factor: int) -> np.ndarray:
    """A bicubic `resize` of RGB by a whole factor. OpenCV does it several times faster, with Pillow's weights."""
    height, width = pixels.shape[:2]
    if factor == 1:
        return pixels.copy()
    if min(height, width) < 4:
        return resize(pixels, width * factor, height * factor)
    return _taller(cv2.transpose(_taller(cv2.transpose(pixels), factor)), factor)


def _taller(pixels: np.ndarray, factor: int) -> np.ndarray:
    height, width = pixels.shape[:2]
    rows = np.empty((height, factor, *pixels.shape[1:]), np.uint8)
    for phase in range(factor):
        cv2.filter2D(pixels, -1, _bicubic_taps(factor)[:, [phase]], rows[:, phase], delta=1e-4)  # Halves round up.
    top, bottom = (resize(edge, width, 4 * factor).reshape(rows[:4].shape) for edge in (pixels[:4], pixels[-4:]))
    rows[:2], rows[-2:] = top[:2], bottom[-2:]
    return rows.reshape(-1, *pixels.shape[1:])


@cache
def _bicubic_taps(factor: int) -> np.ndarray:
    return resize(np.eye(9, 1, -4, np.float32), 1, 9 * factor).reshape(9, factor)[6:1:-1]


def is_grey(pixels: np.ndarray) -> bool:
    return np.array_equal(pixels[..., 0], pixels[..., 1]) and np.array_equal(pixels[..., 1], pixels[..., 2])


def dilate_colours(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Spread visible colours two pixels into the transparent part, so that what hides there makes no halo."""
    visible = (alpha > 0).astype(np.uint8)
    sums, counts = (
        cv2.boxFilter(x, cv2.CV_16U, (5, 5), normalize=False) for x in (pixels * visible[..., None], visible)
    )
    rim, result = (visible == 0) & (counts > 0), pixels.copy()
    result[rim] = sums[rim] // counts[rim][:, None]
    return result


def on_white(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return 255 - cv2.multiply(255 - pixels, cv2.merge([alpha] * 3), scale=1 / 255)


def cut(picture: np.ndarray, square: Square) -> np.ndarray:
    """The square's pixels, with the picture's edge repeated where the square runs off it."""
    rows = np.clip(np.arange(square.top, square.top + square.side), 0, picture.shape[0] - 1)
    columns = np.clip(np.arange(square.left, square.left + square.side), 0, picture.shape[1] - 1)
    window = picture[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if window.shape[:2] == (square.side, square.side):
        return window.copy()
    return window.take(rows - rows[0], axis=0).take(columns - columns[0], axis=1)


@cache
def feather(side: int, width: float) -> np.ndarray:
    """Weights for a square: 1 inside, easing to nearly 0 over the outer `width` pixels."""
    centres = np.arange(side, dtype=np.float32) + 0.5
    ramp = np.minimum(np.minimum(centres, side - centres) / np.float32(max(width, 0.5)), 1)
    eased = ramp * ramp * (3 - 2 * ramp)
    return np.outer(eased, eased)[..., None]


@cache
def vignette(side: int, width: float) -> np.ndarray:
    """A `feather` with round corners, so that no straight edge can show."""
    offsets = np.abs(2 * (np.arange(side, dtype=np.float32) + 0.5) / side - 1) ** 3
    ramp = np.clip((1 - np.cbrt(offsets + offsets[:, None])) * np.float32(side / 2 / width), 0, 1)
    return (ramp * ramp * (3 - 2 * ramp))[..., None]
