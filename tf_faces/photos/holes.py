"""From a mask as someone made it to the hole that they meant."""

import os
from collections.abc import Sequence
from numbers import Integral

import cv2
import numpy as np

from tf_faces.errors import InputError
from tf_faces.photos import io

OPAQUE = 250  # A soft eraser leaves a wide, nearly opaque rim.
_SPECKLE = 24  # What JPEG makes of black.
_LEAST_TONES = 0.02  # The share of mid-tones under which a picture is plainly a mask.
_PICTURE = 0.3  # The share over which it is plainly none.
_CONVENTION = "paint the hole white on black, or erase it to transparency"


def of(photo: io.Photo, mask: io.PhotoLike | None) -> np.ndarray:
    """The hole that a mask marks, or the paint on a copy of the photo. With neither, the photo's own transparency."""
    if mask is None:
        return erased(photo)
    picture = _picture(mask)
    if (
        picture.alpha is None
        and picture.pixels.shape != photo.pixels.shape
        and _share_between(picture.pixels[..., 0]) > _PICTURE
    ):
        sizes = ["×".join(map(str, each.pixels.shape[1::-1])) for each in (picture, photo)]
        raise InputError(f"{picture.name}: is {sizes[0]} but {photo.name} is {sizes[1]}; paint on a copy of full size")
    return _paint_on(picture, photo) if _is_copy(picture, photo) else read(picture)


def checked(mask: io.PhotoLike) -> io.Photo:
    """A mask for a whole batch, read once. One that can be no painted copy is refused now if it marks no hole."""
    picture = _picture(mask)
    if _share_between(picture.pixels[..., 0]) < _LEAST_TONES:
        read(picture)
    return picture


def in_box(box: Sequence[int], photo: io.Photo) -> np.ndarray:
    """The part of a box of left, top, right and bottom that lies on the photo."""
    hole = np.zeros(photo.pixels.shape[:2], bool)
    if np.shape(box) != (4,) or not all(isinstance(edge, Integral) for edge in box):
        raise InputError(f"a box is four whole numbers: left, top, right and bottom; got {box!r}")
    left, top, right, bottom = np.clip(box, 0, None)
    hole[top:bottom, left:right] = True
    if not hole.any() or hole.all():
        size, share = "×".join(map(str, hole.shape[::-1])), "all" if hole.any() else "none"
        raise InputError(f"{photo.name}: the box covers {share} of this {size} photo; give left,top,right,bottom")
    return hole


def _picture(mask: io.PhotoLike) -> io.Photo:
    return io.read(mask) if isinstance(mask, str | os.PathLike | io.Photo) else _from_array(np.asarray(mask))


def _is_copy(picture: io.Photo, photo: io.Photo) -> bool:
    """Judged by its mid-tones, since a mask's black may well match a dark photo's."""
    if picture.pixels.shape != photo.pixels.shape or (
        picture.alpha is not None and photo.alpha is None and picture.alpha.min() < OPAQUE
    ):
        return False
    step = 1 + max(photo.pixels.shape) // 500
    copy, own = (each.pixels[::step, ::step].astype(int) for each in (picture, photo))
    tones = (copy.max(axis=-1) > _SPECKLE) & (copy.min(axis=-1) < 255 - _SPECKLE)
    is_same = np.abs(copy - own).max(axis=-1) < _SPECKLE // 2
    return bool(np.mean(tones & is_same) > max(_LEAST_TONES, tones.mean() / 3))


def _paint_on(copy: io.Photo, photo: io.Photo) -> np.ndarray:
    """Saving as a JPEG changes edges a little all over, so paint is what reaches from a patch that changed a lot."""
    change = np.maximum.reduce(cv2.split(cv2.absdiff(copy.pixels, photo.pixels)))
    if photo.alpha is not None:  # An editor may put any colour where the photo is transparent.
        change *= photo.alpha >= OPAQUE
    noise = int(np.percentile(change[::4, ::4], 60))
    faint = change > 2 * noise + _SPECKLE // 3
    plain = cv2.blur(change, (3, 3)) > 4 * noise + _SPECKLE
    changed = change[change > 0]
    if changed.size < change.size / 2 and np.count_nonzero(changed < 3) < changed.size / 3:  # Saved without loss.
        faint, plain = change > 0, change > _SPECKLE // 3
    _, patches = cv2.connectedComponents(faint.view(np.uint8))
    hole = np.isin(patches, np.unique(patches[plain & faint]))
    if not hole.any():
        raise InputError(f"{copy.name}: is the photo with no paint on it; paint over what is to be filled")
    # Where the photo had the paint's own colour, nothing changed. So the paint's flat colour near the rest counts too.
    colour = np.median(copy.pixels[hole], axis=0)
    is_paint = cv2.inRange(copy.pixels, colour - 2 - 2 * noise, colour + 2 + 2 * noise) > 0
    gaps = cv2.morphologyEx(hole.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5 + min(hole.shape) // 20,) * 2, np.uint8))
    return hole | (is_paint & (gaps > 0))


def read(mask: io.PhotoLike) -> np.ndarray:
    """A mask's hole, as booleans. An array may be grey, RGB or RGBA, of any type."""
    picture = _picture(mask)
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
        if _share_between(brightness) > _PICTURE:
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
