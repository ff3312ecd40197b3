"""Filling a hole in a photo."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.inpaint import masks
from tf_faces.inpaint.frames import frame_of, views
from tf_faces.inpaint.locate import face_of_crop, faces_under
from tf_faces.inpaint.model import CascadeGAN
from tf_faces.inpaint.networks import SIZE
from tf_faces.inpaint.plain import plain_fill
from tf_faces.photos import crop, holes, io
from tf_faces.photos.detect import find_faces, surest
from tf_faces.photos.head import Head, keep_grey
from tf_faces.photos.regions import REGIONS
from tf_faces.training.loading import resolve

_BATCH = 32
_FINEST_MASK = 1024


def fill(
    photo: io.PhotoLike,
    mask: io.PhotoLike | None = None,
    *,
    region: str | None = None,
    model: CascadeGAN | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> np.ndarray:
    """Fill a hole in a photo. Returns RGB uint8 pixels of the same size, and warns if some of it was on no face.

    Args:
        photo: A path, or an RGB uint8 array.
        mask: A path or an array of the photo's size, white or transparent in the hole.
        region: In place of a mask, the part of every face to fill, such as "eyes". With neither, the hole is
            where the photo itself is transparent.
        model: A `CascadeGAN`, a preset's name or a `.keras` file.
        aligned: The photo is one face crop, so skip detection.
        min_face: The smallest face to look for, in pixels. By default, 3% of the short side.
    """
    edit = fill_photo(photo, mask, region=region, model=model, aligned=aligned, min_face=min_face)
    if edit.note:
        warnings.warn(f"{edit.photo.name}: {edit.note}", stacklevel=2)
    return edit.photo.pixels


def fill_photo(
    photo: io.PhotoLike,
    mask: io.PhotoLike | None = None,
    *,
    region: str | None = None,
    model: CascadeGAN | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> io.Edit:
    """`fill`, with the count of faces, the warning as `note`, and the alpha and profile that `io.write` keeps."""
    if region is not None and mask is not None:
        raise InputError("give a mask or a region, and not both")
    if region not in (None, *REGIONS):
        raise InputError(f"no region named {region!r}; choose from {', '.join(REGIONS)}")
    photo = io.read(photo)
    if region is None:
        hole = holes.fitted(holes.erased(photo) if mask is None else holes.read(mask), photo)
        pixels = plain_fill(photo.pixels, hole)
        frames = [frame_of(face_of_crop(pixels, hole))] if aligned else faces_under(pixels, hole, min_face)
    else:
        if aligned:
            landmarks = [face_of_crop(photo.pixels, np.zeros(photo.pixels.shape[:2], bool))]
        else:
            landmarks = [face.landmarks for face in surest(find_faces(photo, min_face))]
        hole, frames = region_of(region, photo, landmarks), list(map(frame_of, landmarks))
        pixels = plain_fill(photo.pixels, hole)
    _draw_faces(resolve(CascadeGAN, model), pixels, hole, frames)
    return io.Edit(replace(photo, pixels=pixels, alpha=_alpha(photo, hole)), len(frames), note=_note(hole, frames))


def _draw_faces(model: CascadeGAN, pixels: np.ndarray, hole: np.ndarray, frames: Sequence[Head]) -> None:
    """In place, as a change to the plain fill, which joins the photo's own detail at the hole's edge."""
    drawn = pixels.copy()
    for start in range(0, len(frames), _BATCH):
        faces, marks = views(pixels, hole, frames[start : start + _BATCH], SIZE)
        changes = 255 * model.predict_on_batch({"face": faces, "mask": marks}) - faces
        keep_grey(faces, changes)
        for frame, change in zip(frames[start:], changes, strict=False):
            frame.add(drawn, change * frame.share(frames, SIZE))
    cv2.copyTo(drawn, hole.view(np.uint8), pixels)


def region_of(name: str, photo: io.Photo, landmarks: Sequence[np.ndarray]) -> np.ndarray:
    hole = np.zeros(photo.pixels.shape[:2], bool)
    for points in landmarks:
        x, y = points.mean(axis=0)
        square = crop.Square.around(x, y, 5 * np.ptp(points, axis=0).max())
        shares = tf.constant((points - square[:2]) / square.side, tf.float32)
        drawn = masks.region(REGIONS[name], shares, min(square.side, _FINEST_MASK)).numpy().view(np.uint8)
        in_picture, in_square = square.overlap(hole)
        hole[in_picture] |= cv2.resize(drawn, (square.side,) * 2, interpolation=cv2.INTER_NEAREST)[in_square] > 0
    return hole


def _alpha(photo: io.Photo, hole: np.ndarray) -> np.ndarray | None:
    """The hole takes its surroundings' alpha, so what was erased comes back and a cut-out stays one."""
    if photo.alpha is None or photo.alpha.min(where=~hole, initial=255) >= holes.OPAQUE:
        return None
    return plain_fill(cv2.merge([photo.alpha] * 3), hole)[..., 0].copy()


def _note(hole: np.ndarray, frames: Sequence[Head]) -> str:
    if not frames:
        return "no face was found at the hole, so it was filled from its edge"
    beyond = hole.astype(np.uint8)
    for frame in frames:
        cv2.fillConvexPoly(beyond, frame.place(np.array([[0, 0], [1, 0], [1, 1], [0, 1]])).astype(np.int32), 0)
    share = cv2.countNonZero(beyond) / max(1, cv2.countNonZero(hole.view(np.uint8)))
    return f"{share:.0%} of the hole lies beyond the faces, and was filled from its edge" if share > 0.005 else ""
