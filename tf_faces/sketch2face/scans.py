"""From a scan or a phone's photo of a drawing to dark ink on white."""

import cv2
import numpy as np

from tf_faces.photos.crop import resize
from tf_faces.photos.io import Photo

FAINTEST_INK = 235
_THUMBNAIL = 160
_PAPER_GRAIN = 0.04
_INK = np.linspace(1, 0, 256, dtype=np.float32)  # By grey level.


def dark_on_light(drawing: Photo) -> np.ndarray:
    """uint8 grey. What is transparent is paper, and chalk on a dark ground is inverted."""
    grey = cv2.cvtColor(drawing.pixels, cv2.COLOR_RGB2GRAY)
    if drawing.alpha is not None:
        grey = 255 - cv2.multiply(255 - grey, drawing.alpha, scale=1 / 255)
        grey = grey if grey.min() < 200 else 255 - drawing.alpha  # The strokes themselves are white.
    sample = grey[:: 1 + max(grey.shape) // 400, :: 1 + max(grey.shape) // 400]
    darkest, usual, lightest = np.percentile(sample, (0.5, 50, 99.8))
    # A sheet on a dark table is light too, but over a broad patch.
    broad = cv2.medianBlur(np.ascontiguousarray(sample), 3 + 2 * (min(sample.shape) // 14)).max()
    is_chalk = lightest - usual > max(2 * (usual - darkest), 1.15 * (broad - usual), 40)
    return 255 - grey if is_chalk else grey


def whitened(grey: np.ndarray) -> np.ndarray:
    """With the paper white whatever its colour and lighting, and what lies round it white too."""
    height, width = grey.shape
    shrink = _THUMBNAIL / max(height, width)
    small = resize(grey, max(1, round(width * shrink)), max(1, round(height * shrink)))
    brightest = np.percentile(cv2.morphologyEx(small, cv2.MORPH_CLOSE, _square(5)), 98)
    # A wide closing wipes out lines and shaded hair, and follows the edge of a large shadow.
    reach = int(0.22 * min(small.shape)) + 1
    padded = np.pad(np.where(small > 0.55 * brightest, small, np.uint8(brightest)), reach, "edge")
    padded[reach:-reach, reach:-reach] = small  # So a shadow goes on past the picture's edge, but hair does not.
    paper = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, _square(2 * reach + 1))[reach:-reach, reach:-reach]
    paper = cv2.blur(np.maximum(paper, np.uint8(0.4 * brightest)), (5, 5))
    table = _dark_surround(small < 0.5 * brightest)
    if plains := _plains(small, 0.35 * brightest):
        paper = np.minimum(paper, _spread(cv2.morphologyEx(small, cv2.MORPH_CLOSE, _square(3)), np.any(plains, axis=0)))
        # Unless the plain is the table, and darker than the sheet.
        paper = np.maximum(paper, cv2.morphologyEx(small, cv2.MORPH_CLOSE, _square(11)))
        table = next((_beyond(plain) for plain in plains if _is_a_sheet(plain, small)), table)
    white = cv2.divide(grey, cv2.resize(paper, (width, height)), scale=255 / (1 - _PAPER_GRAIN))
    return np.maximum(white, cv2.resize(table, (width, height)))


def _dark_surround(dark: np.ndarray) -> np.ndarray:
    """255 on dark parts that lie round the light ones. Hair that runs off a corner also reaches in between them."""
    beyond = _beyond(cv2.morphologyEx((~dark).view(np.uint8), cv2.MORPH_OPEN, _square(5)))
    _, parts = cv2.connectedComponents((dark | (beyond > 0)).view(np.uint8))
    outside = np.bincount(parts.ravel(), beyond.ravel() > 0) > 0.8 * np.bincount(parts.ravel())
    return beyond * outside[parts]


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


def _plains(small: np.ndarray, darkest: float) -> list[np.ndarray]:
    """Masks of the large regions with no stroke or edge in them, largest first. They show the paper's own shadows."""
    smooth = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, _square(3)) < 0.05 * small
    _, regions = cv2.connectedComponents((smooth & (small > darkest)).view(np.uint8), connectivity=4)
    areas = np.bincount(regions.ravel())
    return [(regions == at).view(np.uint8) for at in np.argsort(-areas) if at and areas[at] > 0.06 * small.size]


def _spread(picture: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The picture where it is known, carried smoothly into the rest."""
    sums = np.dstack([picture * known, known]).astype(np.float32)
    sums = cv2.blur(sums, (3, 3)) + 0.02 * cv2.GaussianBlur(sums, (0, 0), 8) + 1e-4 * sums.mean(axis=(0, 1))
    return cv2.convertScaleAbs(sums[..., 0] / sums[..., 1])


def _is_a_sheet(plain: np.ndarray, small: np.ndarray) -> bool:
    """A large rectangle with a drawing inside, and no paper round it. A large, unshaded face is the likeliest fake."""
    outlines, _ = cv2.findContours(plain, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer, *holes = sorted(outlines, key=cv2.contourArea, reverse=True)
    area, (_, sides, _) = cv2.contourArea(outer), cv2.minAreaRect(outer)
    if (
        not holes
        or cv2.contourArea(holes[0]) < 0.015 * plain.size
        or area < max(0.3 * plain.size, 0.85 * np.prod(sides))
    ):
        return False
    around = small[_beyond(plain) > 0]
    return bool(around.size and np.percentile(around, 80) < 0.9 * np.median(small[plain > 0]))


def _beyond(sheet: np.ndarray) -> np.ndarray:
    """255 on the table, which is outside the hull of a mask."""
    table = np.full(sheet.shape, 255 * sheet.any(), np.uint8)
    if sheet.any():
        outlines, _ = cv2.findContours(sheet, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        cv2.fillConvexPoly(table, cv2.convexHull(np.vstack(outlines)), (0,))
    return cv2.dilate(table, _square(3))


def full_strength(sketch: np.ndarray) -> np.ndarray:
    """A uint8 head as floats, with faint pencil darkened until its darkest hundredth is nearly black."""
    counts = cv2.calcHist([sketch], [0], None, [256], [0, 256])
    darkest = _INK[np.searchsorted(counts.cumsum(), sketch.size // 100, "right")]
    return cv2.LUT(sketch, 1 - np.minimum(_INK * np.float32(0.85 / max(darkest, 0.1)), 1))
