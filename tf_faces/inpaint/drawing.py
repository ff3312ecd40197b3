"""Drawing faces into a hole, so that they match the photo round it and no frame shows."""

from collections.abc import Sequence

import cv2
import numpy as np

from tf_faces.inpaint import matching
from tf_faces.inpaint.plain import plain_fill
from tf_faces.photos import crop
from tf_faces.photos.frames import frame_of, views
from tf_faces.photos.head import Head
from tf_faces.photos.tone import keep_tone
from tf_faces.portraits import frame as portrait
from tf_faces.portraits.frame import SIZED_PARTS
from tf_faces.runtime.network import Network

_FADE = 0.08  # Of a frame's side.
_VARIETY = 0.7  # The spread of a seed's sizes. That of real faces is 0.5.
_ZOOM, _SHIFT = 0.08, 0.015  # How far a seed moves a frame, as shares of its side.


def _frame(model: Network, landmarks: np.ndarray) -> Head:
    """The frame that the model was trained on."""
    return Head.portrait(landmarks, model.size) if model.size == portrait.SIZE else frame_of(landmarks)


def draw_faces(
    model: Network, pixels: np.ndarray, hole: np.ndarray, faces: Sequence[np.ndarray], seed: int
) -> list[Head]:
    """In place, on pixels whose hole has its `plain_fill`. Returns the frames that were drawn."""
    if not faces:
        return []
    side, random = model.size, np.random.default_rng(seed)
    frames = [_varied(_frame(model, landmarks), bool(seed) * random.uniform(-1, 1, 2)) for landmarks in faces]
    fade, drawn, fills = crop.vignette(side, _FADE * side), pixels.copy(), []
    for frame in frames:
        (face,), (mask,) = views(pixels, hole, [frame], side)
        sizes = bool(seed) * random.normal(0, _VARIETY, (1, len(SIZED_PARTS))).clip(-1.2, 1.2).astype(np.float32)
        mirror = np.s_[:, :: (-1) ** seed]
        given = {"face": face[mirror][None] / np.float32(255), "mask": mask[mirror][None, ..., None], "sizes": sizes}
        filled = model(**given)["filled"][0][mirror]
        change = keep_tone(face, 255 * filled - face)
        fills.append(face + change)
        frame.add(drawn, change * frame.share(frames, side, fade))
    if (beyond := _beyond(hole, frames, fade)).any():
        # What lies past the frames goes on from what was drawn, and the frames then fade into that.
        drawn = plain_fill(np.where(hole[..., None], drawn, pixels), beyond)
        for frame, fill in zip(frames, fills, strict=True):
            frame.add(drawn, (fill - frame.cut(drawn, side)) * frame.share(frames, side, fade))
    cv2.copyTo(drawn, hole.view(np.uint8), pixels)
    heads = [Head.portrait(landmarks, portrait.SIZE) for landmarks in faces]
    for frame, head in zip(frames, heads, strict=True):
        if frame.side > side < portrait.SIZE:
            matching.sharpen(pixels, hole, head, heads, round(side * head.side / frame.side))
        if head.side > portrait.SIZE:
            matching.add_grain(pixels, hole, head, random)
    return frames


def _varied(frame: Head, draws: np.ndarray) -> Head:
    """Hidden features are drawn in their usual places in the frame, so another frame gives another face."""
    if not draws.any():
        return frame
    return Head(frame.place(np.array([0.5, 0.5 + _SHIFT * draws[0]])), frame.side * (1 + _ZOOM * draws[1]), frame.tilt)


def _beyond(hole: np.ndarray, frames: Sequence[Head], fade: np.ndarray) -> np.ndarray:
    """The part of the hole that no frame covers in full."""
    outline = cv2.convexHull(cv2.findNonZero((fade > 0.99).view(np.uint8)))[:, 0] / len(fade)
    beyond = hole.astype(np.uint8)
    for frame in frames:
        cv2.fillConvexPoly(beyond, frame.place(outline).astype(np.int32), 0)
    return beyond.view(bool)
