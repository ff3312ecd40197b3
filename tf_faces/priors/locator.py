"""The locator: a small network that reads where a hidden face lies from the hair, ears and jaw round the hole."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import cv2
import keras
import numpy as np
import tensorflow as tf
from keras import layers

from tf_faces import presets
from tf_faces.inference import traced
from tf_faces.layers import FoldPixels, conv, descend, relu, residual_blocks
from tf_faces.photos.frames import distance, frame_of, views
from tf_faces.photos.head import Head
from tf_faces.photos.regions import LANDMARKS

SIZE = 64
ZOOM_OUT = 1.25  # Its view, as a multiple of the frame.
_ROUNDS = 3


class Sighting(NamedTuple):
    landmarks: np.ndarray
    logit: float

    @property
    def frame(self) -> Head:
        return frame_of(self.landmarks)


def network() -> keras.Model:
    """From RGB of range 0–1, grey in the hole, with the mask as a fourth channel, to 11 numbers: see `decoded`."""
    view = keras.Input((SIZE, SIZE, 4))
    x = residual_blocks(conv(FoldPixels(4)(view), 48, 1), 1, balanced=True)
    x = descend(x, (64, 80), blocks=2, balanced=True)[-1]
    x = layers.Dense(96, **relu(balanced=True))(layers.Flatten()(x))
    return keras.Model(view, layers.Dense(11, kernel_initializer="zeros", name="locator_head")(x), name="locator")


def holed(pixels: tf.Tensor, hole: tf.Tensor) -> tf.Tensor:
    return tf.concat([tf.where(hole[..., None], 0.5, pixels), tf.cast(hole[..., None], tf.float32)], axis=-1)


def decoded(outputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The five landmarks, as shares of the view's side, and the logit that there is a face at all."""
    outputs = tf.cast(outputs, tf.float32)
    return (tf.constant(LANDMARKS) - 0.5) / ZOOM_OUT + 0.5 + tf.reshape(outputs[:, 1:], (-1, 5, 2)) / 20, outputs[:, 0]


@cache
def pretrained() -> Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """From uint8 views and their holes to what is `decoded`, averaged with the mirror image's."""
    locator = presets.network("locator")

    def locate(pixels: tf.Tensor, hole: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        views = holed(tf.cast(pixels, tf.float32) / 255, hole)
        landmarks, logits = (tf.split(each, 2) for each in decoded(locator(tf.concat([views, views[:, :, ::-1]], 0))))
        return (landmarks[0] + swapped(landmarks[1]) * [-1, 1] + [1, 0]) / 2, (logits[0] + logits[1]) / 2

    return traced(locate, tf.TensorSpec((None, SIZE, SIZE, 3), tf.uint8), tf.TensorSpec((None, SIZE, SIZE), tf.bool))


def swapped(landmarks: tf.Tensor) -> tf.Tensor:
    """In a mirror image, left and right change places."""
    return tf.gather(landmarks, [1, 0, 2, 4, 3], axis=-2)


def face_of_crop(pixels: np.ndarray, hole: np.ndarray | None = None) -> np.ndarray:
    """The landmarks of the one face that a crop holds, however tightly."""
    hole = np.zeros(pixels.shape[:2], bool) if hole is None else hole
    centre, side = np.array(hole.shape[::-1]) / 2, min(hole.shape)
    return follow(pixels, hole, [Head(centre, zoom * side, 0.0) for zoom in (0.75, 1, 1.3)])[0].landmarks


def follow(pixels: np.ndarray, hole: np.ndarray, frames: Sequence[Head]) -> list[Sighting]:
    """Where each frame ends up, likeliest first. One that is still on the move is less likely."""
    if not frames:
        return []
    # Cutting many views of a huge frame is slow, and the locator needs few pixels.
    step = max(1, int(min(min(frame.side for frame in frames), *hole.shape) // 256))
    if step > 1:
        pixels, hole = (
            cv2.blur(pixels, (step, step))[step // 2 :: step, step // 2 :: step],
            hole[step // 2 :: step, step // 2 :: step],
        )
    for _ in range(_ROUNDS):
        wide = [frame._replace(side=frame.side * ZOOM_OUT) for frame in frames]
        faces, marks = views(
            pixels, hole, [Head(view.centre / step, view.side / step, view.tilt) for view in wide], SIZE
        )
        # The plain fill has mended thin strokes already.
        marks = np.stack([cv2.morphologyEx(mark.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))) > 0 for mark in marks])
        shares, logits = pretrained()(faces, marks)
        sightings = []
        for frame, view, points, logit in zip(frames, wide, shares, logits, strict=True):
            landmarks = view.place(points)
            sightings.append(Sighting(landmarks, min(logit, 8) - 30 * distance(frame, frame_of(landmarks))))
        sightings.sort(key=lambda sighting: -sighting.logit)
        frames = [sighting.frame for sighting in sightings]
        frames = [new for place, new in enumerate(frames) if all(distance(new, old) > 0.03 for old in frames[:place])]
    return sightings
