"""The tf.data pipeline: pairs of a degraded face and its targets."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_faces.datasets import augment
from tf_faces.datasets.cache import FRAME, WIDE, Crop, fingerprint, load_faces
from tf_faces.datasets.celeba import ATTRIBUTES
from tf_faces.datasets.stream import Stream, branch, read_crop
from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.fsr import degradations
from tf_faces.layers import Tensors
from tf_faces.priors import parser
from tf_faces.resample import as_float

DEGRADATIONS = (*degradations.PUBLISHED, "photo")
MAP_SIZE = FRAME // 2


def dataset(
    path: PathLike,
    split: str = "train",
    batch_size: int = 16,
    degradation: str | Sequence[str] = "photo",
    partition: str = "official",
    limit: int | None = None,
    seed: int = 0,
) -> tf.data.Dataset:
    """Batches of `(degraded, {"face", "parsing", "attributes"})` from CelebA or from a folder of photos.

    Faces are found and cached on first use. `attributes` is there only if the data has such labels.

    Args:
        split: "train" is shuffled and augmented, with fresh noise on each pass. "validation", "test" and "all" are
            the same on each pass.
        degradation: "photo" gives faces of mixed size and quality, enlarged to 128×128. The paper's "Bic", "BicN"
            and "BBicN" give 16×16, and a list of those mixes them.
        partition: For CelebA, "official" or the "paper"'s 36,000 and 1,000.
        limit: Use only the first so many faces.
    """
    _checked(degradation)
    return from_crops(load_faces(path, split, partition, limit), split == "train", batch_size, degradation, seed)


def from_crops(
    faces: Sequence[Crop], training: bool, batch_size: int, degradation: str | Sequence[str], seed: int = 0
) -> tf.data.Dataset:
    """`dataset` for faces chosen by hand, from several sources for instance."""
    names = _checked(degradation)
    table = file_table(faces) | {"parsing_file": tf.constant(parser.label(faces))}
    if any(face.example.attributes for face in faces):
        unknown = np.full(len(ATTRIBUTES), -1, np.int8).tobytes()
        flags = b"".join(face.example.attributes or unknown for face in faces)
        table["attributes"] = tf.constant(np.frombuffer(flags, np.int8).reshape(len(faces), -1))

    def example(row: Tensors, seed: tf.Tensor) -> tuple[tf.Tensor, Tensors]:
        if names == ["photo"]:
            return _photo_example(row, seed, training)
        truth = _framed(row, seed, training)
        choice = tf.random.stateless_uniform([], branch(seed, 6), 0, len(names), tf.int32)
        ways = [lambda name=name: degradations.PUBLISHED[name](truth["face"], seed) for name in names]
        return tf.switch_case(choice, ways), truth

    stream = Stream(table, example, batch_size, seed, fingerprint(faces))
    return stream.dataset(training)


def file_table(faces: Sequence[Crop]) -> Tensors:
    large = [face.large_file if face.large else "" for face in faces]
    return {"file": tf.constant([face.file for face in faces]), "large_file": tf.constant(large)}


def _checked(degradation: str | Sequence[str]) -> list[str]:
    names = [degradation] if isinstance(degradation, str) else list(degradation)
    if names != ["photo"] and not (names and degradations.PUBLISHED.keys() >= set(names)):
        raise InputError(f"no degradation {degradation!r}; choose from {', '.join(DEGRADATIONS)}")
    return names


def _truth(row: Tensors, face: tf.Tensor, parsing: tf.Tensor) -> Tensors:
    truth = {"face": as_float(face), "parsing": parsing[..., 0]}
    return truth | ({"attributes": tf.cast(row["attributes"], tf.float32)} if "attributes" in row else {})


def _framed(row: Tensors, seed: tf.Tensor, training: bool) -> Tensors:
    """The face's own frame; in training, mirrored or moved by a few pixels."""
    span = FRAME / WIDE
    view = augment.random_view(seed, span, shift=0.012) if training else augment.View(0.0, 0.0, span, span, 0.0)
    return _truth(
        row, view.slice(read_crop(row["file"]), FRAME), view.slice(parser.read_map(row["parsing_file"]), MAP_SIZE)
    )


def _loosely_framed(row: Tensors, seed: tf.Tensor) -> Tensors:
    view = augment.random_view(seed, FRAME / WIDE, shift=0.035, zoom=0.17, tilt=10)
    face = view.sample(read_crop(row["file"]), FRAME)
    return _truth(row, face, view.sample(parser.read_map(row["parsing_file"]), MAP_SIZE, "NEAREST"))


def close_up(row: Tensors, seed: tf.Tensor) -> tuple[tf.Tensor, augment.View]:
    """Part of a face, like the tiles in which `restore` takes a large one, and where in the crop it lies.

    Those magnified past their own resolution are soft, and teach the model to leave a soft photo soft.
    """
    magnification = 4 ** tf.random.stateless_uniform([], branch(seed, 8))
    large = row["large_file"] != ""
    sharp = large & (magnification < 2)
    span = FRAME / WIDE / tf.where(large, tf.maximum(2.0, magnification), magnification**0.7)
    view = augment.random_view(seed, span, shift=0.11)
    ways = [
        lambda: view.sample(read_crop(row["file"]), FRAME),
        lambda: view.sample(read_crop(row["large_file"], 2 * WIDE), FRAME),
        lambda: view.slice(read_crop(row["large_file"], 2 * WIDE), FRAME),
    ]
    return tf.switch_case(tf.cast(large, tf.int32) + tf.cast(sharp, tf.int32), ways), view


def _close_up(row: Tensors, seed: tf.Tensor) -> Tensors:
    face, view = close_up(row, seed)
    truth = _truth(row, face, view.sample(parser.read_map(row["parsing_file"]), MAP_SIZE, "NEAREST"))
    return truth | ({"attributes": -tf.ones_like(truth["attributes"])} if "attributes" in truth else {})


def _photo_example(row: Tensors, seed: tf.Tensor, training: bool) -> tuple[tf.Tensor, Tensors]:
    if not training:
        truth = _framed(row, seed, training)
        return degradations.photo(truth["face"], seed), truth
    zoomed, loose = tf.unstack(tf.random.stateless_uniform([2], branch(seed, 7)))
    is_close = zoomed < tf.where(row["large_file"] != "", 0.55, 0.18)
    framings = [lambda: _framed(row, seed, training), lambda: _loosely_framed(row, seed), lambda: _close_up(row, seed)]
    truth = tf.switch_case(tf.where(is_close, 2, tf.cast(loose < 0.65, tf.int32)), framings)
    truth["face"] = augment.vary_colour(truth["face"], seed)
    return degradations.photo(truth["face"], seed, is_close), truth
