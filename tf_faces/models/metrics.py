"""PSNR, SSIM and sharpness, for batches of images of range 0–1."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf


def luma(images: tf.Tensor) -> tf.Tensor:
    """The Y of YCbCr (ITU-R BT.601, 16–235), as MATLAB and published super-resolution scores have it."""
    return (16 + tf.reduce_sum(images * [65.481, 128.553, 24.966], axis=-1, keepdims=True)) / 255


def quantised(images: tf.Tensor) -> tf.Tensor:
    """Clipped and rounded, as an 8-bit file would hold them."""
    return tf.round(255 * tf.clip_by_value(images, 0, 1)) / 255


def psnr(truth: tf.Tensor, result: tf.Tensor) -> tf.Tensor:
    """In decibels, capped at 100 so that one perfect image does not make a mean infinite."""
    error = tf.reduce_mean(tf.square(truth - result), axis=(1, 2, 3))
    return -10 / math.log(10) * tf.math.log(tf.maximum(error, 1e-10))


def ssim(truth: tf.Tensor, result: tf.Tensor) -> tf.Tensor:
    """With Wang et al.'s 11×11 Gaussian window of σ = 1.5."""
    return tf.image.ssim(truth, result, max_val=1)


def rgb_scores(truth: tf.Tensor, result: tf.Tensor) -> dict[str, tf.Tensor]:
    """`psnr` and `ssim` of the result as a file would hold it."""
    result = quantised(result)
    return {"psnr": psnr(truth, result), "ssim": ssim(truth, result)}


def luma_scores(truth: tf.Tensor, result: tf.Tensor) -> dict[str, tf.Tensor]:
    """The same on the Y channel."""
    pair = luma(truth), luma(quantised(result))
    return {"psnr": psnr(*pair), "ssim": ssim(*pair)}


def differences(pictures: tf.Tensor) -> list[tf.Tensor]:
    """From each pixel to the next down, and to the next across. Indexing has a much slower gradient than `slice`."""
    _, height, width, _ = pictures.shape
    ways = ((0, 1, 0, 0), (-1, height - 1, -1, -1)), ((0, 0, 1, 0), (-1, -1, width - 1, -1))
    return [tf.slice(pictures, start, size) - tf.slice(pictures, (0, 0, 0, 0), size) for start, size in ways]


def gradient_energy(pictures: tf.Tensor) -> tf.Tensor:
    """A map of each pixel's squared difference from the next across, plus that from the next down."""
    size = (-1, pictures.shape[1] - 1, pictures.shape[2] - 1, -1)
    corner, below, beside = (tf.slice(pictures, (0, *start, 0), size) for start in ((0, 0), (1, 0), (0, 1)))
    energy = tf.square(below - corner) + tf.square(beside - corner)
    return tf.pad(energy, [(0, 0), (0, 1), (0, 1), (0, 0)])


def sharpness(pairs: Sequence[tuple[tf.Tensor, tf.Tensor]], masks: Sequence[tf.Tensor] = ()) -> float:
    """The results' gradient energy as a share of the truth's, over batches of `(truth, result)`, within any masks."""
    energies = [
        [tf.reduce_sum(mask * gradient_energy(each)) for each in pair]
        for pair, mask in zip(pairs, masks or [1.0] * len(pairs), strict=True)
    ]
    truth, result = np.sum(energies, axis=0)
    return float(result / max(truth, 1e-9))


def means(batches: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    """Each score's mean over every image of every batch."""
    batches = list(batches)
    return {name: float(np.concatenate([batch[name] for batch in batches]).mean()) for name in batches[0]}
