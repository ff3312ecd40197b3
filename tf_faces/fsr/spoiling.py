"""What cameras, scanners and the web do to a photo, for the `large` recipe. Pictures are square, RGB and uint8.

It runs on OpenCV and Pillow, so that the filters and the JPEG are the very ones that spoil real photos.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image

from tf_faces.photos import crop

Random = np.random.Generator
Resizer = Callable[[np.ndarray, int], np.ndarray]
Choice = TypeVar("Choice")
_MARGIN = 16  # Room for a tilt of 12°.
_JPEG_BLOCK = 16


def _by_pillow(method: int) -> Resizer:
    return lambda pixels, side: crop.resize(pixels, side, side, method)


def _by_opencv(method: int) -> Resizer:
    return lambda pixels, side: cv2.resize(pixels, (side, side), interpolation=method)


# Each with its share. The last four do not antialias.
_SHRINKERS = [
    (36, _by_pillow(Image.Resampling.BICUBIC)),
    (14, _by_pillow(Image.Resampling.LANCZOS)),
    (11, _by_pillow(Image.Resampling.BILINEAR)),
    (4, _by_pillow(Image.Resampling.HAMMING)),
    (15, _by_opencv(cv2.INTER_AREA)),
    (6, _by_opencv(cv2.INTER_LINEAR)),
    (6, _by_opencv(cv2.INTER_CUBIC)),
    (4, _by_pillow(Image.Resampling.NEAREST)),
    (4, _by_opencv(cv2.INTER_NEAREST)),
]
_ENLARGERS = [
    (50, _by_opencv(cv2.INTER_CUBIC)),
    (35, _by_pillow(Image.Resampling.BICUBIC)),
    (5, _by_pillow(Image.Resampling.LANCZOS)),
    (8, _by_opencv(cv2.INTER_LINEAR)),
    (2, _by_pillow(Image.Resampling.NEAREST)),
]


def spoilt(face: np.ndarray, random: Random) -> np.ndarray:
    """Perhaps blurred, shrunk, noisy and compressed; at its own size again; and perhaps scanned or saved once more."""
    if random.random() < 0.06:
        return face
    shrinking = _one_of(random, [(30, 1.0), (6, random.uniform(0.7, 1)), (64, 12 ** random.random())])
    is_large = shrinking < 2
    # A tilted head is turned upright for the network, and the photo's blocks and grain turn with it.
    tilt = random.uniform(-12, 12) if random.random() < 0.25 else 0
    pixels = _turned(np.pad(face, ((_MARGIN,) * 2, (_MARGIN,) * 2, (0, 0)), "symmetric"), tilt) if tilt else face
    side = len(pixels)
    there, back = (_SHRINKERS, _ENLARGERS) if shrinking > 1 else (_ENLARGERS[:2], _SHRINKERS[:2])
    if random.random() < (0.78 if is_large else 0.3):
        pixels = blurred(pixels, 0.3 + random.random() ** 1.2 * (3.2 + 0.4 * shrinking), random)
    pixels = _one_of(random, there)(pixels, round(side / shrinking))
    if random.random() < (0.52 if is_large else 0.35):
        pixels = noisy(pixels, 1 + 22 * random.random() ** 2, random)
    if random.random() < 0.55:
        pixels = compressed(pixels, 96 - (84 - 4 * shrinking) * random.random() ** 1.4, random)
    pixels = _one_of(random, back)(pixels, side)
    if random.random() < 0.17:
        pixels = noisy(pixels, 9 * random.random() ** 1.5, random)
        pixels = compressed(pixels, 97 - 55 * random.random() ** 1.5, random)
    return _turned(pixels, -tilt)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] if tilt else pixels


def blurred(pixels: np.ndarray, sigma: float, random: Random) -> np.ndarray:
    """By a Gaussian, round or not, by a straight shake, or by the disc of a lens that is out of focus."""
    if random.random() < 0.6 or sigma < 0.6:
        return cv2.GaussianBlur(pixels, (0, 0), sigma)
    reach, angle = int(2.6 * sigma) + 1, random.uniform(0, np.pi)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    oval = np.exp(-(along**2 + (across / random.uniform(0.4, 1)) ** 2) / (2 * sigma**2))
    shake = np.clip(2 * sigma + 0.5 - np.abs(along), 0, 1) * np.exp(-(across**2) / (0.5 + 0.2 * sigma**2))
    disc = np.clip(1.8 * sigma + 0.5 - np.hypot(x, y), 0, 1)
    kernel = _one_of(random, [(14, oval), (12, shake), (14, disc)])
    return cv2.filter2D(pixels, -1, (kernel / kernel.sum()).astype(np.float32))


def noisy(pixels: np.ndarray, sigma: float, random: Random) -> np.ndarray:
    """With noise of `sigma` grey levels: coloured or not, fine or clumped like grain, even or rising with the light."""
    is_coloured = random.random() < 0.55 and not crop.is_grey(pixels)
    noise: np.ndarray = random.standard_normal((*pixels.shape[:2], 3 if is_coloured else 1), np.float32)
    if (clumping := random.uniform(-0.6, 0.6)) > 0:
        taps = np.array([clumping, 1, clumping]) / np.sqrt(1 + 2 * clumping**2)
        noise = cv2.sepFilter2D(noise, -1, taps, taps)
    noise = noise if is_coloured else cv2.merge([noise] * 3)
    if random.random() < 0.3:
        noise *= np.sqrt(pixels / np.float32(128) + np.float32(0.05))
    return cv2.addWeighted(pixels, 1, noise, sigma, 0, dtype=cv2.CV_8U)


def compressed(pixels: np.ndarray, quality: float, random: Random) -> np.ndarray:
    """As a JPEG whose blocks start anywhere, since a face does not start on a block's corner."""
    top, left = random.integers(_JPEG_BLOCK, size=2).tolist()
    padded = cv2.copyMakeBorder(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), top, 0, left, 0, cv2.BORDER_REPLICATE)
    coded = cv2.imencode(".jpg", padded, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
    return np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR_RGB))[top:, left:]


def _turned(pixels: np.ndarray, degrees: float) -> np.ndarray:
    matrix = cv2.getRotationMatrix2D([(len(pixels) - 1) / 2] * 2, degrees, 1)
    return cv2.warpAffine(pixels, matrix, pixels.shape[:2], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _one_of(random: Random, shares: Sequence[tuple[float, Choice]]) -> Choice:
    ends = np.cumsum([share for share, _ in shares])
    return shares[np.searchsorted(ends, random.random() * ends[-1])][1]
