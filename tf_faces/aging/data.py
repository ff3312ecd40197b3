"""The tf.data pipeline: faces with their ages, each paired with another person's."""

import sys
from collections import Counter
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_faces.aging import groups
from tf_faces.datasets import augment
from tf_faces.datasets.ages import list_aged
from tf_faces.datasets.cache import FRAME, Crop, fingerprint, found_faces
from tf_faces.datasets.stream import Stream, branch, read_crop
from tf_faces.models.resample import as_float
from tf_faces.models.wiring import Tensors
from tf_faces.portraits import data as portraits
from tf_faces.priors import age, parser
from tf_faces.storage.files import PathLike

MAP_SIZE = FRAME // 4
_SMALLEST_KIND = 5
_LEAST_SHARE = 0.04  # So that a group of a handful of faces is not seen without end.


def dataset(
    path: PathLike,
    split: str = "train",
    batch_size: int = 32,
    older_partners: bool = False,
    limit: int | None = None,
    seed: int = 0,
    size: int = FRAME,
) -> tf.data.Dataset:
    """Batches of `({"face", "age"}, {"other_age", "parsing"})` from a public dataset or a folder of photos.

    Faces are found and cached on first use. Where the data gives no ages, the shipped estimator labels them.
    `other_age` is that of a partner, drawn from the faces of the same sex and race if the data gives those.

    Args:
        split: "train" is augmented, and draws rare age groups more often. "validation", "test" and "all" are the
            same on each pass.
        older_partners: Pair as IPGAN's paper does: no partner is younger, and its face comes too, as `other_face`.
        limit: Use only so many faces.
        size: 128, or 256 for the `large` recipe, which leaves small faces out.
    """
    return from_crops(load_aged(path, split, limit), split == "train", batch_size, older_partners, seed, size)


def load_aged(path: PathLike, split: str, limit: int | None = None) -> list[Crop]:
    """A split's faces, each with an age. Names often start with the age, so a `limit` takes an even spread."""
    examples = list_aged(path, split)
    examples = [examples[place] for place in np.random.default_rng(0).permutation(len(examples))]
    faces = found_faces(examples, path, split, limit)
    if faces[0].example.age is None:
        print(f"{path}: no CSV of ages and none in the names, so the ages are model-labelled", file=sys.stderr)
    return age.label(faces)


def rarity(faces: Sequence[Crop]) -> np.ndarray:
    """Sampling weights that even out the age groups within each kind of face, and keep each kind's share."""
    kinds = _kinds(faces)
    cells = kinds * (len(groups.TEN_GROUPS) + 1) + groups.index(_ages(faces).mean(axis=1), groups.TEN_GROUPS).numpy()
    sizes = np.bincount(kinds)[kinds]
    weights = 1 / (np.bincount(cells)[cells] / sizes + _LEAST_SHARE)
    return weights * sizes / np.bincount(kinds, weights)[kinds]


def from_crops(
    faces: Sequence[Crop],
    training: bool,
    batch_size: int,
    older_partners: bool = False,
    seed: int = 0,
    size: int = FRAME,
) -> tf.data.Dataset:
    """`dataset` for faces chosen by hand, from several sources for instance."""
    is_large = portraits.is_large(size)
    faces = portraits.large_enough(faces) if is_large else list(faces)
    weights, bands = rarity(faces), tf.constant(_ages(faces))
    order, ends, spans = _partners(faces, weights, older_partners)
    files = portraits.table(faces) if is_large else _files(faces)
    table, head = files | {"band": bands, "span": spans}, portraits.example if is_large else _head

    def example(row: Tensors, seed: tf.Tensor) -> tuple[Tensors, Tensors]:
        draws = tf.random.stateless_uniform([4], branch(seed, 3), dtype=tf.float64)
        own, other = draws[0], draws[1]
        # Of two, the further in age, since a partner of the same age teaches little.
        candidates = tf.gather(order, tf.searchsorted(ends, _within(row["span"], draws[2:])))
        partner = candidates[tf.argmax(tf.abs(tf.gather(bands, candidates)[:, 0] - row["band"][0]))]
        seen = head(row, seed, training)
        truth = {"other_age": _within(bands[partner], other if training else 0.5), "parsing": seen["parsing"]}
        if older_partners:
            other_row = {name: column[partner] for name, column in files.items()}
            truth["other_face"] = head(other_row, branch(seed, 16), training)["face"]
        return {"face": seen["face"], "age": _within(row["band"], own if training else 0.5)}, truth

    stream = Stream(table, example, batch_size, seed, fingerprint(faces), weights)
    return stream.dataset(training)


def _files(faces: Sequence[Crop]) -> Tensors:
    return {"file": tf.constant([face.file for face in faces]), "parsing_file": tf.constant(parser.label(faces))}


def _head(row: Tensors, seed: tf.Tensor, training: bool) -> Tensors:
    view = augment.head_view(seed, shift=0.012, zoom=0.07, tilt=3) if training else augment.head_view()
    face = as_float(view.sample(read_crop(row["file"]), FRAME))
    parsing = view.sample(parser.read_map(row["parsing_file"]), MAP_SIZE, "NEAREST")[..., 0]
    return {"face": augment.vary_colour(face, seed) if training else face, "parsing": parsing}


def _partners(faces: Sequence[Crop], weights: np.ndarray, older: bool) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The faces in order of kind and age, where each ends on a line of their weights, and each one's span of it.

    A partner of the same kind leaves a discriminator nothing to gain from a change of sex, race or dataset.
    """
    kinds = _kinds(faces)
    keys = 1000 * kinds + _ages(faces).mean(axis=1, dtype=np.float64)
    order = np.argsort(keys, stable=True)
    edges = np.concatenate([[0], np.cumsum(weights[order])])
    spans = edges[np.searchsorted(keys[order], np.column_stack([keys if older else 1000 * kinds, 1000 * (kinds + 1)]))]
    return tf.constant(order), tf.constant(edges[1:]), tf.constant(spans)


def _within(span: tf.Tensor, share: tf.Tensor | float) -> tf.Tensor:
    return span[0] + tf.cast(share, span.dtype) * (span[1] - span[0])


def _kinds(faces: Sequence[Crop]) -> np.ndarray:
    """A number for each kind. Those too rare to hold a partner are pooled."""
    sizes = Counter(face.example.kind for face in faces)
    kinds = [face.example.kind if sizes[face.example.kind] >= _SMALLEST_KIND else "" for face in faces]
    return np.unique(kinds, return_inverse=True)[1]


def _ages(faces: Sequence[Crop]) -> np.ndarray:
    return np.array([face.example.age for face in faces], np.float32)
