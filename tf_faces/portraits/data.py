"""Training portraits: cut from the photos once, kept beside their crops, and varied in the tf.data graph."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import tensorflow as tf
from PIL import Image
from tqdm import tqdm

from tf_faces.datasets import augment
from tf_faces.datasets.cache import FRAME, Crop
from tf_faces.datasets.stream import branch, read_crop
from tf_faces.errors import InputError, NoFaceError
from tf_faces.models.resample import as_float
from tf_faces.models.wiring import Tensors
from tf_faces.photos import io
from tf_faces.photos.head import Head
from tf_faces.portraits import restorer
from tf_faces.portraits.frame import MAP_SIZE, SIZE
from tf_faces.storage.files import replacing

SMALLEST = 200  # The side of a head in its photo. A network learns to be as soft as its targets.
_SOFT, _SHARP = 0.34, 0.44
_FEATURES = np.s_[100:205, 76:180]


def is_large(size: int) -> bool:
    """Checks the `size` that a task's `dataset` was given."""
    if size not in (FRAME, SIZE):
        raise InputError(f"size must be {FRAME}, or {SIZE} for the large recipe; got {size!r}")
    return size == SIZE


def large_enough(faces: Sequence[Crop]) -> list[Crop]:
    """The faces that can serve as portraits. There is at least one."""
    if kept := [face for face in faces if _head(face).side >= SMALLEST]:
        return kept
    raise NoFaceError(
        f"{faces[0].example.path.parent}: no face is large enough for the large recipe, which needs about "
        f"{SMALLEST // 4} pixels between the eyes; add larger photos, or train the small recipe"
    )


def table(faces: Sequence[Crop]) -> Tensors:
    """Each face's portrait, its model-labelled parsing map, and its landmarks as shares of the portrait's side."""
    files = [(f"{face.stem}.portrait.jpg", f"{face.stem}.portrait.png") for face in faces]
    pending = [(face, *own) for face, own in zip(faces, files, strict=True) if not Path(own[1]).exists()]
    for face, file, parsing_file in tqdm(pending, "Aligning portraits", unit=" faces", disable=not pending, delay=0.5):
        pixels = _head(face).cut(io.read(face.example.path).pixels, SIZE)
        with replacing(Path(file)) as scratch:
            Image.fromarray(pixels).save(scratch, quality=98, subsampling=0)
        with replacing(Path(parsing_file)) as scratch:
            Image.fromarray(restorer.parse(pixels[None])[0].argmax(-1).astype(np.uint8)).save(scratch)
    portraits, maps = zip(*files, strict=True)
    landmarks = np.array([_head(face).locate(_landmarks(face)) for face in faces], np.float32)
    return {"file": tf.constant(portraits), "parsing_file": tf.constant(maps), "landmarks": tf.constant(landmarks)}


def sharp_first(rows: Tensors) -> np.ndarray:
    """Sampling weights under which a soft face is seldom a target."""
    measured = np.array([sharpness(np.asarray(Image.open(file).convert("L"))) for file in rows["file"].numpy()])
    return np.clip((measured - _SOFT) / (_SHARP - _SOFT), 0.02, 1)


def example(row: Tensors, seed: tf.Tensor, training: bool) -> Tensors:
    """A row's `face`, `parsing` and `landmarks`. In training they are mirrored, moved, zoomed and recoloured."""
    face = read_crop(row["file"], SIZE)
    parsing = tf.ensure_shape(tf.io.decode_png(tf.io.read_file(row["parsing_file"]), 1), (MAP_SIZE, MAP_SIZE, 1))
    if not training:
        return {"face": as_float(face), "parsing": parsing[..., 0], "landmarks": row["landmarks"]}
    view = augment.random_view(seed, 1.0, shift=0.018, zoom=0.055, tilt=4)
    # Half are moved by whole pixels only, and so stay as sharp as they were.
    whole = augment.View(tf.round(SIZE * view.x) / SIZE, tf.round(SIZE * view.y) / SIZE, tf.sign(view.width), 1.0, 0.0)
    is_whole = tf.random.stateless_uniform([], branch(seed, 9)) < 0.45
    view = augment.View(*(tf.where(is_whole, a, b) for a, b in zip(whole, view, strict=True)))
    return {
        "face": augment.vary_colour(as_float(view.sample(face, SIZE, "BICUBIC", "REFLECT")), seed),
        "parsing": view.sample(parsing, MAP_SIZE, "NEAREST", "REFLECT")[..., 0],
        "landmarks": view.locate(row["landmarks"]),
    }


def _landmarks(face: Crop) -> np.ndarray:
    return face.landmarks * face.square.side + face.square[:2]


def _head(face: Crop) -> Head:
    return Head.portrait(_landmarks(face), SIZE)


def sharpness(grey: np.ndarray) -> float:
    """The finest detail of the eyes, nose and mouth, against their coarser detail."""
    features = grey[_FEATURES].astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(features, (0, 0), sigma) for sigma in (0.8, 2.5))
    return float(np.sqrt(np.square(features - fine).mean() / (np.square(fine - coarse).mean() + 2)))
