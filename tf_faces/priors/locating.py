"""Finding a face that MTCNN cannot see, by moving a frame to where the locator says that it lies."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tf_faces.photos.frames import distance, frame_of, views
from tf_faces.photos.head import Head
from tf_faces.runtime import litert

SIZE = 64
ZOOM_OUT = 1.25  # Its view, as a multiple of the frame.
_ROUNDS = 3


class Candidate(NamedTuple):
    landmarks: np.ndarray
    logit: float

    @property
    def frame(self) -> Head:
        return frame_of(self.landmarks)


def face_of_crop(pixels: np.ndarray, hole: np.ndarray | None = None) -> np.ndarray:
    """The landmarks of the one face that a crop holds, however tightly."""
    hole = np.zeros(pixels.shape[:2], bool) if hole is None else hole
    centre, side = np.array(hole.shape[::-1]) / 2, min(hole.shape)
    return follow(pixels, hole, [Head(centre, zoom * side, 0.0) for zoom in (0.75, 1, 1.3)])[0].landmarks


def follow(pixels: np.ndarray, hole: np.ndarray, frames: Sequence[Head]) -> list[Candidate]:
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
        found = litert.load("locator")(view=faces / np.float32(255), hole=marks)
        candidates = []
        for frame, view, points, logit in zip(frames, wide, found["landmarks"], found["logit"], strict=True):
            landmarks = view.place(points)
            candidates.append(Candidate(landmarks, min(logit, 8) - 30 * distance(frame, frame_of(landmarks))))
        candidates.sort(key=lambda candidate: -candidate.logit)
        frames = [candidate.frame for candidate in candidates]
        frames = [new for place, new in enumerate(frames) if all(distance(new, old) > 0.03 for old in frames[:place])]
    return candidates
