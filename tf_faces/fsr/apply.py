"""Restoring a photo: clean all of it, and then align each face, restore it and blend it back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import cv2
import numpy as np
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.fsr import cleaner, networks
from tf_faces.fsr.model import DEFAULT_DETAIL, MultiPriorFSR
from tf_faces.photos import crop, io, tone
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import Face, find_faces, quarter_tilt
from tf_faces.photos.head import Head
from tf_faces.portraits import network as portrait
from tf_faces.portraits.pretrained import RESTORER
from tf_faces.precision import fastest_precision
from tf_faces.training.loading import resolve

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
    model: MultiPriorFSR | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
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
    """
    options: dict[str, Any] = {"model": model, "aligned": aligned, "min_face": min_face}
    return restore_photo(photo, scale, detail=detail, unfade=unfade, **options).photo.pixels


def restore_photo(
    photo: io.PhotoLike,
    scale: int | None = None,
    *,
    detail: float = DEFAULT_DETAIL,
    unfade: bool = False,
    model: MultiPriorFSR | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> io.Edit:
    """`restore`, with the count of faces, and with the alpha and colour profile that `photos.io.write` keeps."""
    photo = io.read(photo)
    height, width = photo.pixels.shape[:2]
    factor = _factor(scale, width, height, aligned)
    size = round(width * factor), round(height * factor)
    io.check_size(f"{photo.name} at --scale {factor:g}", *size, remedy="choose a smaller scale")
    network = _resolved(model, detail)
    if photo.alpha is not None:
        photo = replace(photo, pixels=crop.bleed(photo.pixels, photo.alpha))
    if unfade:
        photo = replace(photo, pixels=tone.unfaded(photo.pixels, photo.alpha))

    if aligned:
        heads = [_frame_of_crop(network, width, height)]
    else:
        faces = find_faces(photo, min_face, partial(_second_look, network, photo.pixels))
        heads = [_frame(network, face) for face in faces]
    side, wanted = network.size, []
    fade = np.ones((side, side, 1), np.float32) if aligned else crop.vignette(side, _FADE * side)
    for head in heads:
        face, change = _restoring(network, photo.pixels, head, detail)
        if trust := _trust(change, fade):
            wanted.append((head, face + trust * change))
    pixels = cleaner.cleaned(photo.pixels, _agreement(photo.pixels, *wanted[0]) if wanted else 0)
    pixels = crop.enlarge(pixels, factor) if isinstance(factor, int) else crop.resize(pixels, *size)
    for head, restored in wanted:
        # Added as a change, so that a large face keeps the detail that is finer than the network's pixels.
        place = head.scaled(factor)
        place.add(pixels, (restored - place.cut(pixels, side)) * head.share(heads, side, fade))
    untouched = len(heads) - len(wanted)
    alpha = None if photo.alpha is None else crop.resize(photo.alpha, *size)
    note = f"{untouched} needed no restoring" if untouched else ""
    result = replace(photo, metadata=photo.metadata.finer()).redrawn(pixels, alpha, factor)
    return io.Edit(result, len(heads), untouched, note)


def editor(model: PathLike | None, detail: float | None, **options: Any) -> Editor:
    """`restore_photo` for a batch, with the model loaded once."""
    detail = DEFAULT_DETAIL if detail is None else detail
    return partial(restore_photo, model=_resolved(model, detail), detail=detail, **options)


def _resolved(model: MultiPriorFSR | PathLike | None, detail: float) -> MultiPriorFSR:
    if not isinstance(detail, Real) or not 0 <= float(detail) <= 1:
        raise InputError(f"detail must be a number from 0 to 1, got {detail!r}")
    network = resolve(MultiPriorFSR, model, RESTORER)
    if detail != DEFAULT_DETAIL and not network.takes_detail:
        raise InputError(f"only a model of the large recipe, such as {RESTORER}, takes --detail; leave that out")
    _restorer(network, fixed=network is not model)  # The user cannot train a model that they only named.
    return network


def _factor(scale: int | None, width: int, height: int, aligned: bool) -> float:
    if scale is not None:
        if not isinstance(scale, Integral) or scale < 1:
            raise InputError(f"scale must be a whole number, 1 or more, got {scale!r}")
        return int(scale)
    if aligned:
        return max(1, _ALIGNED_OUTPUT / max(width, height))
    return next((scale for scale in (4, 2) if width * height * scale**2 < DEFAULT_OUTPUT_PIXELS), 1)


def _frame(model: MultiPriorFSR, face: Face) -> Head:
    """The frame that the model was trained on."""
    if model.size == portrait.SIZE:
        return Head.portrait(face.landmarks, model.size)
    return Head.on(face.frame())._replace(tilt=quarter_tilt(face.landmarks))


def _frame_of_crop(model: MultiPriorFSR, width: int, height: int) -> Head:
    side = max(width, height)
    margin = round(side * (_PORTRAIT_PER_CROP - 1) / 2) if model.size == portrait.SIZE != side else 0
    return Head.on(crop.Square.around(width / 2, height / 2, side + 2 * margin))


def _restoring(model: MultiPriorFSR, pixels: np.ndarray, head: Head, detail: float) -> tuple[np.ndarray, np.ndarray]:
    """A head at the model's size, and the model's change to it, in grey levels."""
    side, face = model.size, head.cut(pixels, model.size)
    # A model that has seen only thumbnails is shown one. It then adds only what is finer than the face's own pixels.
    trained = int(model.trained_size.numpy())
    largest = networks.LARGEST if trained == networks.SIZE else trained
    shown = face if largest >= side else head.cut(pixels, min(round(head.side), largest))
    restored = 255 * _restorer(model)(shown[None], np.full(1, detail, np.float32))[0]
    if largest >= min(head.side, side):
        return face, tone.keep_tone(face, restored - face)
    coarser = crop.resize(cv2.convertScaleAbs(restored), *[min(round(head.side), side)] * 2)
    return face, tone.keep_tone(face, restored - crop.resize(coarser, side, side))


def _trust(change: np.ndarray, fade: np.ndarray) -> float:
    """The share of a change to keep: less the closer it is to the network's own error, so no sharp face gets worse."""
    energy = float(np.vdot(change * fade, change)) / (3 * float(fade.sum()))
    return 1 - _OWN_ERROR**2 / max(energy, _OWN_ERROR**2)


def _agreement(pixels: np.ndarray, head: Head, restored: np.ndarray) -> float:
    """Judged in the middle of a restored head, at the photo's own size."""
    middle = head._replace(side=min(0.7 * head.side, cleaner.TILE)).square
    face = crop.cut(pixels, middle)
    result = face.copy()
    head._replace(centre=head.centre - middle[:2]).add(result, restored - head.cut(pixels, len(restored)))
    return cleaner.agreement(face, result)


def _second_look(model: MultiPriorFSR, pixels: np.ndarray, face: Face) -> np.ndarray:
    """With no invented detail, which would make a face of anything."""
    return cv2.convertScaleAbs(np.add(*_restoring(model, pixels, _frame(model, face), 0)))


def _restorer(model: MultiPriorFSR, fixed: bool = False) -> Callable[..., np.ndarray]:
    """In mixed precision where that is faster, which changes no pixel by more than about a grey level."""
    specs = tf.TensorSpec((1, None, None, 3), tf.uint8), tf.TensorSpec((1,))
    return model.traced(_called, *specs, policy=fastest_precision(), fixed=fixed)


def _called(model: MultiPriorFSR, faces: tf.Tensor, detail: tf.Tensor) -> tf.Tensor:
    return model({"face": faces, "detail": detail})
