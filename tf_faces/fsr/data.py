"""The tf.data pipeline: pairs of a degraded face and its targets."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_faces.datasets import augment
from tf_faces.datasets.cache import FRAME, WIDE, Crop, fingerprint, load_faces
from tf_faces.datasets.celeba import ATTRIBUTES
from tf_faces.datasets.stream import Stream, branch, call_python, read_crop
from tf_faces.errors import InputError
from tf_faces.fsr import degradations, spoiling
from tf_faces.models.resample import as_float
from tf_faces.models.wiring import Tensors
from tf_faces.portraits import data as portraits
from tf_faces.priors import parser
from tf_faces.storage.files import PathLike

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
    size: int = FRAME,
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
        size: 128, or 256 for the `large` recipe: whole heads, spoilt as real photos are. Small faces are left out.
    """
    _checked(degradation)
    if portraits.is_large(size):
        check_photo(degradation)
        return from_portraits(load_faces(path, split, partition, limit), split == "train", batch_size, seed)
    return from_crops(load_faces(path, split, partition, limit), split == "train", batch_size, degradation, seed)


def from_crops(
    faces: Sequence[Crop], training: bool, batch_size: int, degradation: str | Sequence[str], seed: int = 0
) -> tf.data.Dataset:
    """`dataset` for faces chosen by hand, from several sources for instance."""
    names = _checked(degradation)
    table = {"file": tf.constant([face.file for face in faces]), "parsing_file": tf.constant(parser.label(faces))}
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


def from_portraits(faces: Sequence[Crop], training: bool, batch_size: int, seed: int = 0) -> tf.data.Dataset:
    """`from_crops` for the `large` recipe."""
    faces = portraits.large_enough(faces)
    table = portraits.table(faces)

    def spoilt(face: np.ndarray, key: np.ndarray) -> np.ndarray:
        return spoiling.spoilt(face, np.random.default_rng(key.astype(np.uint64)))

    def example(row: Tensors, seed: tf.Tensor) -> tuple[tf.Tensor, Tensors]:
        truth = portraits.example(row, seed, training)
        face = tf.cast(tf.round(255 * truth["face"]), tf.uint8)
        (given,) = call_python(spoilt, [face, seed], [tf.TensorSpec.from_tensor(face)])
        return as_float(given), {"face": as_float(face), "parsing": truth["parsing"]}

    weights = portraits.sharp_first(table) if training else None
    return Stream(table, example, batch_size, seed, fingerprint(faces), weights).dataset(training)


def check_photo(degradation: str | Sequence[str]) -> None:
    if _checked(degradation) != ["photo"]:
        raise InputError(f"the paper's degradations are for faces of {FRAME} pixels; the large recipe takes only photo")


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


def _photo_example(row: Tensors, seed: tf.Tensor, training: bool) -> tuple[tf.Tensor, Tensors]:
    if not training:
        truth = _framed(row, seed, training)
        return degradations.photo(truth["face"], seed), truth
    is_loose = tf.random.stateless_uniform([], branch(seed, 7)) < 0.65
    truth = tf.cond(is_loose, lambda: _loosely_framed(row, seed), lambda: _framed(row, seed, training))
    truth["face"] = augment.vary_colour(truth["face"], seed)
    return degradations.photo(truth["face"], seed), truth
