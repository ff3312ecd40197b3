"""Finding the faces under a hole, which MTCNN mostly cannot see.

Frames are guessed from what MTCNN does see and from the hole's own shape. The locator moves each onto the nearest
face, a few times over, and says whether there is one.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from tf_faces.photos.detect import LENIENT, Face, any_way_up, smallest_face
from tf_faces.photos.frames import frame_of
from tf_faces.photos.head import Head
from tf_faces.photos.regions import EYES, EYES_TO_MOUTH, REGIONS
from tf_faces.priors import locating

_SURE = 0.99
_HIDDEN = 0.15  # With this share of its features in the hole, MTCNN may doubt or misplace a face.
_LEAST_LOGIT = 2.0
_TURNED_LOGIT = 5.0  # Three more ways up are three more chances to see a face in nothing.
_MOST_PATCHES = 100
_SKETCH = 1536  # The long side at which the hole's shape is studied.


def faces_under(pixels: np.ndarray, hole: np.ndarray, min_face: float | None) -> list[np.ndarray]:
    """The landmarks of the faces that the hole touches. `pixels` has the hole plainly filled."""
    min_face = smallest_face(pixels, min_face)
    seen = any_way_up(pixels, min_face, LENIENT)[1]
    seen = [face for face in seen if _covered(hole, face.box + face.size * np.array([-1, -1, 1, 1]) / 8) > 0]
    sure = [face for face in seen if face.confidence > _SURE]
    clear = [face.landmarks for face in sure if _covered(hole, _features(face)) < _HIDDEN]
    frames = list(map(frame_of, clear))
    boxes = [box for box in _patches(hole, min_face / 3) if not any(_holds(frame, box) for frame in frames)]
    guesses = [frame_of(face.landmarks) for face in seen] + [guess for box in boxes for guess in _guesses(box)]
    candidates = locating.follow(
        pixels,
        hole,
        [guess for guess in guesses if _is_new(guess, [frame for frame in frames if not _is_part(frame, guess)])],
    )
    best = max((candidate.logit for candidate in candidates), default=0)
    if not sure and best < _TURNED_LOGIT:
        turned = [guess for box in boxes[:2] for turns in (1, 2, 3) for guess in _guesses(box, turns)]
        candidates = [
            each for each in locating.follow(pixels, hole, turned) if each.logit > _TURNED_LOGIT
        ] or candidates
    likely = [candidate.landmarks for candidate in candidates if candidate.logit > _LEAST_LOGIT]
    # MTCNN can be sure of a tiny face in a lens or an eye of the real one.
    found = [
        points for points in clear if not any(_is_part(frame_of(points), whole) for whole in map(frame_of, likely))
    ]
    for points in (*likely, *(face.landmarks for face in sure)):
        frame = frame_of(points)
        box = np.ravel(frame.centre + frame.side * np.array([[-0.45], [0.45]]))
        if _is_new(frame, list(map(frame_of, found))) and _covered(hole, box):
            found.append(points)
    return found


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


def _guesses(box: np.ndarray, turns: int = 0) -> list[Head]:
    """The frame, if the box were each of the regions that are about its shape, on a face tilted by quarter `turns`."""
    size, frames = (box[2:] - box[:2])[:: (-1) ** turns], []
    for name in ("eyes", "glasses", "upper-face", "face", "lower-face", "oval", "left", "right"):
        low, high = np.reshape(REGIONS[name], (2, 2))
        units = size / (high - low)
        if abs(math.log(units[0] / units[1])) < 0.45:
            on_box = Head((box[:2] + box[2:]) / 2, units.mean() / EYES_TO_MOUTH, turns * math.pi / 2)
            frames.append(on_box._replace(centre=on_box.place(1 - np.array(EYES) - EYES_TO_MOUTH * (low + high) / 2)))
    return frames
