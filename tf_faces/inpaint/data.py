"""The tf.data pipeline: faces, each with a hole to fill."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_faces.datasets import augment
from tf_faces.datasets.cache import FRAME, Crop, fingerprint, load_faces
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.datasets.stream import Stream, branch, read_crop
from tf_faces.inpaint import masks as kinds
from tf_faces.models.resample import as_float
from tf_faces.models.wiring import Tensors
from tf_faces.photos.regions import EYES, EYES_TO_MOUTH
from tf_faces.portraits import data as portraits
from tf_faces.portraits.frame import SIZED_PARTS
from tf_faces.storage.files import PathLike

_LOOSE, _TOLD = 0.25, 0.3
# The square root of each of `SIZED_PARTS`'s areas in a 64×64 map, over CelebAMask-HQ.
_USUAL_SIDES, _SPREADS = (9.2, 4.3, 5.8, 2.6, 6.7), (0.7, 0.8, 1.1, 2.4, 0.9)


def dataset(
    path: PathLike,
    split: str = "train",
    batch_size: int = 16,
    masks: str | Sequence[str] = "mixed",
    limit: int | None = None,
    seed: int = 0,
    size: int = FRAME,
) -> tf.data.Dataset:
    """Batches of `{"face", "mask"}` from CelebA, CelebA-HQ or a folder of photos. The model hides what is masked.

    Faces are found and cached on first use.

    Args:
        split: "train" is shuffled and augmented, with fresh masks on each pass. "validation", "test" and "all" are
            the same on each pass.
        masks: "M1" to "M4", "half", "centre", "box", "strokes", "rims" or a region's name; a list of those; or
            "mixed", which has them all and also varies the framing, as a model for real photos needs.
        limit: Use only the first so many faces.
        size: 128, or 256 for the `large` recipe: whole heads, with their features' `sizes`. Small faces are left out.
    """
    kinds.checked(masks)
    batches = from_portraits if portraits.is_large(size) else from_crops
    return batches(load_faces(path, split, limit=limit), split == "train", batch_size, masks, seed)


def from_crops(
    faces: Sequence[Crop], training: bool, batch_size: int, masks: str | Sequence[str] = "mixed", seed: int = 0
) -> tf.data.Dataset:
    """`dataset` for faces chosen by hand, from several sources for instance."""
    shares, varied = kinds.checked(masks), training and masks in ("mixed", ["mixed"])
    table = {
        "file": tf.constant([face.file for face in faces]),
        "landmarks": tf.constant(np.stack([face.landmarks for face in faces])),
    }

    def example(row: Tensors, seed: tf.Tensor) -> Tensors:
        pixels = read_crop(row["file"])

        def exact() -> tuple[tf.Tensor, tf.Tensor]:
            view = aligned_view(row["landmarks"], seed if training else None, shift=0).inside()
            if training:  # As sharp as Lanczos, and quicker.
                return as_float(view.sample(pixels, FRAME, "BICUBIC")), view.locate(row["landmarks"])
            return tf.clip_by_value(view.resize(pixels, FRAME) / 255, 0, 1), view.locate(row["landmarks"])

        def loose() -> tuple[tf.Tensor, tf.Tensor]:
            view = aligned_view(row["landmarks"], seed, shift=0.008, zoom=0.06, tilt=4)
            face = as_float(view.sample(pixels, FRAME))
            return augment.vary_colour(face, seed), view.locate(row["landmarks"])

        is_loose = tf.random.stateless_uniform([], branch(seed, 7)) < _LOOSE
        face, landmarks = tf.cond(is_loose, loose, exact) if varied else exact()
        return {"face": face, "mask": tf.cast(kinds.draw(shares, landmarks, seed, varied), tf.float32)[..., None]}

    stream = Stream(table, example, batch_size, seed, fingerprint(faces))
    return stream.dataset(training)


def from_portraits(
    faces: Sequence[Crop], training: bool, batch_size: int, masks: str | Sequence[str] = "mixed", seed: int = 0
) -> tf.data.Dataset:
    """`from_crops` for the `large` recipe. Soft faces count as much as sharp ones, since a fill must match either."""
    shares, faces = kinds.checked(masks, kinds.PORTRAIT_MIXTURE), portraits.large_enough(faces)

    def example(row: Tensors, seed: tf.Tensor) -> Tensors:
        made = portraits.example(row, seed, training)
        mask = kinds.draw(shares, made["landmarks"], seed, training, made["face"].shape[0])
        is_told = training & (tf.random.stateless_uniform([], branch(seed, 7)) < _TOLD)
        sizes = tf.where(is_told, _sizes(made["parsing"]), 0.0)
        return {"face": made["face"], "mask": tf.cast(mask, tf.float32)[..., None], "sizes": sizes}

    return Stream(portraits.table(faces), example, batch_size, seed, fingerprint(faces)).dataset(training)


def _sizes(parsing: tf.Tensor) -> tf.Tensor:
    """How much larger than usual each of `SIZED_PARTS` is. A model that is told these can draw other faces at will."""
    is_part = tf.cast(parsing, tf.int32)[..., None] == [CLASSES.index(name) for name in SIZED_PARTS]
    sides = tf.sqrt(tf.reduce_sum(tf.cast(is_part, tf.float32), (0, 1)))
    return tf.clip_by_value((sides - _USUAL_SIDES) / _SPREADS, -2.5, 2.5) / 2


def aligned_view(landmarks: tf.Tensor, seed: tf.Tensor | None = None, **spreads: float) -> augment.View:
    """A view with the eyes and mouth in their usual places. Given a seed, it varies as `random_view` does."""
    eyes, mouth = tf.reduce_mean(landmarks[:2], axis=0) - 0.5, tf.reduce_mean(landmarks[3:], axis=0) - 0.5
    span = tf.clip_by_value(tf.norm(mouth - eyes) / EYES_TO_MOUTH, 0.5, 0.85)
    view = augment.View(0.0, 0.0, span, span, 0.0) if seed is None else augment.random_view(seed, span, **spreads)
    return view._replace(x=view.x + eyes[0], y=view.y + eyes[1] + (0.5 - EYES[1]) * view.height)
