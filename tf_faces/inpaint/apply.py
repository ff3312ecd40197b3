"""Filling a hole in a photo."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import cv2
import numpy as np

from tf_faces.errors import InputError
from tf_faces.inpaint import glasses
from tf_faces.inpaint.drawing import draw_faces
from tf_faces.inpaint.locate import faces_under
from tf_faces.inpaint.plain import plain_fill
from tf_faces.photos import holes, io
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import FaceNumbers, chosen, find_faces, surest
from tf_faces.photos.head import Head
from tf_faces.photos.regions import REGIONS
from tf_faces.priors.locating import face_of_crop
from tf_faces.runtime.choosing import Models

MODELS = Models({"tf_faces.inpaint.model:CascadeGAN": ("inpaint",)}, "inpaint")


def fill(
    photo: io.PhotoLike,
    mask: io.PhotoLike | None = None,
    *,
    region: str | None = None,
    box: Sequence[int] | None = None,
    seed: int = 0,
    model: Any = None,
    aligned: bool = False,
    min_face: float | None = None,
    face: FaceNumbers = None,
) -> np.ndarray:
    """Fill a hole in a photo. Returns RGB uint8 pixels of the same size, and warns if some of it was on no face.

    Args:
        photo: A path, or an RGB uint8 array.
        mask: A path or an array of the photo's size, white or transparent in the hole; or a copy of the photo
            with the hole painted over.
        region: In place of a mask, the part of every face to fill, such as "eyes".
        box: In place of either, the hole's left, top, right and bottom, in pixels. With none of the three, the hole is
            where the photo itself is transparent.
        seed: 0 gives the likeliest fill, and each other number another plausible one.
        model: A `CascadeGAN`, a preset's name or a `.keras` file.
        aligned: The photo is one face crop, so skip detection.
        min_face: The smallest face to look for, in pixels. By default, 3% of the short side.
        face: The number of the face to edit, or several, counted from 1 on the left. By default, all.
    """
    options: dict[str, Any] = {"model": model, "aligned": aligned, "min_face": min_face, "face": face}
    return fill_photo(photo, mask, region=region, box=box, seed=seed, **options).warned()


def fill_photo(
    photo: io.PhotoLike,
    mask: io.PhotoLike | None = None,
    *,
    region: str | None = None,
    box: Sequence[int] | None = None,
    seed: int = 0,
    model: Any = None,
    aligned: bool = False,
    min_face: float | None = None,
    face: FaceNumbers = None,
) -> io.Edit:
    """`fill`, with the count of faces, the warning as `note`, and the alpha and profile that `io.write` keeps."""
    if sum(each is not None for each in (mask, region, box)) > 1:
        raise InputError("give a mask, a region or a box, and only one of them")
    if face is not None and region is None:
        raise InputError("--face (face=) chooses whose --region to fill; a mask or a box says where by itself")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, got {seed!r}")
    if region not in (None, *REGIONS):
        raise InputError(f"no region named {region!r}; choose from {', '.join(REGIONS)}")
    photo = io.read(photo)
    network, notes, untouched = MODELS.network(model), [], 0
    if region is None:
        hole = holes.in_box(box, photo) if box is not None else holes.fitted(holes.of(photo, mask), photo)
        pixels = plain_fill(photo.pixels, hole)
        faces = [face_of_crop(pixels, hole)] if aligned else faces_under(pixels, hole, min_face)
    else:
        every = (
            [face_of_crop(photo.pixels)]
            if aligned
            else [each.landmarks for each in surest(find_faces(photo, min_face))]
        )
        faces = asked = chosen(every, [points[:, 0].mean() for points in every], face, photo.name)
        if region == "glasses":
            hole, faces = glasses.covered(photo.pixels, asked)
            notes += [f"no glasses were found on {len(asked) - len(faces)}"] * (len(faces) < len(asked))
        else:
            hole = region_of(region, photo, faces)
        pixels, untouched = plain_fill(photo.pixels, hole) if faces else photo.pixels, len(every) - len(faces)
    frames = draw_faces(network, pixels, hole, faces, int(seed))
    notes += [note] if hole.any() and (note := _note(hole, frames)) else []
    if photo.remainder is not None:  # A pixel that came out as it was would still tell something of what was erased.
        photo = replace(photo, remainder=photo.remainder * ~hole[..., None])
    filled = photo.redrawn(pixels, _alpha(photo, hole) if hole.any() else photo.alpha)
    return io.Edit(filled, len(frames) + untouched, untouched, "; ".join(notes))


def editor(**options: Any) -> Editor:
    """`fill_photo` for a batch."""
    return partial(fill_photo, **options)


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
