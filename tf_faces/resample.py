"""Converting, resizing and blurring pixels inside a TensorFlow graph."""

import tensorflow as tf

from tf_faces.errors import InputError


def as_float(pixels: tf.Tensor) -> tf.Tensor:
    pixels = tf.convert_to_tensor(pixels)
    if pixels.dtype.is_floating:
        tf.debugging.Assert(tf.reduce_max(pixels) < 4, ["Float pixels must be of range 0 to 1: divide by 255"])
    elif pixels.dtype != tf.uint8:
        raise InputError(f"pixels must be uint8, or floats of range 0–1, got {pixels.dtype.name}")
    return tf.image.convert_image_dtype(pixels, tf.float32)


def resize(images: tf.Tensor, side: int | tf.Tensor, method: str = "bicubic") -> tf.Tensor:
    """Resize to a square as PIL and MATLAB do. TensorFlow's default is not antialiased."""
    if isinstance(side, int) and tuple(images.shape[-3:-1]) == (side, side):
        return tf.cast(images, tf.float32)
    if not isinstance(side, int) or len(images.shape) != 4 or None in tuple(images.shape[1:]):
        return tf.image.resize(images, (side, side), method, antialias=True)
    # That operation has no GPU kernel. So for a batch it only works out the weights, which fold into constants.
    images = tf.cast(images, tf.float32)
    for _ in range(2):
        _, height, width, channels = images.shape
        weights = tf.image.resize(tf.eye(height)[..., None], (side, height), method, antialias=True)[..., 0]
        resized = weights @ tf.reshape(images, (-1, height, width * channels))
        images = tf.transpose(tf.reshape(resized, (-1, side, width, channels)), (0, 2, 1, 3))
    return images


def gaussian_blur(image: tf.Tensor, sigma: float | tf.Tensor, taps: int) -> tf.Tensor:
    """Blur one square image with a `taps` × `taps` kernel, mirrored at the edges as in tensorflow-addons."""
    side = image.shape[0]
    offsets = tf.range(taps) - taps // 2
    kernel = tf.nn.softmax(-0.5 * (tf.cast(offsets, tf.float32) / sigma) ** 2)
    sources = side - 1 - tf.abs(side - 1 - tf.abs(tf.range(side)[:, None] + offsets))
    cells = side * tf.range(side)[:, None] + sources
    # As two matrix products, which a CPU does several times faster than a depthwise convolution.
    matrix = tf.reshape(tf.math.unsorted_segment_sum(tf.tile(kernel[None], (side, 1)), cells, side**2), (side, side))
    for _ in range(2):
        image = tf.transpose(tf.reshape(matrix @ tf.reshape(image, (side, -1)), image.shape), (1, 0, 2))
    return image
