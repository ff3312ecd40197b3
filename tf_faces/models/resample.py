"""Converting, resizing and blurring pixels inside a TensorFlow graph."""

import tensorflow as tf

from tf_faces.errors import InputError


def as_float(pixels: tf.Tensor) -> tf.Tensor:
    pixels = tf.convert_to_tensor(pixels)
    if pixels.dtype.is_floating:
        is_in_range = (tf.reduce_max(pixels) < 4) & (tf.reduce_min(pixels) > -0.5)  # Resizing overshoots a little.
        tf.debugging.Assert(is_in_range, ["Float pixels must be of range 0 to 1, and not 0 to 255 or -1 to 1"])
    elif pixels.dtype != tf.uint8:
        raise InputError(f"pixels must be uint8, or floats of range 0–1, got {pixels.dtype.name}")
    return tf.image.convert_image_dtype(pixels, tf.float32)


def check_side(pictures: tf.Tensor, side: int, name: str) -> None:
    if tuple(pictures.shape[1:]) != (side, side, 3):
        raise InputError(
            f"{name} must be {side}×{side} RGB for this model, got a batch of shape {pictures.shape}; "
            f"pass size={side} to the task's dataset"
        )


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
        resized = resizing_matrix(height, side, method) @ tf.reshape(images, (-1, height, width * channels))
        images = tf.transpose(tf.reshape(resized, (-1, side, width, channels)), (0, 2, 1, 3))
    return images


def resizing_matrix(before: int, after: int, method: str = "bicubic", antialias: bool = True) -> tf.Tensor:
    """Of shape (after, before)."""
    return tf.image.resize(tf.eye(before)[..., None], (after, before), method, antialias=antialias)[..., 0]


def filtered(image: tf.Tensor, matrix: tf.Tensor) -> tf.Tensor:
    """One square image, with a matrix applied down its columns and along its rows: faster than TensorFlow's filters."""
    after, before = matrix.shape
    # Products transpose for nothing. The identity's is done where the image is smaller.
    first, last = (matrix, tf.eye(after)) if after < before else (tf.eye(before), matrix)
    columns = tf.matmul(tf.reshape(image, (before, -1)), first, transpose_a=True, transpose_b=True)
    across = tf.reshape(matrix @ tf.reshape(columns, (before, -1)), (-1, min(after, before)))
    return tf.reshape(tf.matmul(last, across, transpose_b=True), (after, after, image.shape[-1]))


def blurring_matrix(side: int, sigma: float | tf.Tensor, taps: int) -> tf.Tensor:
    """A Gaussian kernel, mirrored at the edges as in tensorflow-addons."""
    offsets = tf.range(taps) - taps // 2
    kernel = tf.nn.softmax(-0.5 * (tf.cast(offsets, tf.float32) / sigma) ** 2)
    sources = side - 1 - tf.abs(side - 1 - tf.abs(tf.range(side)[:, None] + offsets))
    cells = side * tf.range(side)[:, None] + sources
    return tf.reshape(tf.math.unsorted_segment_sum(tf.tile(kernel[None], (side, 1)), cells, side**2), (side, side))
