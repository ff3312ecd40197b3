"""From a sharp 128×128 face of range 0–1 and a seed to the model's input, in the tf.data graph."""

from collections.abc import Callable
from functools import partial

import tensorflow as tf

from tf_faces.datasets.stream import branch
from tf_faces.fsr.networks import SIZE, TILE, TINY
from tf_faces.metrics import quantised
from tf_faces.resample import gaussian_blur, resize

Degradation = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


def _published(face: tf.Tensor, seed: tf.Tensor, blur: bool, noise: float) -> tf.Tensor:
    small = resize(gaussian_blur(face, sigma=1.6, taps=7) if blur else face, TINY)
    if noise:
        small += tf.random.stateless_normal(small.shape, branch(seed, 3), stddev=noise / 255)
    return quantised(small)


PUBLISHED: dict[str, Degradation] = {
    "Bic": partial(_published, blur=False, noise=0),
    "BicN": partial(_published, blur=False, noise=10),
    "BBicN": partial(_published, blur=True, noise=30),
}

# How real thumbnails were shrunk, with each way's share.
_SHRINKERS: list[tuple[float, Callable[[tf.Tensor, tf.Tensor], tf.Tensor]]] = [
    (0.77, resize),
    (0.1, partial(resize, method="area")),
    (0.08, partial(resize, method="lanczos3")),
    (0.035, partial(resize, method="bilinear")),
    (0.015, lambda face, side: tf.image.resize(face, (side, side), antialias=False)),
]
_SMALLEST = 12
_JPEG_BLOCK = 16


def photo(face: tf.Tensor, seed: tf.Tensor, close_up: tf.Tensor | bool = False) -> tf.Tensor:
    """What real photos do to a face: shrink it to 12–32 pixels, and nearly half the time blur, add noise or compress.

    The result is enlarged to 128×128 again, so that faces of all sizes share a batch. A `close_up` is one tile
    of a large face. It gets no blur, or the model would learn to sharpen every photo that was soft to begin with.
    """
    draws = tf.unstack(tf.random.stateless_uniform([11], branch(seed, 4)))
    kind, size, shrinker, spoilt, blurred, blur, noisy, noise, grain, compressed, quality = draws
    side = tf.where(kind < 0.58, TINY, tf.cast(tf.round(_SMALLEST * (TILE / _SMALLEST) ** size), tf.int32))
    side = tf.where(close_up | (kind > 0.95), TILE, side)
    spoilt = spoilt < 0.45

    sigma = (0.2 + 0.5 * blur) * SIZE / tf.cast(side, tf.float32)
    soft = tf.cond(
        spoilt & (blurred < 0.18) & tf.logical_not(close_up), lambda: gaussian_blur(face, sigma, taps=41), lambda: face
    )
    shares = tf.cumsum([share for share, _ in _SHRINKERS[:-1]])
    choice = tf.reduce_sum(tf.cast(shrinker > shares, tf.int32))
    small = tf.switch_case(choice, [partial(shrink, soft, side) for _, shrink in _SHRINKERS])

    speckle = tf.random.stateless_normal(tf.shape(small), branch(seed, 3))
    speckle = tf.where(grain < 0.25, speckle[..., :1], speckle)
    small = quantised(small + speckle * tf.where(spoilt & (noisy < 0.65), (1 + 31 * noise**2) / 255, 0.0))
    compress = partial(_jpeg, small, tf.cast(96 - 70 * quality**1.5, tf.int32), seed)
    small = tf.cond(spoilt & (compressed < 0.5), compress, lambda: small)
    return resize(tf.ensure_shape(small, (None, None, 3)), SIZE)


def _jpeg(image: tf.Tensor, quality: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    # A face in a photo does not start on a block's corner.
    top, left = tf.unstack(tf.random.stateless_uniform([2], branch(seed, 5), 0, _JPEG_BLOCK, tf.int32))
    side = tf.shape(image)[0]
    rows, columns = (tf.maximum(tf.range(-start, side), 0) for start in (top, left))
    padded = tf.gather(tf.gather(tf.cast(tf.round(255 * image), tf.uint8), rows), columns, axis=1)
    compressed = tf.image.adjust_jpeg_quality(padded, quality, dct_method="INTEGER_ACCURATE")
    return tf.cast(compressed[top:, left:], tf.float32) / 255
