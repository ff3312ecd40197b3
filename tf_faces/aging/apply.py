"""Making the faces in a photo older or younger."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tf_faces.aging import groups
from tf_faces.aging.hqgm import HQGM
from tf_faces.aging.ipgan import IPGAN
from tf_faces.aging.model import AgingModel
from tf_faces.aging.networks import SIZE
from tf_faces.files import PathLike
from tf_faces.photos import crop, io
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import find_faces, surest
from tf_faces.photos.head import Head, keep_grey
from tf_faces.photos.sheet import Panel, sheet
from tf_faces.priors.age import estimate
from tf_faces.training.loading import resolve

MODELS = (IPGAN, HQGM)
_DOUBT = 5  # In years.
_PANEL = 256
_PANELS_IN_A_ROW = 6


def reage(
    photo: io.PhotoLike,
    age: float,
    *,
    from_age: float | None = None,
    model: AgingModel | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> np.ndarray:
    """Give every face in a photo the age asked for. Returns RGB uint8 pixels of the same size.

    Args:
        photo: A path, or an RGB uint8 array.
        from_age: The present age of every face. By default, each one's is estimated.
        model: An `IPGAN` or `HQGM`, a preset's name or a `.keras` file.
        aligned: The photo is one face crop, so skip detection.
        min_face: The smallest face to look for, in pixels. By default, 3% of the short side.
    """
    age = groups.checked(age, "age")
    return reage_photo(photo, age, from_age=from_age, model=model, aligned=aligned, min_face=min_face).photo.pixels


def reage_photo(
    photo: io.PhotoLike,
    age: float | None = None,
    *,
    from_age: float | None = None,
    model: AgingModel | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> io.Edit:
    """`reage`, with the count of faces, and with the alpha and colour profile that `photos.io.write` keeps.

    With no `age`, the result is a labelled sheet of each face in each of the model's age groups.
    """
    age = None if age is None else groups.checked(age, "age")
    from_age = None if from_age is None else groups.checked(from_age, "from_age")
    photo = io.read(photo)
    network = resolve(MODELS, model)
    height, width = photo.pixels.shape[:2]
    if aligned:
        heads = [Head.round(crop.Square.around(width / 2, height / 2, min(width, height)))]
    else:
        heads = [Head.of(face) for face in surest(find_faces(photo, min_face))]
    faces = np.stack([head.cut(photo.pixels, SIZE) for head in heads]).astype(np.float32) / 255
    if age is None:
        rows = [
            row for head, face in zip(heads, faces, strict=True) for row in _rows(network, photo, head, face, from_age)
        ]
        return io.Edit(replace(photo, pixels=sheet(rows, _PANEL), alpha=None), len(heads))
    pixels = photo.pixels.copy()
    for head, face, change, flow in zip(heads, faces, *edits(network, faces, age, from_age), strict=True):
        _carry(pixels, head, face, change, flow, head.share(heads, SIZE))
    return io.Edit(replace(photo, pixels=pixels), len(heads))


def editor(model: PathLike | None, **options: Any) -> Editor:
    """`reage_photo` for a batch, with the model loaded once."""
    return partial(reage_photo, model=resolve(MODELS, model), **options)


def edits(
    model: AgingModel, faces: np.ndarray, ages: float | np.ndarray, from_ages: float | np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`model.edit`'s changes and flows. Being differences, they leave out whatever the model cannot rebuild."""
    ages = np.broadcast_to(np.asarray(ages, np.float32), len(faces))
    if from_ages is None:
        # An age within the estimator's error of its reading may well be the present one.
        gaps = ages - estimate(faces)
        from_ages = ages - gaps * (1 - np.exp(-0.5 * (gaps / _DOUBT) ** 2))
    present = np.broadcast_to(np.asarray(from_ages, np.float32), len(faces))
    change, flow = model.edit(faces, ages, present)
    keep_grey(faces, change)
    return change, flow


def _carry(
    pixels: np.ndarray, head: Head, face: np.ndarray, change: np.ndarray, flow: np.ndarray, share: np.ndarray
) -> None:
    """Move the photo's own pixels, and add the rest of the change. Adding it all would leave each moved edge double."""
    moved = face.copy()
    Head(np.full(2, SIZE / 2), SIZE, 0).move(moved, flow)
    head.move(pixels, flow * share)
    head.add(pixels, 255 * (face + change - moved) * share)


def _rows(
    model: AgingModel, photo: io.Photo, head: Head, face: np.ndarray, from_age: float | None
) -> Sequence[list[Panel]]:
    ages = groups.middles(model.groups)
    caption = f"the photo, about {estimate(face[None])[0]:.0f}" if from_age is None else f"the photo, {from_age:g}"
    original, whole = head.cut(photo.pixels, _PANEL), Head(np.full(2, _PANEL / 2), _PANEL, 0)
    panels, fade = [(caption, original)], whole.share([whole], SIZE)
    faces = face[None].repeat(len(ages), axis=0)
    for name, change, flow in zip(groups.names(model.groups), *edits(model, faces, ages, from_age), strict=True):
        panels.append((name, original.copy()))
        _carry(panels[-1][1], whole, face, change, flow, fade)
    return [panels[start : start + _PANELS_IN_A_ROW] for start in range(0, len(panels), _PANELS_IN_A_ROW)]
