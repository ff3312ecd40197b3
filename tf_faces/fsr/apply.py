"""Restoring a photo: clean all of it, and then align each face, restore it and blend it back."""

from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import cv2
import numpy as np

from tf_faces.errors import InputError
from tf_faces.fsr import cleaner
from tf_faces.photos import crop, io, tone
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import Face, FaceNumbers, chosen, find_faces, quarter_tilt
from tf_faces.photos.head import Head
from tf_faces.portraits import frame as portrait
from tf_faces.portraits.restorer import RESTORER
from tf_faces.runtime.choosing import Models
from tf_faces.runtime.network import Network

MODELS = Models({"tf_faces.fsr.model:MultiPriorFSR": ("fsr", "fsr-benchmark", RESTORER)}, RESTORER)
DEFAULT_DETAIL = 0.75
DEFAULT_OUTPUT_PIXELS = 24_000_000
_ALIGNED_OUTPUT = 128
_OWN_ERROR = 1.0  # About what a network gets wrong, in grey levels, where there is nothing to restore.
_FADE = 0.12  # Of the frame's side.
_PORTRAIT_PER_CROP = 1.12  # Between a tight crop and one with all the hair.


def restore(
    photo: io.PhotoLike,
    scale: int | None = None,
    *,
    detail: float = DEFAULT_DETAIL,
    unfade: bool = False,
    model: Any = None,
    aligned: bool = False,
    min_face: float | None = None,
    face: FaceNumbers = None,
) -> np.ndarray:
    """Enlarge a photo, clean it, and restore every face in it. Returns RGB uint8 pixels.

    Args:
        photo: A path, or an RGB uint8 array.
        scale: A whole number. By default, the largest of 4, 2 and 1 that stays under 24 megapixels.
        detail: From 0, the most faithful, to 1, the most lifelike. Only a model of the `large` recipe has this choice.
        unfade: First correct the levels and the colour cast of a faded print.
        model: A `MultiPriorFSR`, a preset's name or a `.keras` file.
        aligned: The photo is one face crop, so skip detection. With no `scale`, a small crop comes back 128 pixels
            on its long side.
        min_face: The smallest face to look for, in pixels. By default, 3% of the short side.
        face: The number of the face to edit, or several, counted from 1 on the left. By default, all.
    """
    options: dict[str, Any] = {"model": model, "aligned": aligned, "min_face": min_face, "face": face}
    return restore_photo(photo, scale, detail=detail, unfade=unfade, **options).photo.pixels


def restore_photo(
    photo: io.PhotoLike,
    scale: int | None = None,
    *,
    detail: float = DEFAULT_DETAIL,
    unfade: bool = False,
    model: Any = None,
    aligned: bool = False,
    min_face: float | None = None,
    face: FaceNumbers = None,
) -> io.Edit:
    """`restore`, with the count of faces, and with the alpha and colour profile that `photos.io.write` keeps."""
    photo = io.read(photo)
    height, width = photo.pixels.shape[:2]
    factor = _factor(scale, width, height, aligned)
    size = round(width * factor), round(height * factor)
    io.check_size(f"{photo.name} at --scale {factor:g}", *size, remedy="choose a smaller scale")
    network = _checked(MODELS.network(model), detail)
    if photo.alpha is not None or unfade:
        photo = photo.remembered(("prepared", unfade), partial(_prepared, photo, unfade))

    if aligned:
        heads = [_frame_of_crop(network, width, height)]
    else:
        heads = [
            _frame(network, each) for each in find_faces(photo, min_face, partial(_second_look, network, photo.pixels))
        ]
    side, wanted = network.size, []
    fade = np.ones((side, side, 1), np.float32) if aligned else crop.vignette(side, _FADE * side)
    asked = chosen(heads, [head.centre[0] for head in heads], face, photo.name)
    for head in asked:
        before, change = _restoring(network, photo.pixels, head, detail)
        if trust := _trust(change, fade):
            wanted.append((head, before + trust * change))
    verdict = cleaner.verdict(photo.pixels, *wanted[0]) if wanted else None
    pixels = photo.remembered(("cleaned", verdict), partial(cleaner.cleaned, photo.pixels, verdict))
    pixels = crop.enlarge(pixels, factor) if isinstance(factor, int) else crop.resize(pixels, *size)
    for head, restored in wanted:
        # Added as a change, so that a large face keeps the detail that is finer than the network's pixels.
        place = head.scaled(factor)
        place.add(pixels, (restored - place.cut(pixels, side)) * head.share(heads, side, fade))
    alpha = None if photo.alpha is None else crop.resize(photo.alpha, *size)
    note = f"{len(asked) - len(wanted)} needed no restoring" if len(wanted) < len(asked) else ""
    note = "; ".join(filter(None, [note, f"{len(heads) - len(asked)} not chosen" * (len(asked) < len(heads))]))
    result = replace(photo, metadata=photo.metadata.finer()).redrawn(pixels, alpha, factor)
    return io.Edit(result, len(heads), len(heads) - len(wanted), note)


def editor(model: Network, detail: float | None, **options: Any) -> Editor:
    """`restore_photo` for a batch, with its options checked once."""
    detail = DEFAULT_DETAIL if detail is None else detail
    return partial(restore_photo, model=_checked(model, detail), detail=detail, **options)


def _checked(network: Network, detail: float) -> Network:
    if not isinstance(detail, Real) or not 0 <= float(detail) <= 1:
        raise InputError(f"detail must be a number from 0 to 1, got {detail!r}")
    if detail != DEFAULT_DETAIL and not network.facts["takes_detail"]:
        raise InputError(f"only a model of the large recipe, such as {RESTORER}, takes --detail; leave that out")
    return network


def _prepared(photo: io.Photo, unfade: bool) -> io.Photo:
    pixels = photo.pixels if photo.alpha is None else crop.dilate_colours(photo.pixels, photo.alpha)
    return replace(photo, pixels=tone.unfaded(pixels, photo.alpha) if unfade else pixels)


def _factor(scale: int | None, width: int, height: int, aligned: bool) -> float:
    if scale is not None:
        if not isinstance(scale, Integral) or scale < 1:
            raise InputError(f"scale must be a whole number, 1 or more, got {scale!r}")
        return int(scale)
    if aligned:
        return max(1, _ALIGNED_OUTPUT / max(width, height))
    return next((scale for scale in (4, 2) if width * height * scale**2 < DEFAULT_OUTPUT_PIXELS), 1)


def _frame(model: Network, face: Face) -> Head:
    """The frame that the model was trained on."""
    if model.size == portrait.SIZE:
        return Head.portrait(face.landmarks, model.size)
    return Head.on(face.frame())._replace(tilt=quarter_tilt(face.landmarks))


def _frame_of_crop(model: Network, width: int, height: int) -> Head:
    side = max(width, height)
    margin = round(side * (_PORTRAIT_PER_CROP - 1) / 2) if model.size == portrait.SIZE != side else 0
    return Head.on(crop.Square.around(width / 2, height / 2, side + 2 * margin))


def _restoring(model: Network, pixels: np.ndarray, head: Head, detail: float) -> tuple[np.ndarray, np.ndarray]:
    """A head at the model's size, and the model's change to it, in grey levels."""
    side, face = model.size, head.cut(pixels, model.size)
    # A model that has seen only thumbnails is shown one. It then adds only what is finer than the face's own pixels.
    largest, taken = model.facts["largest_input"], model.facts["input_size"]
    shown = (face if largest >= side else head.cut(pixels, min(round(head.side), largest))) / np.float32(255)
    if len(shown) != taken:
        shown = cv2.merge([crop.resize(channel, taken, taken) for channel in cv2.split(shown)])
    restored = 255 * model(face=shown[None], detail=np.full(1, detail))["restored"][0]
    if largest >= min(head.side, side):
        return face, tone.keep_tone(face, restored - face)
    coarser = crop.resize(cv2.convertScaleAbs(restored), *[min(round(head.side), side)] * 2)
    return face, tone.keep_tone(face, restored - crop.resize(coarser, side, side))


def _trust(change: np.ndarray, fade: np.ndarray) -> float:
    """The share of a change to keep: less the closer it is to the network's own error, so no sharp face gets worse."""
    energy = float(np.vdot(change * fade, change)) / (3 * float(fade.sum()))
    return 1 - _OWN_ERROR**2 / max(energy, _OWN_ERROR**2)


def _second_look(model: Network, pixels: np.ndarray, face: Face) -> np.ndarray:
    """With no invented detail, which would make a face of anything."""
    return cv2.convertScaleAbs(np.add(*_restoring(model, pixels, _frame(model, face), 0)))
