"""From a mask as someone made it to the hole that they meant."""

import os

import cv2
import numpy as np

from tf_faces.errors import InputError
from tf_faces.photos import io

OPAQUE = 250  # A soft eraser leaves a wide, nearly opaque rim.
_SPECKLE = 24  # What JPEG makes of black.
_CONVENTION = "paint the hole white on black, or erase it to transparency"


def read(mask: io.PhotoLike) -> np.ndarray:
    """A mask's hole, as booleans. An array may be grey, RGB or RGBA, of any type."""
    picture = io.read(mask) if isinstance(mask, str | os.PathLike | io.Photo) else _from_array(np.asarray(mask))
    hole = _marked(picture)
    if not hole.any():
        raise InputError(f"{picture.name}: marks nothing to fill; {_CONVENTION}")
    if _border_share(hole) > 0.65 and hole.mean() > 0.5:
        raise InputError(f"{picture.name}: marks {hole.mean():.0%} of the picture, so seems inverted; {_CONVENTION}")
    return hole


def erased(photo: io.Photo) -> np.ndarray:
    """The hole in a photo's own transparency."""
    if photo.alpha is None or photo.alpha.min() >= OPAQUE:
        raise InputError(f"{photo.name}: nothing is erased to transparency; give --mask (mask=) or --region (region=)")
    hole = photo.alpha < OPAQUE
    if hole[0, 0] and hole[0, -1] and _border_share(hole) > 0.35:
        raise InputError(f"{photo.name}: seems a cut-out, so its transparency is no hole; give --mask or --region")
    return hole


def fitted(hole: np.ndarray, photo: io.Photo) -> np.ndarray:
    """The hole, grown by 2 to 6 pixels, since a tight mask leaves a rim of what it was to hide."""
    (height, width), (rows, columns) = photo.pixels.shape[:2], hole.shape
    if (rows, columns) != (height, width):
        remedy = "turn the mask as the photo is shown" if (columns, rows) == (height, width) else "make them one size"
        raise InputError(f"{photo.name}: the photo is {width}×{height} but the mask is {columns}×{rows}; {remedy}")
    return _grown(hole, int(np.clip(min(height, width) // 250, 2, 6)))


def _grown(hole: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(hole.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)) > 0


def _border_share(part: np.ndarray) -> float:
    return float(np.concatenate([part[0], part[-1], part[:, 0], part[:, -1]]).mean())


def _from_array(mask: np.ndarray) -> io.Photo:
    if mask.ndim not in (2, 3) or mask.shape[2:] not in ((), (1,), (3,), (4,)) or not mask.size:
        raise InputError(f"expected a mask of shape (height, width), or RGB or RGBA, got {mask.shape}")
    if mask.dtype.kind not in "buif" or not np.isfinite(mask).all():
        raise InputError(f"expected a mask of booleans or finite numbers, got {mask.dtype}")
    if mask.dtype == bool:
        mask = mask.view(np.uint8)
    elif mask.dtype != np.uint8:
        mask = np.rint(mask.clip(0) * np.float32(255 / max(float(mask.max()), 1))).astype(np.uint8)
    mask = np.atleast_3d(mask)
    return io.Photo(mask[..., :3], "the mask", mask[..., 3] if mask.shape[2] == 4 else None)


def _marked(mask: io.Photo) -> np.ndarray:
    brightness = np.maximum.reduce([mask.pixels[..., channel] for channel in range(mask.pixels.shape[2])])
    if mask.alpha is None or mask.alpha.min() >= OPAQUE:
        if _share_between(brightness) > 0.3:
            raise InputError(f"{mask.name}: looks like a picture, and not a mask; {_CONVENTION}")
        return _painted(brightness)
    solid = mask.alpha > mask.alpha.max() // 2
    if solid.any() and np.ptp(brightness[solid]) <= _SPECKLE:  # Paint on an empty layer, or a page with a part erased.
        return _painted(mask.alpha if _border_share(solid) < 0.35 else ~mask.alpha)
    visible = brightness * solid
    return _painted(~mask.alpha) | (_share_between(visible) < 0.01 and _painted(visible))


def _share_between(brightness: np.ndarray) -> float:
    """The share that is neither black nor as bright as the brightest."""
    peak = int(brightness.max())
    return np.count_nonzero((brightness > max(peak // 10, 4)) & (brightness < peak - peak // 8)) / brightness.size


def _painted(strength: np.ndarray) -> np.ndarray:
    """An antialiased or JPEG edge lies at half the full strength. A soft brush counts as far as it reaches."""
    peak = int(strength.max())
    core = strength > peak // 2
    if cv2.countNonZero(strength) == np.count_nonzero(strength == peak):  # Two values, as in a map of labels.
        return core
    if peak <= _SPECKLE:
        return np.zeros_like(core)
    black = int(np.percentile(strength[::4, ::4], 5))
    reached = cv2.blur(strength, (5, 5)) > black + peak // 16
    return core | reached if np.count_nonzero(reached & ~_grown(core, 4)) > np.count_nonzero(core) / 50 else core
