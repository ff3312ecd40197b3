"""Making the faces in a photo older or younger."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import cv2
import numpy as np

from tf_faces.datasets.age_lists import OLDEST
from tf_faces.errors import InputError, NoFaceError
from tf_faces.photos import crop, io
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import Face, FaceNumbers, chosen, find_faces, surest
from tf_faces.photos.head import Head
from tf_faces.photos.sheet import Panel, sheet
from tf_faces.photos.tone import keep_tone
from tf_faces.portraits import frame as portrait
from tf_faces.priors.age_reading import estimate
from tf_faces.priors.locating import face_of_crop
from tf_faces.runtime.choosing import Models
from tf_faces.runtime.network import Network

IPGAN_PRESETS, HQGM_PRESETS = ("ipgan", "ipgan-large"), ("hqgm",)
MODELS = Models({"tf_faces.aging.ipgan:IPGAN": IPGAN_PRESETS, "tf_faces.aging.hqgm:HQGM": HQGM_PRESETS}, "ipgan-large")
_ANIMATED_AGES = np.arange(5, 86, 5)
_ANIMATION = 512  # Its longest side, at most.
_MOST_TURN = 1.0
_DOUBT = 5  # In years.
_PANEL = 256
_PANELS_IN_A_ROW = 6


def reage(
    photo: io.PhotoLike,
    age: float,
    *,
    from_age: float | None = None,
    model: Any = None,
    aligned: bool = False,
    min_face: float | None = None,
    face: FaceNumbers = None,
) -> np.ndarray:
    """Give every face in a photo the age asked for. Returns RGB uint8 pixels of the same size.

    A head in profile is left alone, with a warning.

    Args:
        photo: A path, or an RGB uint8 array.
        from_age: The present age of every face. By default, each one's is estimated.
        model: An `IPGAN` or `HQGM`, a preset's name or a `.keras` file.
        aligned: The photo is one face crop, so skip detection.
        min_face: The smallest face to look for, in pixels. By default, 3% of the short side.
        face: The number of the face to edit, or several, counted from 1 on the left. By default, all.
    """
    age = _checked(age, "age")
    return reage_photo(
        photo, age, from_age=from_age, model=model, aligned=aligned, min_face=min_face, face=face
    ).warned()


def reage_photo(
    photo: io.PhotoLike,
    age: float | None = None,
    *,
    from_age: float | None = None,
    model: Any = None,
    aligned: bool = False,
    min_face: float | None = None,
    face: FaceNumbers = None,
) -> io.Edit:
    """`reage`, with the count of faces, and with the alpha and colour profile that `photos.io.write` keeps.

    With no `age`, the result is a labelled sheet of each face in each of the model's age groups.
    """
    age = None if age is None else _checked(age, "age")
    from_age = None if from_age is None else _checked(from_age, "from_age")
    photo, network = io.read(photo), MODELS.network(model)
    photo = _opaque(photo) if age is None else photo
    found = _heads(photo, network.size, aligned, min_face, face)
    if age is None:
        rows = [row for head in found.asked for row in _rows(network, photo, head, from_age)]
        return found.edit(io.Photo(sheet(rows, _PANEL), photo.name, None, photo.profile, photo.grey))
    pixels = photo.pixels.copy()
    for head in found.asked:
        before = _face(photo, head, network.size)
        (change,), (flow,) = edits(network, before[None], age, from_age)
        _carry(pixels, head, before, change, flow, head.share(found.every, network.size))
    return found.edit(photo.redrawn(pixels, photo.alpha))


def animate(
    photo: io.PhotoLike,
    *,
    from_age: float | None = None,
    model: Any = None,
    aligned: bool = False,
    min_face: float | None = None,
    face: FaceNumbers = None,
) -> io.Edit:
    """The heads going from 5 to 85 and back, for `photos.io.write` to save as a GIF or WebP. See `reage`."""
    from_age = None if from_age is None else _checked(from_age, "from_age")
    photo, network = _opaque(io.read(photo)), MODELS.network(model)
    found = _heads(photo, network.size, aligned, min_face, face)
    reach = np.array([head.centre + sign * 0.65 * head.side for head in found.asked for sign in (-1, 1)])
    corners = np.rint([reach.min(axis=0), reach.max(axis=0)]).astype(int).clip(0, photo.pixels.shape[1::-1])
    (left, top), (right, bottom) = corners
    zoom = min(1, _ANIMATION / max(right - left, bottom - top))
    view = crop.resize(photo.pixels[top:bottom, left:right], round(zoom * (right - left)), round(zoom * (bottom - top)))
    frames = [view.copy() for _ in _ANIMATED_AGES]
    for head in found.asked:
        before, share = _face(photo, head, network.size), head.share(found.every, network.size)
        place = head._replace(centre=head.centre - corners[0]).scaled(zoom)
        changes, flows = edits(network, before[None].repeat(len(frames), axis=0), _ANIMATED_AGES, from_age)
        for frame, change, flow in zip(frames, changes, flows, strict=True):
            _carry(frame, place, before, change, flow, share)
    later = [*frames[1:], *frames[-2:0:-1]]
    return found.edit(io.Photo(frames[0], photo.name, None, photo.profile, photo.grey, later_frames=later))


def editor(age: float | None, animated: bool = False, **options: Any) -> Editor:
    """`reage_photo` or `animate`, for a batch."""
    return partial(animate, **options) if animated else partial(reage_photo, age=age, **options)


def faces_in(photo: io.Photo, min_face: float | None = None) -> list[Face]:
    """Those that `face` counts, in its order."""
    return sorted(surest(find_faces(photo, min_face)), key=lambda face: face.box[0] + face.box[2])


def _checked(age: float, name: str) -> float:
    if isinstance(age, bool) or not isinstance(age, Real) or not 0 <= float(age) <= OLDEST:
        raise InputError(f"{name} must be a number of years from 0 to {OLDEST}, got {age!r}")
    return float(age)


def _opaque(photo: io.Photo) -> io.Photo:
    """A sheet or an animation has no transparency to hide anything under."""
    return photo if photo.alpha is None else replace(photo, pixels=crop.on_white(photo.pixels, photo.alpha))


class _Heads(NamedTuple):
    """`every` head's frame, those that were `asked` for and can be aged, and how many more are `turned` too far."""

    every: list[Head]
    asked: list[Head]
    turned: int = 0

    def edit(self, result: io.Photo) -> io.Edit:
        note = f"{self.turned} turned too far to age, and left alone" if self.turned else ""
        return io.Edit(result, len(self.every), len(self.every) - len(self.asked), note)


def _heads(photo: io.Photo, size: int, aligned: bool, min_face: float | None, numbers: FaceNumbers) -> _Heads:
    """The frames, as a model of this size takes them."""
    height, width = photo.pixels.shape[:2]
    is_large = size == portrait.SIZE
    if aligned:
        whole = crop.Square.around(width / 2, height / 2, min(width, height))
        heads = [Head.portrait(face_of_crop(photo.pixels), size) if is_large else Head.round(whole)]
        return _Heads(heads, chosen(heads, [0], numbers, photo.name))
    faces = faces_in(photo, min_face)
    heads = [Head.portrait(face.landmarks, size) if is_large else Head.of(face) for face in faces]
    asked = chosen(list(zip(faces, heads, strict=True)), range(len(faces)), numbers, photo.name)
    facing = [head for face, head in asked if face.turn < _MOST_TURN]
    if not facing:
        raise NoFaceError(f"{photo.name}: every head is turned too far to age; choose a photo that shows both eyes")
    return _Heads(heads, facing, len(asked) - len(facing))


def _face(photo: io.Photo, head: Head, size: int) -> np.ndarray:
    return head.cut(photo.pixels, size).astype(np.float32) / 255


def edits(
    model: Network, faces: np.ndarray, ages: float | np.ndarray, from_ages: float | np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The change to each face, and the flow in pixels that is part of that change."""
    ages = np.broadcast_to(np.asarray(ages, np.float32), len(faces))
    if from_ages is None:
        # An age within the estimator's error of its reading may well be the present one.
        gaps = ages - estimate(faces)
        from_ages = ages - gaps * (1 - np.exp(-0.5 * (gaps / _DOUBT) ** 2))
    present = np.broadcast_to(np.asarray(from_ages, np.float32), len(faces))
    made = model(face=faces, age=ages, from_age=present)
    return made["aged"] - faces, made["flow"]


def _carry(
    pixels: np.ndarray, head: Head, face: np.ndarray, change: np.ndarray, flow: np.ndarray, share: np.ndarray
) -> None:
    """Move the photo's own pixels, and add the rest of the change. Adding it all would leave each moved edge double."""
    moved = face.copy()
    Head.on(crop.Square(0, 0, len(face))).move(moved, flow, cv2.INTER_LINEAR)  # As the network moved it.
    head.move(pixels, flow * share)
    head.add(pixels, keep_tone(255 * moved, 255 * (face + change - moved)) * share)


def _rows(model: Network, photo: io.Photo, head: Head, from_age: float | None) -> Sequence[list[Panel]]:
    ages, face = np.array([*model.facts["groups"].values()]), _face(photo, head, model.size)
    present = f"about {estimate(face[None])[0]:.0f}" if from_age is None else f"{from_age:g}"
    original, whole = head.cut(photo.pixels, _PANEL), Head.on(crop.Square(0, 0, _PANEL))
    panels, fade = [(f"the photo, {present}", original)], whole.share([whole], model.size)
    faces = face[None].repeat(len(ages), axis=0)
    for name, change, flow in zip(model.facts["groups"], *edits(model, faces, ages, from_age), strict=True):
        panels.append((name, original.copy()))
        _carry(panels[-1][1], whole, face, change, flow, fade)
    return [panels[start : start + _PANELS_IN_A_ROW] for start in range(0, len(panels), _PANELS_IN_A_ROW)]
