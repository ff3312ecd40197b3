"""The tf.data pipeline: faces, each with a hole to fill."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_faces.datasets import augment
from tf_faces.datasets.cache import FRAME, Crop, fingerprint, load_faces
from tf_faces.datasets.stream import Stream, branch, read_crop
from tf_faces.files import PathLike
from tf_faces.inpaint import masks as kinds
from tf_faces.layers import Tensors
from tf_faces.photos.regions import EYES, EYES_TO_MOUTH
from tf_faces.resample import as_float

_LOOSE = 0.25


def dataset(
    path: PathLike,
    split: str = "train",
    batch_size: int = 16,
    masks: str | Sequence[str] = "mixed",
    limit: int | None = None,
    seed: int = 0,
) -> tf.data.Dataset:
    """Batches of `{"face", "mask"}` from CelebA, CelebA-HQ or a folder of photos. The model hides what is masked.

    Faces are found and cached on first use.

    Args:
        split: "train" is shuffled and augmented, with fresh masks on each pass. "validation", "test" and "all" are
            the same on each pass.
        masks: "M1" to "M4", "half", "centre", "box", "strokes" or a region's name; a list of those; or "mixed",
            which has them all and also varies the framing, as a model for real photos needs.
        limit: Use only the first so many faces.
    """
    kinds.checked(masks)
    return from_crops(load_faces(path, split, limit=limit), split == "train", batch_size, masks, seed)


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


def aligned_view(landmarks: tf.Tensor, seed: tf.Tensor | None = None, **spreads: float) -> augment.View:
    """A view with the eyes and mouth in their usual places. Given a seed, it varies as `random_view` does."""
    eyes, mouth = tf.reduce_mean(landmarks[:2], axis=0) - 0.5, tf.reduce_mean(landmarks[3:], axis=0) - 0.5
    span = tf.clip_by_value(tf.norm(mouth - eyes) / EYES_TO_MOUTH, 0.5, 0.85)
    view = augment.View(0.0, 0.0, span, span, 0.0) if seed is None else augment.random_view(seed, span, **spreads)
    return view._replace(x=view.x + eyes[0], y=view.y + eyes[1] + (0.5 - EYES[1]) * view.height)
