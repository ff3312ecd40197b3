"""Measures beyond PSNR: how alike results look to a pretrained network, and whether they show the same person."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import tensorflow as tf

from tf_faces.models.resample import resize
from tf_faces.priors import dino, identity
from tf_faces.runtime.tracing import traced

_BATCH = 8


def scores(truth: np.ndarray, results: np.ndarray, peers: np.ndarray | None = None) -> dict[str, float]:
    """For two float batches, in pairs. It needs dlib, and downloads DINOv2-small once.

    `perceptual` is the mean squared distance between unit features of the same patch, and `frechet` that between the
    results and the real pictures, or their `peers`, as sets. `identity` is dlib's distance, and `same_person` the share
    under its threshold.
    """
    distances = np.linalg.norm(identity.embed(truth) - identity.embed(results), axis=1)
    patches, real, made = _compared()(truth, results)
    if peers is not None and peers is not truth:
        real = _compared()(peers, peers)[1] if len(peers) else peers
    return {
        "perceptual": float(patches.mean()),
        **({"frechet": frechet_distance(real, made)} if min(len(real), len(made)) > 1 else {}),
        "identity": float(distances.mean()),
        "same_person": float(np.mean(distances < identity.SAME_PERSON)),
    }


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Between Gaussians fitted to two sets of rows. It falls as the sets grow, so compare only sets of one size."""
    means = [each.mean(axis=0, dtype=np.float64) for each in (first, second)]
    a, b = ((each - mean) / np.sqrt(len(each) - 1) for each, mean in zip((first, second), means, strict=True))
    # The trace of the root of the covariances' product, which this way needs neither to be of full rank.
    shared = np.linalg.svdvals(np.linalg.qr(a).R @ np.linalg.qr(b).R.T).sum()
    return float(np.square(means[0] - means[1]).sum() + np.square(a).sum() + np.square(b).sum() - 2 * shared)


@cache
def _compared() -> Callable[..., list[np.ndarray]]:
    network = dino.features(dino.SIDE)

    def compare(*pair: tf.Tensor) -> list[tf.Tensor]:
        maps = [network(resize(each, dino.SIDE)) for each in pair]
        first, second = (tf.math.l2_normalize(each, -1) for each in maps)
        patches = tf.reduce_mean(tf.reduce_sum(tf.square(first - second), -1), (1, 2, 3))
        return [patches, *(tf.reduce_mean(each[:, -1], (1, 2)) for each in maps)]

    return traced(compare, *[tf.TensorSpec((None, None, None, 3))] * 2, batch_size=_BATCH)


def of_batches(pairs: Sequence[tuple[tf.Tensor, tf.Tensor]]) -> dict[str, float]:
    """`scores`, over batches of `(truth, result)`."""
    return scores(*map(np.concatenate, zip(*pairs, strict=True)))
