"""Drawing faces into a hole, so that they match the photo round it and no frame shows."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import tensorflow as tf

from tf_faces.inpaint.model import CascadeGAN
from tf_faces.inpaint.plain import plain_fill
from tf_faces.photos import crop
from tf_faces.photos.frames import frame_of, views
from tf_faces.photos.head import Head
from tf_faces.photos.tone import keep_tone
from tf_faces.portraits import network as portrait
from tf_faces.portraits.layers import SIZED_PARTS
from tf_faces.precision import fastest_precision

_FADE = 0.08  # Of a frame's side.
_VARIETY = 0.7  # The spread of a seed's sizes. That of real faces is 0.5.
_SPREAD_PER_MEDIAN = 1.48  # Of a normal distribution's magnitudes.


def frame_for(model: CascadeGAN, landmarks: np.ndarray) -> Head:
    """The frame that the model was trained on."""
    return Head.portrait(landmarks, model.size) if model.size == portrait.SIZE else frame_of(landmarks)


def filler(model: CascadeGAN, fixed: bool = False) -> Callable[..., np.ndarray]:
    side = model.size
    specs = tf.TensorSpec((None, side, side, 3), tf.uint8), tf.TensorSpec((None, side, side), tf.bool)
    policy = fastest_precision() if side == portrait.SIZE else "float32"
    return model.traced(_filled, *specs, tf.TensorSpec((None, len(SIZED_PARTS))), policy=policy, fixed=fixed)


def draw_faces(model: CascadeGAN, pixels: np.ndarray, hole: np.ndarray, frames: Sequence[Head], seed: int) -> None:
    """In place, on pixels whose hole has its `plain_fill`, which joins the photo's own detail at the hole's edge."""
    side, random = model.size, np.random.default_rng(seed)
    fade, drawn, fills = crop.vignette(side, _FADE * side), pixels.copy(), []
    for frame in frames:
        (face,), (mask,) = views(pixels, hole, [frame], side)
        sizes = bool(seed) * random.normal(0, _VARIETY, (1, len(SIZED_PARTS))).clip(-1.2, 1.2).astype(np.float32)
        change = keep_tone(face, 255 * filler(model)(face[None], mask[None], sizes)[0] - face)
        fills.append(face + change)
        frame.add(drawn, change * frame.share(frames, side, fade))
    if (beyond := _beyond(hole, frames, fade)).any():
        # What lies past the frames goes on from what was drawn, and the frames then fade into that.
        drawn = plain_fill(np.where(hole[..., None], drawn, pixels), beyond)
        for frame, fill in zip(frames, fills, strict=True):
            frame.add(drawn, (fill - frame.cut(drawn, side)) * frame.share(frames, side, fade))
    for frame in frames:
        if frame.side > side:
            _add_grain(drawn, pixels, hole, frame, side, random)
    cv2.copyTo(drawn, hole.view(np.uint8), pixels)


def _filled(model: CascadeGAN, faces: tf.Tensor, masks: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
    return model({"face": faces, "mask": masks, "sizes": sizes})


def _beyond(hole: np.ndarray, frames: Sequence[Head], fade: np.ndarray) -> np.ndarray:
    """The part of the hole that no frame covers in full."""
    outline = cv2.convexHull(cv2.findNonZero((fade > 0.99).view(np.uint8)))[:, 0] / len(fade)
    beyond = hole.astype(np.uint8)
    for frame in frames:
        cv2.fillConvexPoly(beyond, frame.place(outline).astype(np.int32), 0)
    return beyond.view(bool)


def _add_grain(
    drawn: np.ndarray, pixels: np.ndarray, hole: np.ndarray, frame: Head, side: int, random: np.random.Generator
) -> None:
    """Texture too fine for the network to draw, as strong as that of the skin beside the hole."""
    window = frame.square.overlap(pixels)[0]
    inside, sigma = hole[window], 0.5 * frame.side / side

    def finest(plane: np.ndarray) -> np.ndarray:
        return plane - cv2.GaussianBlur(plane, (0, 0), sigma)

    def strength(picture: np.ndarray, where: np.ndarray) -> float:
        """By the median, since the edges of hair and lips are not grain."""
        grey = cv2.cvtColor(picture[window], cv2.COLOR_RGB2GRAY).astype(np.float32)
        return _SPREAD_PER_MEDIAN * float(np.median(np.abs(finest(grey)[where]))) if where.any() else 0

    reach = np.ones((round(frame.side / 16) | 1,) * 2, np.uint8)
    beside = cv2.dilate(inside.astype(np.uint8), reach).view(bool) & ~inside
    true, made = strength(pixels, beside), strength(drawn, inside)
    grain = finest(cv2.GaussianBlur(random.standard_normal(inside.shape, np.float32), (0, 0), 0.3 * sigma))
    grain *= np.sqrt(max(true**2 - made**2, 0)) / grain.std() * inside
    drawn[window] = cv2.add(drawn[window], cv2.merge([grain] * 3), dtype=cv2.CV_8U)
