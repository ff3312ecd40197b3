"""Random views of a wide crop, made in the tf.data graph."""

import math
from typing import NamedTuple

import cv2
import numpy as np
import tensorflow as tf

from tf_faces.datasets.cache import FRAME, WIDE
from tf_faces.datasets.stream import branch, call_python
from tf_faces.photos.detect import HEAD_PER_FRAME, HEAD_RISE

_INTERPOLATIONS = {"BILINEAR": cv2.INTER_LINEAR, "BICUBIC": cv2.INTER_CUBIC}
_BORDERS = {"NEAREST": cv2.BORDER_REPLICATE, "REFLECT": cv2.BORDER_REFLECT}


class View(NamedTuple):
    """Where a square view lies in a crop. Lengths are shares of the crop's side, from its centre."""

    x: tf.Tensor
    y: tf.Tensor
    width: tf.Tensor  # Negative for a mirrored view.
    height: tf.Tensor
    tilt: tf.Tensor

    def sample(
        self, image: tf.Tensor, size: int, interpolation: str = "BILINEAR", fill_mode: str = "NEAREST"
    ) -> tf.Tensor:
        """The view as `size` × `size` pixels. By default, the crop's edge is repeated past it."""
        side = image.shape[0]
        cos, sin = tf.cos(self.tilt) * side / size, tf.sin(self.tilt) * side / size
        xx, xy, yx, yy = self.width * cos, -self.height * sin, self.width * sin, self.height * cos
        centre, middle = (side - 1) / 2, (size - 1) / 2
        x0 = centre + self.x * side - (xx + xy) * middle
        y0 = centre + self.y * side - (yx + yy) * middle
        matrix, spec = tf.stack([xx, xy, x0, yx, yy, y0]), tf.TensorSpec((size, size, image.shape[-1]), image.dtype)
        if interpolation == "NEAREST":
            transform = tf.pad(matrix, [(0, 2)])[None]
            sampled = tf.raw_ops.ImageProjectiveTransformV2(
                images=image[None],
                transforms=transform,
                output_shape=(size, size),
                interpolation="NEAREST",
                fill_mode=fill_mode,
            )
            return tf.ensure_shape(sampled[0], spec.shape)

        def warped(pixels: np.ndarray, numbers: np.ndarray) -> list[np.ndarray]:
            """TensorFlow takes eight times as long to interpolate."""
            flags = cv2.WARP_INVERSE_MAP | _INTERPOLATIONS[interpolation]
            result = cv2.warpAffine(pixels, numbers.reshape(2, 3), (size, size), None, flags, _BORDERS[fill_mode])
            return [result.reshape(size, size, -1)]

        return call_python(warped, [image, matrix], [spec])[0]

    def inside(self) -> "View":
        """Moved, if it is not tilted, so as not to run off the crop."""
        room = (1 - tf.abs(self.width)) / 2, (1 - self.height) / 2
        return self._replace(
            x=tf.clip_by_value(self.x, -room[0], room[0]), y=tf.clip_by_value(self.y, -room[1], room[1])
        )

    def resize(self, image: tf.Tensor, size: int) -> tf.Tensor:
        """A view that is `inside` and not tilted, as floats. By Lanczos, which is sharper than `sample`."""
        spans = tf.stack([self.height, tf.abs(self.width)])
        corner = 0.5 + tf.stack([self.y, self.x]) - spans / 2
        resized = tf.raw_ops.ScaleAndTranslate(
            images=image[None],
            size=(size, size),
            scale=size / spans / image.shape[0],
            translation=-corner * size / spans,
        )
        window = tf.ensure_shape(resized[0], (size, size, image.shape[-1]))
        return self._facing(window)

    def locate(self, points: tf.Tensor) -> tf.Tensor:
        """Where (x, y) points of the crop lie in the view. Both are shares of a side, from the top left."""
        x, y = points[:, 0] - 0.5 - self.x, points[:, 1] - 0.5 - self.y
        cos, sin = tf.cos(self.tilt), tf.sin(self.tilt)
        return tf.stack([(cos * x + sin * y) / self.width, (cos * y - sin * x) / self.height], axis=1) + 0.5

    def slice(self, image: tf.Tensor, size: int) -> tf.Tensor:
        """The view to the nearest pixel, with no zoom or tilt, and so with no loss of sharpness."""
        side = image.shape[0]
        top, left = (tf.cast(tf.round((side - size) / 2 + shift * side), tf.int32) for shift in (self.y, self.x))
        top, left = (tf.clip_by_value(edge, 0, side - size) for edge in (top, left))
        window = tf.slice(image, [top, left, 0], [size, size, image.shape[-1]])
        return self._facing(window)

    def _facing(self, window: tf.Tensor) -> tf.Tensor:
        return tf.cond(tf.less(self.width, 0), lambda: tf.reverse(window, [1]), lambda: window)


def random_view(seed: tf.Tensor, span: float | tf.Tensor, shift: float, zoom: float = 0, tilt: float = 0) -> View:
    """A view `span` wide, mirrored half the time.

    The rest are standard deviations: `shift` as a share of the crop, `zoom` as a logarithm, `tilt` in degrees.
    """
    normal = tf.clip_by_value(tf.random.stateless_normal([6], branch(seed, 1)), -2.5, 2.5)
    x, y, scale, stretch, angle, mirror = tf.unstack(normal)
    width, height = (span * tf.exp(zoom * (scale + sign * stretch / 6)) for sign in (1, -1))
    return View(shift * x, shift * y, tf.where(mirror < 0, -width, width), height, math.pi / 180 * tilt * angle)


def head_view(seed: tf.Tensor | None = None, **spreads: float) -> View:
    """The face and its hair. Given a seed, it varies by the `spreads` of `random_view`."""
    span = HEAD_PER_FRAME * FRAME / WIDE
    view = View(0.0, 0.0, span, span, 0.0) if seed is None else random_view(seed, span, **spreads)
    return view._replace(y=view.y - HEAD_RISE * FRAME / WIDE)


def vary_colour(pixels: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """Leaves most faces alone, and makes some grey, faded, dim or tinted, as old and indoor photos are."""
    choice, saturation, gain, haze, *tint = tf.unstack(tf.random.stateless_uniform([7], branch(seed, 2)))

    def varied() -> tf.Tensor:
        grey = choice < 0.08
        keep = tf.where(grey, 0.0, 0.5 + 0.6 * saturation)
        mix = keep * tf.eye(3) + (1 - keep) * tf.constant([[0.299] * 3, [0.587] * 3, [0.114] * 3])
        gains = (1.1 - 0.55 * gain**2) * tf.where(grey, 1.0, 0.9 + 0.2 * tf.stack(tint))
        mixed = tf.reshape(tf.reshape(pixels, (-1, 3)) @ (mix * gains), pixels.shape)
        return tf.minimum(mixed + 0.12 * haze**3, 1.0)

    return tf.cond(choice < 0.3, varied, lambda: pixels)
