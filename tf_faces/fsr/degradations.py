"""From a sharp 128×128 face of range 0–1 and a seed to the model's input, in the tf.data graph."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import tensorflow as tf

from tf_faces.datasets.stream import branch
from tf_faces.fsr.networks import LARGEST, SIZE, TINY
from tf_faces.models.metrics import quantised
from tf_faces.models.resample import blurring_matrix, filtered, resizing_matrix

Degradation = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


def _published(face: tf.Tensor, seed: tf.Tensor, blur: bool, noise: float) -> tf.Tensor:
    with tf.init_scope():
        shrink = resizing_matrix(SIZE, TINY)
        shrink = shrink @ blurring_matrix(SIZE, sigma=1.6, taps=7) if blur else shrink
    small = filtered(face, shrink)
    if noise:
        small += tf.random.stateless_normal(small.shape, branch(seed, 3), stddev=noise / 255)
    return quantised(small)


PUBLISHED: dict[str, Degradation] = {
    "Bic": partial(_published, blur=False, noise=0),
    "BicN": partial(_published, blur=False, noise=10),
    "BBicN": partial(_published, blur=True, noise=30),
}

# How real thumbnails were shrunk: each way's share, its method, and whether it is antialiased.
_SHRINKERS = [
    (0.77, "bicubic", True),
    (0.1, "area", True),
    (0.08, "lanczos3", True),
    (0.035, "bilinear", True),
    (0.015, "bilinear", False),
]
_SMALLEST = 12
_JPEG_BLOCK = 16


@cache
def _matrices() -> tuple[np.ndarray, np.ndarray]:
    """To shrink to each side in each way, and to enlarge again. Padded, so that all small faces have one shape."""
    sides = LARGEST + 1 - _SMALLEST
    down, up = (
        np.zeros((len(_SHRINKERS), sides, LARGEST, SIZE), np.float32),
        np.zeros((sides, SIZE, LARGEST), np.float32),
    )
    with tf.init_scope():
        for place, side in enumerate(range(_SMALLEST, LARGEST + 1)):
            down[:, place, :side] = [resizing_matrix(SIZE, side, way, smooth) for _, way, smooth in _SHRINKERS]
            up[place, :, :side] = resizing_matrix(side, SIZE)
    return down, up


def photo(face: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """A `thumbnail`, enlarged to 128×128 again so that faces of all sizes share a batch."""
    small, side = thumbnail(face, seed)
    return filtered(small, tf.gather(_matrices()[1], side - _SMALLEST))


def thumbnail(face: tf.Tensor, seed: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """What real photos do to a face: shrink it to 12–32 pixels, and nearly half the time blur, add noise or compress.

    Returns it padded to 32×32, and its side.
    """
    draws = tf.unstack(tf.random.stateless_uniform([11], branch(seed, 4)))
    kind, size, shrinker, spoilt, blurred, blur, noisy, noise, grain, compressed, quality = draws
    side = tf.where(kind < 0.58, TINY, tf.cast(tf.round(_SMALLEST * (LARGEST / _SMALLEST) ** size), tf.int32))
    side = tf.where(kind > 0.95, LARGEST, side)
    spoilt = spoilt < 0.45

    sigma = (0.2 + 0.5 * blur) * SIZE / tf.cast(side, tf.float32)
    shares = tf.cumsum([share for share, *_ in _SHRINKERS[:-1]])
    sharp = tf.gather_nd(_matrices()[0], [tf.reduce_sum(tf.cast(shrinker > shares, tf.int32)), side - _SMALLEST])
    is_blurred = spoilt & (blurred < 0.18)
    small = filtered(face, tf.cond(is_blurred, lambda: sharp @ blurring_matrix(SIZE, sigma, taps=41), lambda: sharp))

    speckle = tf.random.stateless_normal(small.shape, branch(seed, 3))
    speckle = tf.where(grain < 0.25, speckle[..., :1], speckle)
    small = quantised(small + speckle * tf.where(spoilt & (noisy < 0.65), (1 + 31 * noise**2) / 255, 0.0))
    compress = partial(_jpeg, small, side, tf.cast(96 - 70 * quality**1.5, tf.int32), seed)
    small = tf.cond(spoilt & (compressed < 0.5), compress, lambda: small)
    return tf.ensure_shape(small, (LARGEST, LARGEST, 3)), side


def _jpeg(image: tf.Tensor, side: tf.Tensor, quality: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    # A face in a photo does not start on a block's corner.
    top, left = tf.unstack(tf.random.stateless_uniform([2], branch(seed, 5), 0, _JPEG_BLOCK, tf.int32))
    rows, columns = (tf.maximum(tf.range(-start, side), 0) for start in (top, left))
    padded = tf.gather(tf.gather(tf.cast(tf.round(255 * image), tf.uint8), rows), columns, axis=1)
    compressed = tf.image.adjust_jpeg_quality(padded, quality, dct_method="INTEGER_ACCURATE")
    return tf.pad(
        tf.cast(compressed[top:, left:], tf.float32) / 255, [(0, LARGEST - side), (0, LARGEST - side), (0, 0)]
    )
