"""Restoring the faces in a photo."""

import math
from dataclasses import replace
from functools import partial
from itertools import product
from numbers import Integral
from typing import Any
from weakref import WeakKeyDictionary

import cv2
import keras
import numpy as np
import tensorflow as tf
from PIL import Image

from tf_faces import presets
from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.fsr import sharpener
from tf_faces.fsr.model import MultiPriorFSR
from tf_faces.fsr.networks import SIZE, TILE
from tf_faces.inference import TRACING
from tf_faces.photos import crop, io
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import find_faces
from tf_faces.precision import fastest_precision
from tf_faces.resample import resize
from tf_faces.training.loading import resolve

DEFAULT_OUTPUT_PIXELS = 24_000_000
LARGEST_FRAME = 320  # A larger face has all the detail that the network could give it.
_OWN_ERROR = 1.0  # About what the network gets wrong, in grey levels, where there is nothing to restore.
_STRIDE = 28  # From tile to tile, at most.
_LARGEST_TILED = TILE + _STRIDE  # Past this, the sharpener does about as well as the preset.
_WARMED_UP = WeakKeyDictionary[MultiPriorFSR, list[keras.Variable]]()  # With its weights, which are slow to list.


def restore(
    photo: io.PhotoLike,
    scale: int | None = None,
    *,
    model: MultiPriorFSR | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> np.ndarray:
    """Enlarge a photo and restore every face in it. Returns RGB uint8 pixels.

    Args:
        photo: A path, or an RGB uint8 array.
        scale: A whole number. By default, the largest of 4, 2 and 1 that stays under 24 megapixels.
        model: A `MultiPriorFSR`, a preset's name or a `.keras` file.
        aligned: The photo is one face crop, so skip detection. With no `scale`, a small crop comes back 128 pixels
            on its long side.
        min_face: The smallest face to look for, in pixels. By default, 3% of the short side.
    """
    return restore_photo(photo, scale, model=model, aligned=aligned, min_face=min_face).photo.pixels


def restore_photo(
    photo: io.PhotoLike,
    scale: int | None = None,
    *,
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
    network = resolve(MultiPriorFSR, model)
    _warm_up(network)
    if photo.alpha is not None and factor > 1:
        photo = replace(photo, pixels=crop.bleed(photo.pixels, photo.alpha))

    if aligned:
        frames = [crop.Square.around(width / 2, height / 2, max(width, height))]
    else:
        frames = [face.frame() for face in find_faces(photo, min_face, partial(_restored, network))]
    largest = LARGEST_FRAME if _takes_any_size(network) else SIZE
    wanted = [frame for frame in frames if frame.side <= largest]
    pixels = crop.enlarge(photo.pixels, factor) if isinstance(factor, int) else crop.resize(photo.pixels, *size)
    for frame in wanted:
        place = frame.scaled(factor)
        face = _restored(network, crop.cut(photo.pixels, frame))
        patch = crop.resize(face, place.side, place.side, Image.Resampling.LANCZOS)
        crop.paste(pixels, patch, place, 0 if aligned else crop.FADE, _trust(patch, crop.cut(pixels, place)))
    alpha = None if photo.alpha is None else crop.resize(photo.alpha, *size)
    untouched = len(frames) - len(wanted)
    note = f"{untouched} large enough already, and only resized" if untouched else ""
    return io.Edit(replace(photo, pixels=pixels, alpha=alpha), len(frames), untouched, note)


def editor(model: PathLike | None, **options: Any) -> Editor:
    """`restore_photo` for a batch, with the model loaded once."""
    return partial(restore_photo, model=resolve(MultiPriorFSR, model), **options)


def _factor(scale: int | None, width: int, height: int, aligned: bool) -> float:
    if scale is not None:
        if not isinstance(scale, Integral) or scale < 1:
            raise InputError(f"scale must be a whole number, 1 or more, got {scale!r}")
        return int(scale)
    if aligned:
        return max(1, SIZE / max(width, height))
    return next((scale for scale in (4, 2) if width * height * scale**2 < DEFAULT_OUTPUT_PIXELS), 1)


def _trust(restored: np.ndarray, plain: np.ndarray) -> float:
    """The share of a change to keep: less the closer it is to the network's own error, so no soft face gets worse."""
    return 1 - _OWN_ERROR**2 / max(cv2.norm(restored, plain, cv2.NORM_L2SQR) / plain.size, _OWN_ERROR**2)


def _takes_any_size(model: MultiPriorFSR) -> bool:
    return float(model.trained_size.numpy()) == SIZE


def _is_preset(model: MultiPriorFSR) -> bool:
    return not model.step.numpy() and presets.matches("fsr", _WARMED_UP.get(model) or model.preset_weights)


def _warm_up(model: MultiPriorFSR) -> None:
    """Trace both of the preset's networks, so that no later photo has to, whatever the size of its faces."""
    with TRACING:
        if model not in _WARMED_UP and _is_preset(model):
            for side in (TILE, _LARGEST_TILED + 1):
                _restored(model, np.zeros((side, side, 3), np.uint8))
            _WARMED_UP[model] = model.preset_weights


def _restored(model: MultiPriorFSR, region: np.ndarray) -> np.ndarray:
    """A square region restored, at whatever size the network gives it."""
    if len(region) > _LARGEST_TILED and _is_preset(model):
        restored = sharpener.pretrained()(region)
    else:
        restored = cv2.convertScaleAbs(_by_model(model, region.astype(np.float32) / 255), alpha=255)
    return cv2.transform(restored, np.full((3, 3), 1 / 3)) if crop.is_grey(region) else restored


def _by_model(model: MultiPriorFSR, face: np.ndarray) -> np.ndarray:
    if not _takes_any_size(model):
        return _from_fixed_size(model, face[None])
    return _predict(model, face[None])[0] if len(face) <= TILE else _in_tiles(model, face)


def _predict(model: MultiPriorFSR, faces: np.ndarray) -> np.ndarray:
    """In mixed precision where that is faster, which changes no pixel by more than about a grey level."""
    return model.traced(_called, tf.TensorSpec((None, None, None, 3)), policy=fastest_precision())(faces)


def _called(model: MultiPriorFSR, faces: tf.Tensor) -> tf.Tensor:
    return model(faces)


def _in_tiles(model: MultiPriorFSR, face: np.ndarray) -> np.ndarray:
    """Overlapping tiles, each enlarged by the network, so that a large face is never shrunk to fit it."""
    side, zoom = len(face), SIZE // TILE
    starts = np.linspace(0, side - TILE, 1 + math.ceil((side - TILE) / _STRIDE)).round().astype(int)
    corners = list(product(starts, starts))
    restored = _predict(model, np.stack([face[top : top + TILE, left : left + TILE] for top, left in corners]))
    # The tiles lie on a grid, so weights that sum to 1 along each axis do so everywhere.
    ramp, sums = crop.feather(SIZE, SIZE / 4)[SIZE // 2, :, 0], np.zeros(zoom * side, np.float32)
    spans = {start: np.s_[zoom * start : zoom * start + SIZE] for start in starts}
    for span in spans.values():
        sums[span] += ramp
    total = np.zeros((len(sums), len(sums), 3), np.float32)
    for (top, left), patch in zip(corners, restored, strict=True):
        weights = np.outer(ramp / sums[spans[top]], (ramp / sums[spans[left]]).repeat(3))
        total[spans[top], spans[left]] += weights.reshape(patch.shape) * patch
    return total


def _from_fixed_size(model: MultiPriorFSR, faces: np.ndarray) -> np.ndarray:
    """For a model that knows one input size: from a larger face, it adds only detail finer than the face's own."""
    size = int(model.trained_size.numpy())
    restored = _predict(model, resize(faces, size).numpy())
    if faces.shape[1] > size:
        restored = restored + resize(faces - resize(restored, faces.shape[1]), SIZE).numpy()
    return restored[0].clip(0, 1)
