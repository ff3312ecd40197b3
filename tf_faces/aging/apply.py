"""Making the faces in a photo older or younger."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from tf_faces.aging import groups
from tf_faces.aging.hqgm import HQGM
from tf_faces.aging.ipgan import IPGAN
from tf_faces.aging.model import AgingModel
from tf_faces.aging.networks import SIZE, as_heads
from tf_faces.errors import NoFaceError
from tf_faces.files import PathLike
from tf_faces.photos import crop, io
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import find_faces, surest
from tf_faces.photos.head import Head
from tf_faces.photos.sheet import Panel, sheet
from tf_faces.photos.tone import keep_tone
from tf_faces.priors.age import estimate
from tf_faces.priors.locator import face_of_crop
from tf_faces.training.loading import resolve

MODELS = (IPGAN, HQGM)
_MOST_TURN = 1.0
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

    A head in profile is left alone, with a warning.

    Args:
        photo: A path, or an RGB uint8 array.
        from_age: The present age of every face. By default, each one's is estimated.
        model: An `IPGAN` or `HQGM`, a preset's name or a `.keras` file.
        aligned: The photo is one face crop, so skip detection.
        min_face: The smallest face to look for, in pixels. By default, 3% of the short side.
    """
    age = groups.checked(age, "age")
    return reage_photo(photo, age, from_age=from_age, model=model, aligned=aligned, min_face=min_face).warned()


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
    network = _resolved(model)
    if age is None and photo.alpha is not None:  # A sheet has no transparency to hide anything under.
        photo = replace(photo, pixels=crop.on_white(photo.pixels, photo.alpha))
    heads, turned = _heads(photo, network.size, aligned, min_face)
    note = f"{turned} turned too far to age, and left alone" if turned else ""
    if age is None:
        rows = [row for head in heads for row in _rows(network, photo, head, from_age)]
        return io.Edit(
            io.Photo(sheet(rows, _PANEL), photo.name, None, photo.profile, photo.grey),
            len(heads) + turned,
            turned,
            note,
        )
    pixels = photo.pixels.copy()
    for head in heads:
        face = _face(photo, head, network.size)
        (change,), (flow,) = edits(network, face[None], age, from_age)
        _carry(pixels, head, face, change, flow, head.share(heads, network.size))
    return io.Edit(photo.redrawn(pixels, photo.alpha), len(heads) + turned, turned, note)


def editor(model: PathLike | None, **options: Any) -> Editor:
    """`reage_photo` for a batch, with the model loaded once."""
    return partial(reage_photo, model=_resolved(model), **options)


def _resolved(model: AgingModel | PathLike | None) -> AgingModel:
    network = resolve(MODELS, model)
    network.editing(fixed=network is not model)  # The user cannot train a model that they only named.
    return network


def _heads(photo: io.Photo, size: int, aligned: bool, min_face: float | None) -> tuple[list[Head], int]:
    """The frames to age, as a model of this size takes them, and how many more heads are turned too far."""
    height, width = photo.pixels.shape[:2]
    if aligned and size == SIZE:
        return [Head.round(crop.Square.around(width / 2, height / 2, min(width, height)))], 0
    if aligned:
        return [Head.portrait(face_of_crop(photo.pixels), size)], 0
    faces = surest(find_faces(photo, min_face))
    facing = [face for face in faces if face.turn < _MOST_TURN]
    if not facing:
        raise NoFaceError(f"{photo.name}: every head is turned too far to age; choose a photo that shows both eyes")
    heads = [Head.of(face) if size == SIZE else Head.portrait(face.landmarks, size) for face in facing]
    return heads, len(faces) - len(facing)


def _face(photo: io.Photo, head: Head, size: int) -> np.ndarray:
    return head.cut(photo.pixels, size).astype(np.float32) / 255


def edits(
    model: AgingModel, faces: np.ndarray, ages: float | np.ndarray, from_ages: float | np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """`model.edit`'s changes and flows. Being differences, they leave out whatever the model cannot rebuild."""
    ages = np.broadcast_to(np.asarray(ages, np.float32), len(faces))
    if from_ages is None:
        # An age within the estimator's error of its reading may well be the present one.
        gaps = ages - estimate(as_heads(faces))
        from_ages = ages - gaps * (1 - np.exp(-0.5 * (gaps / _DOUBT) ** 2))
    present = np.broadcast_to(np.asarray(from_ages, np.float32), len(faces))
    return model.edit(faces, ages, present)


def _carry(
    pixels: np.ndarray, head: Head, face: np.ndarray, change: np.ndarray, flow: np.ndarray, share: np.ndarray
) -> None:
    """Move the photo's own pixels, and add the rest of the change. Adding it all would leave each moved edge double."""
    moved = face.copy()
    Head.on(crop.Square(0, 0, len(face))).move(moved, flow, cv2.INTER_LINEAR)  # As the network moved it.
    head.move(pixels, flow * share)
    head.add(pixels, keep_tone(255 * moved, 255 * (face + change - moved)) * share)


def _rows(model: AgingModel, photo: io.Photo, head: Head, from_age: float | None) -> Sequence[list[Panel]]:
    ages, face = groups.middles(model.groups), _face(photo, head, model.size)
    present = f"about {estimate(as_heads(face[None]))[0]:.0f}" if from_age is None else f"{from_age:g}"
    original, whole = head.cut(photo.pixels, _PANEL), Head.on(crop.Square(0, 0, _PANEL))
    panels, fade = [(f"the photo, {present}", original)], whole.share([whole], model.size)
    faces = face[None].repeat(len(ages), axis=0)
    for name, change, flow in zip(groups.names(model.groups), *edits(model, faces, ages, from_age), strict=True):
        panels.append((name, original.copy()))
        _carry(panels[-1][1], whole, face, change, flow, fade)
    return [panels[start : start + _PANELS_IN_A_ROW] for start in range(0, len(panels), _PANELS_IN_A_ROW)]
