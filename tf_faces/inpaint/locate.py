"""Finding the faces under a hole, which MTCNN mostly cannot see.

Frames are guessed from what MTCNN does see and from the hole's own shape. The locator moves each onto the nearest
face, a few times over, and says whether there is one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from tf_faces.inpaint import locator
from tf_faces.inpaint.frames import distance, frame_of, views
from tf_faces.photos.detect import LENIENT, Face, detect, smallest_face
from tf_faces.photos.head import Head
from tf_faces.photos.regions import EYES, EYES_TO_MOUTH, REGIONS

_ROUNDS = 3
_SURE = 0.95
_HIDDEN = 0.15  # With this share of its features in the hole, MTCNN may doubt or misplace a face.
_LEAST_LOGIT, _PLAIN_LOGIT = 1.5, 5.0
_MOST_PATCHES = 100
_SKETCH = 1536  # The long side at which the hole's shape is studied.


class Sighting(NamedTuple):
    landmarks: np.ndarray
    logit: float

    @property
    def frame(self) -> Head:
        return frame_of(self.landmarks)


def faces_under(pixels: np.ndarray, hole: np.ndarray, min_face: float | None) -> list[Head]:
    """The frames of the faces that the hole touches. `pixels` has the hole plainly filled."""
    min_face = smallest_face(pixels, min_face)
    seen = detect([pixels], min_face, thresholds=LENIENT)[0]
    seen = [face for face in seen if _covered(hole, face.box + face.size * np.array([-1, -1, 1, 1]) / 8) > 0]
    sure = [face for face in seen if face.confidence > _SURE]
    found = [frame_of(face.landmarks) for face in sure if _covered(hole, _features(face)) < _HIDDEN]
    guesses = [frame_of(face.landmarks) for face in seen if _covered(hole, _features(face)) >= _HIDDEN]
    for box in _patches(hole, min_face / 3):
        if not any(_holds(frame, box) for frame in found):
            guesses += _guesses(box)
    sightings = _follow(
        pixels,
        hole,
        [guess for guess in guesses if _is_new(guess, [frame for frame in found if not _is_part(frame, guess)])],
    )
    plain = [sighting.frame for sighting in sightings if sighting.logit > _PLAIN_LOGIT]
    # MTCNN can be sure of a tiny face in a lens or an eye of the real one.
    found = [frame for frame in found if not any(_is_part(frame, whole) for whole in plain)]
    likely = [sighting.frame for sighting in sightings if sighting.logit > _LEAST_LOGIT]
    for frame in (*likely, *(frame_of(face.landmarks) for face in sure)):
        if _is_new(frame, found) and _covered(hole, np.ravel(frame.centre + frame.side * np.array([[-0.45], [0.45]]))):
            found.append(frame)
    return found


def face_of_crop(pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """The landmarks of the one face that a crop holds, however tightly."""
    centre, side = np.array(hole.shape[::-1]) / 2, min(hole.shape)
    return _follow(pixels, hole, [Head(centre, zoom * side, 0.0) for zoom in (0.75, 1, 1.3)])[0].landmarks


def _follow(pixels: np.ndarray, hole: np.ndarray, frames: Sequence[Head]) -> list[Sighting]:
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
        wide = [frame._replace(side=frame.side * locator.ZOOM_OUT) for frame in frames]
        faces, marks = views(
            pixels, hole, [Head(view.centre / step, view.side / step, view.tilt) for view in wide], locator.SIZE
        )
        # The plain fill has mended thin strokes already.
        marks = np.stack([cv2.morphologyEx(mark.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))) > 0 for mark in marks])
        shares, logits = locator.pretrained()(faces, marks)
        sightings = []
        for frame, view, points, logit in zip(frames, wide, shares, logits, strict=True):
            landmarks = view.place(points)
            sightings.append(Sighting(landmarks, min(logit, 8) - 30 * distance(frame, frame_of(landmarks))))
        sightings.sort(key=lambda sighting: -sighting.logit)
        frames = [sighting.frame for sighting in sightings]
        frames = [new for place, new in enumerate(frames) if all(distance(new, old) > 0.03 for old in frames[:place])]
    return sightings


def _is_new(frame: Head, found: Sequence[Head]) -> bool:
    return all(math.dist(frame.centre, other.centre) > 0.35 * max(frame.side, other.side) for other in found)


def _is_part(frame: Head, whole: Head) -> bool:
    return frame.side < whole.side / 2.5 and math.dist(frame.centre, whole.centre) < 0.3 * whole.side


def _features(face: Face) -> np.ndarray:
    return np.concatenate([face.landmarks.min(axis=0) - face.size / 10, face.landmarks.max(axis=0) + face.size / 10])


def _covered(hole: np.ndarray, box: np.ndarray) -> float:
    left, top, right, bottom = np.rint(box).astype(int).clip(0)
    window = hole[top:bottom, left:right]
    return np.count_nonzero(window) / max(1, window.size)


def _holds(frame: Head, box: np.ndarray) -> bool:
    return bool((np.abs(np.reshape(box, (2, 2)) - frame.centre) < 0.55 * frame.side).all())


def _patches(hole: np.ndarray, smallest: float) -> list[np.ndarray]:
    """The boxes of the hole's thick parts, largest first. Scratches hide nothing from MTCNN."""
    left, top, across, down = cv2.boundingRect(hole.view(np.uint8))
    scale = min(1, _SKETCH / max(across, down))
    size = [max(1, round(scale * length)) for length in (across, down)]
    small = cv2.resize(
        hole[top : top + down, left : left + across].view(np.uint8), size, interpolation=cv2.INTER_NEAREST
    )
    small = np.pad(small, 1)
    depth = cv2.distanceTransform(small, cv2.DIST_C, 3).max()
    # Twice over, since a broad stroke may run into the patch on a face.
    widths = {max(5, round(width)) | 1 for width in (scale * smallest / 2, depth)}
    thick = [cv2.morphologyEx(small, cv2.MORPH_OPEN, np.ones((width, width), np.uint8)) for width in widths]
    stats = np.unique(np.vstack([cv2.connectedComponentsWithStats(each)[2][1:, :4] for each in thick]), axis=0)
    corners, sizes = np.split(stats / scale, 2, axis=1)
    corners += np.array([left, top]) - 1 / scale
    boxes = np.hstack([corners, corners + sizes])[np.argsort(-sizes.prod(axis=1))[:_MOST_PATCHES]]
    if 1 < len(boxes) <= 4:  # Perhaps each lens of a pair of glasses.
        boxes = np.vstack([boxes, [*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)]])
    return [box for box in boxes if (box[2:] - box[:2]).max() >= smallest]


def _guesses(box: np.ndarray) -> list[Head]:
    """The frame, if the box were each of the regions that are about its shape."""
    size, frames = box[2:] - box[:2], []
    for name in ("eyes", "glasses", "upper-face", "face", "lower-face", "oval", "left", "right"):
        low, high = np.reshape(REGIONS[name], (2, 2))
        units = size / (high - low)
        if abs(math.log(units[0] / units[1])) < 0.45:
            eyes, side = (box[:2] + box[2:] - units.mean() * (low + high)) / 2, units.mean() / EYES_TO_MOUTH
            frames.append(Head(eyes + side * (0.5 - np.array(EYES)), side, 0.0))
    return frames
