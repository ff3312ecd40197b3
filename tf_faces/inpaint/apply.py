"""Filling a hole in a photo."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import cv2
import numpy as np

from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.inpaint import glasses
from tf_faces.inpaint.drawing import draw_faces, filler, frame_for
from tf_faces.inpaint.locate import faces_under
from tf_faces.inpaint.model import CascadeGAN
from tf_faces.inpaint.plain import plain_fill
from tf_faces.photos import holes, io
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import find_faces, surest
from tf_faces.photos.head import Head
from tf_faces.photos.regions import REGIONS
from tf_faces.priors.locator import face_of_crop
from tf_faces.training.loading import resolve


def fill(
    photo: io.PhotoLike,
    mask: io.PhotoLike | None = None,
    *,
    region: str | None = None,
    seed: int = 0,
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
        seed: 0 gives the likeliest fill, and each other number another plausible one.
        model: A `CascadeGAN`, a preset's name or a `.keras` file.
        aligned: The photo is one face crop, so skip detection.
        min_face: The smallest face to look for, in pixels. By default, 3% of the short side.
    """
    return fill_photo(photo, mask, region=region, seed=seed, model=model, aligned=aligned, min_face=min_face).warned()


def fill_photo(
    photo: io.PhotoLike,
    mask: io.PhotoLike | None = None,
    *,
    region: str | None = None,
    seed: int = 0,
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
    network, notes, untouched = _resolved(model, seed), [], 0
    if region is None:
        hole = holes.fitted(holes.erased(photo) if mask is None else holes.read(mask), photo)
        pixels = plain_fill(photo.pixels, hole)
        faces = [face_of_crop(pixels, hole)] if aligned else faces_under(pixels, hole, min_face)
    else:
        if aligned:
            faces = [face_of_crop(photo.pixels)]
        else:
            faces = [face.landmarks for face in surest(find_faces(photo, min_face))]
        if region == "glasses":
            hole, wearers = glasses.covered(photo.pixels, faces)
            faces, untouched = wearers, len(faces) - len(wearers)
            notes += [f"no glasses were found on {untouched}"] * bool(untouched)
        else:
            hole = region_of(region, photo, faces)
        pixels = plain_fill(photo.pixels, hole) if faces else photo.pixels
    frames = [frame_for(network, landmarks) for landmarks in faces]
    if frames:
        draw_faces(network, pixels, hole, faces, int(seed))
    notes += [note] if hole.any() and (note := _note(hole, frames)) else []
    if photo.remainder is not None:  # A pixel that came out as it was would still tell something of what was erased.
        photo = replace(photo, remainder=photo.remainder * ~hole[..., None])
    filled = photo.redrawn(pixels, _alpha(photo, hole) if hole.any() else photo.alpha)
    return io.Edit(filled, len(frames) + untouched, untouched, "; ".join(notes))


def editor(model: PathLike | None, seed: int, **options: Any) -> Editor:
    """`fill_photo` for a batch, with the model loaded once."""
    return partial(fill_photo, model=_resolved(model, seed), seed=seed, **options)


def _resolved(model: CascadeGAN | PathLike | None, seed: int) -> CascadeGAN:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, got {seed!r}")
    network = resolve(CascadeGAN, model)
    filler(network, fixed=network is not model)  # The user cannot train a model that they only named.
    return network


def region_of(name: str, photo: io.Photo, landmarks: Sequence[np.ndarray]) -> np.ndarray:
    hole = np.zeros(photo.pixels.shape[:2], np.uint8)
    for points in landmarks:
        eyes, corners = points[:2].mean(axis=0), np.array(REGIONS[name])[[[0, 1], [2, 1], [2, 3], [0, 3]]]
        across, down = points[3:].mean(axis=0) - eyes
        cv2.fillConvexPoly(hole, np.floor(eyes + corners @ [[down, -across], [across, down]]).astype(np.int32), 1)
    return hole.view(bool)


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
