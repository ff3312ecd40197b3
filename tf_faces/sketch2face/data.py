"""The tf.data pipeline: photos, their sketches, and texts that are true and false of them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tf_faces.datasets.stream import Stream, in_python
from tf_faces.errors import InputError
from tf_faces.sketch2face.examples import Examples
from tf_faces.sketch2face.portraits import Portrait, fingerprint, load_portraits
from tf_faces.sketch2face.sketches import STYLES
from tf_faces.sketch2face.traits import KIND_OF
from tf_faces.storage.files import PathLike


def dataset(
    path: PathLike,
    split: str = "train",
    batch_size: int = 16,
    size: int = 128,
    styles: Sequence[str] = tuple(STYLES),
    studio: bool = True,
    limit: int | None = None,
    seed: int = 0,
) -> tf.data.Dataset:
    """Batches of `{"sketch", "text", "photo", "wrong_text", ...}`, for `TGAN` and for `JointEmbedding`.

    The path is CelebA, CUHK, FS2K, or a folder of photos with an optional CSV of `file` and `caption`. Faces are
    found and measured on first use.

    Args:
        split: "train" is shuffled, with fresh sketches and captions on each pass. "validation", "test" and "all" are
            the same on each pass, and their captions say all that is known.
        size: 128 for the `small` recipe, and 256 for `paper`.
        styles: Of the sketches that are made for photos that have none.
        studio: Put a plain backdrop behind each head and, in training, make rare colours commoner.
        limit: Use only the first so many faces.
    """
    styles = [styles] if isinstance(styles, str) else styles
    if not styles or not STYLES.keys() >= set(styles):
        raise InputError(f"the styles of sketch are {', '.join(STYLES)}; got {styles!r}")
    if size not in (128, 256):
        raise InputError(f"the size must be 128 or 256, got {size!r}")
    portraits, training = load_portraits(path, split, limit), split == "train"
    weights = balanced(portraits) if training and studio else None
    return from_examples(Examples(portraits, training, size, styles, studio), batch_size, seed, weights)


def from_examples(
    examples: Examples, batch_size: int, seed: int = 0, weights: np.ndarray | None = None
) -> tf.data.Dataset:
    """`dataset` for portraits chosen by hand, from several sources for instance."""
    marks, text = tf.TensorSpec((len(KIND_OF),)), tf.TensorSpec((), tf.string)
    specs = {
        "sketch": tf.TensorSpec((examples.size, examples.size, 1)),
        "text": text,
        "photo": tf.TensorSpec((examples.size, examples.size, 3)),
        "wrong_text": text,
        "parsing": tf.TensorSpec((32, 32), tf.uint8),
        "claims": marks,
        "denials": marks,
    }
    table, portraits = {"row": tf.range(len(examples.portraits))}, examples.portraits
    captions = [caption for portrait in portraits for caption in portrait.captions]
    stream = Stream(table, in_python(examples.make, specs), batch_size, seed, fingerprint(portraits), weights, captions)
    return stream.dataset(examples.training)


def balanced(portraits: Sequence[Portrait]) -> np.ndarray:
    """Weights that favour rare pairings, such as blond men, and hold back dim, glaring and colourless photos."""
    weights = np.array([np.clip((each.look.highlight - 50) / 30, 0.1, 1) for each in portraits])
    weights *= [1 if each.look.has_colour and 30 < each.look.hue < 75 else 0.1 for each in portraits]
    weights *= [0.3 if each.look.skin[0] > 83 else 1 for each in portraits]
    for kinds, power in ((("sex", "hair"), 0.4), (("skin",), 0.3)):
        cells = [tuple(portrait.traits.get(kind) for kind in kinds) for portrait in portraits]
        counts = Counter(cells)
        rarity = max(counts.values()) / np.array([counts[cell] for cell in cells])
        weights *= np.minimum(np.where([cell[-1] is None for cell in cells], 1, rarity), 20) ** power
    return weights
