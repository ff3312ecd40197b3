"""PSNR and SSIM for each image of a batch of range 0–1."""

import math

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


def luma_scores(truth: tf.Tensor, result: tf.Tensor) -> dict[str, tf.Tensor]:
    """`psnr` and `ssim` on the Y channel, of the result as a file would hold it."""
    pair = luma(truth), luma(quantised(result))
    return {"psnr": psnr(*pair), "ssim": ssim(*pair)}
