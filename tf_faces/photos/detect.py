"""MTCNN's cascade over many photos at once.

The `mtcnn` package's own cascade pads a batch to one size, calls its first network once per scale, and finds no
face under 20 pixels. This one runs the same networks with every scale of every photo packed on one sheet.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TypeVar

import cv2
import numpy as np

from tf_faces.errors import InputError, NoFaceError
from tf_faces.photos.crop import Square
from tf_faces.photos.io import Photo
from tf_faces.runtime import litert

Item = TypeVar("Item")
FaceNumbers = int | Sequence[int] | None
SMALLEST_FACE = 8
DEFAULT_FACE_SHARE = 0.03
FRAME_PER_BOX = 1.44
HEAD_PER_FRAME, HEAD_RISE = 1.2, 0.06  # The rise is a share of the frame's side.
THRESHOLDS = (0.6, 0.7, 0.8)

LENIENT = (0.5, 0.15, 0.1)
_TINY_FACE = 24
_SURE = 0.9
_PLAINLY_UPRIGHT = 50  # The `_evidence` of one face of 120 pixels, of which MTCNN is 99% sure.
_GLANCE = 320  # The short side at which a photo is searched for faces that are not upright.
_CELL, _STRIDE = 12, 2  # The first network scores 12-pixel windows, 2 pixels apart.
_SCALE_STEP = 0.709
_BAND_PIXELS, _LEAST_BAND = 25_000, 48
_PATCHES_PER_CALL = 128


@dataclass(frozen=True)
class Face:
    """`box` is left, top, right, bottom. `landmarks` is (x, y) for both eyes, the nose and the mouth's corners.

    A face may lie on its side or be upside down: see `quarter_tilt`.
    """

    box: np.ndarray
    landmarks: np.ndarray
    confidence: float

    @property
    def size(self) -> float:
        """The mean of the box's width and height."""
        return float(np.mean(self.box[2:] - self.box[:2]))

    @property
    def turn(self) -> float:
        """How far the head is turned aside: 0 facing the camera, and about 1 when the nose is in line with one eye."""
        left, right, nose, *mouth = self.landmarks
        middle, down = (left + right) / 2, np.mean(mouth, axis=0) - (left + right) / 2
        aside = (nose - middle) @ [down[1], -down[0]] / max(float(np.hypot(*down)), 1e-6)
        return float(2 * abs(aside) / max(float(np.hypot(*(right - left))), 1e-6))

    def frame(self, zoom_out: float = 1.0) -> Square:
        """The square that networks see: the face with some hair and chin, not rotated."""
        x, y = (self.box[:2] + self.box[2:]) / 2
        return Square.around(float(x), float(y), self.size * FRAME_PER_BOX * zoom_out)


def quarter_tilt(landmarks: np.ndarray) -> float:
    """The whole number of right angles that is nearest to a face's tilt, in radians, clockwise."""
    across, down = landmarks[1] - landmarks[0] + (landmarks[3:] - landmarks[:2]).mean(axis=0)[::-1] * (1, -1)
    return math.pi / 2 * round(math.atan2(down, across) / (math.pi / 2))


def tilt_of(landmarks: np.ndarray, least_span: float) -> float:
    """By the eyes. In profile they nearly coincide and say little, so they count as `least_span` apart."""
    quarters = quarter_tilt(landmarks)
    span = complex(*(landmarks[1] - landmarks[0])) * complex(math.cos(quarters), -math.sin(quarters))
    return quarters + math.atan2(span.imag, max(span.real, least_span))


def find_faces(
    photo: Photo, min_face: float | None = None, enhance: Callable[[Face], np.ndarray] | None = None
) -> list[Face]:
    """A photo's faces, largest first, whichever way up it is. There is at least one.

    MTCNN is unsure of a tiny, noisy face. Given `enhance`, which gives it sharpened, it gets a second look at each.
    """
    smallest = smallest_face(photo.pixels, min_face)
    turns, faces = photo.remembered(("faces", smallest), lambda: any_way_up(photo.pixels, smallest))
    # Beside a large face, the photo is sharp enough for a small one to be plain. A doubtful one is a speck.
    if any(face.size > 2 * _TINY_FACE and face.confidence > _SURE for face in faces):
        faces = [face for face in faces if face.size > _TINY_FACE or _holds_up(face, enhance)]
    elif smallest <= _CELL and enhance:
        faces = [face for face in _detect_turned(photo.pixels, turns, smallest, LENIENT) if _holds_up(face, enhance)]
    if not faces:
        raise NoFaceError(
            f"{photo.name}: no face found; pass --aligned (aligned=True) if it is already a face crop, "
            "or a lower --min-face if the faces are very small"
        )
    return faces


def any_way_up(
    pixels: np.ndarray, min_face: float, thresholds: tuple[float, float, float] = THRESHOLDS
) -> tuple[int, list[Face]]:
    """The anticlockwise quarter turns that stand a photo upright, and its faces, placed in the photo as it is.

    Other ways up are tried only if no face is plainly upright, so an ordinary photo takes no longer.
    """
    (faces,) = detect([pixels], min_face, thresholds=thresholds)
    turns = turns_to_upright(pixels, faces, min_face)
    return turns, _detect_turned(pixels, turns, min_face, thresholds) if turns else faces


def turns_to_upright(pixels: np.ndarray, faces: Sequence[Face], min_face: float) -> int:
    """`faces` are those found in the photo as it is."""
    zoom = min(1, _GLANCE / min(pixels.shape[:2]))
    if (upright := _evidence(faces, zoom)) > _PLAINLY_UPRIGHT:
        return 0
    glance = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    turned = [np.ascontiguousarray(np.rot90(glance, turns)) for turns in (1, 2, 3)]
    return int(np.argmax([1.3 * upright, *map(_evidence, detect(turned, max(0.7 * _TINY_FACE, zoom * min_face)))]))


def _evidence(faces: Sequence[Face], zoom: float = 1) -> float:
    """A large face counts for more, since MTCNN sees small ones in hair and cloth."""
    sure = [face for face in faces if face.confidence > _SURE]
    return sum(-math.log(1.0001 - face.confidence) * math.sqrt(zoom * face.size) for face in sure)


def _detect_turned(
    pixels: np.ndarray, turns: int, min_face: float, thresholds: tuple[float, float, float]
) -> list[Face]:
    """The faces that are upright after so many anticlockwise quarter turns, placed in the photo as it is."""
    turned = np.ascontiguousarray(np.rot90(pixels, turns))
    back = np.linalg.matrix_power([[0, 1], [-1, 0]], turns)

    def placed(points: np.ndarray) -> np.ndarray:
        return (points - np.divide(turned.shape[1::-1], 2)) @ back + np.divide(pixels.shape[1::-1], 2)

    return [
        Face(np.sort(placed(face.box.reshape(2, 2)), axis=0).ravel(), placed(face.landmarks), face.confidence)
        for face in detect([turned], min_face, thresholds=thresholds)[0]
    ]


def smallest_face(pixels: np.ndarray, min_face: float | None) -> float:
    if min_face is not None and not min_face >= SMALLEST_FACE:
        raise InputError(f"--min-face must be at least {SMALLEST_FACE} pixels, got {min_face}")
    return min_face or DEFAULT_FACE_SHARE * min(pixels.shape[:2])


def surest(faces: Sequence[Face]) -> list[Face]:
    """For edits that do harm to what is not a face: those of which MTCNN is 90% sure, or else the likeliest."""
    bar = min(_SURE, max(face.confidence for face in faces))
    return [face for face in faces if face.confidence >= bar]


def chosen(items: Sequence[Item], across: Sequence[float], numbers: FaceNumbers, name: str) -> list[Item]:
    """The items whose faces have these numbers, counted from the left by their places `across`. None is all."""
    if numbers is None:
        return list(items)
    wanted = list(numbers) if isinstance(numbers, Sequence) else [numbers]
    wrong = [each for each in wanted if not (isinstance(each, Integral) and 1 <= int(each) <= len(items))]
    if wrong or not wanted:
        count, asked = f"{len(items)} face{'s' * (len(items) != 1)}", repr(wrong[0]) if wrong else "empty"
        raise InputError(f"{name}: has {count}, numbered from 1 on the left; --face (face=) cannot be {asked}")
    ranks = np.argsort(np.argsort(across, stable=True)) + 1
    return [item for item, rank in zip(items, ranks, strict=True) if rank in wanted]


def _holds_up(face: Face, enhance: Callable[[Face], np.ndarray] | None) -> bool:
    if face.size > _TINY_FACE:
        return face.confidence > THRESHOLDS[2]
    if face.confidence > _SURE or not enhance:
        return face.confidence > _SURE
    # A high bar, since enhancing makes anything look a little more like a face.
    return any(found.confidence > 0.99 for found in detect([enhance(face)], min_share=0.35)[0])


def detect(
    photos: Sequence[np.ndarray],
    min_face: float | None = None,
    min_share: float = DEFAULT_FACE_SHARE,
    thresholds: tuple[float, float, float] = THRESHOLDS,
) -> list[list[Face]]:
    """Each photo's faces, largest first, down to `min_face` pixels or else `min_share` of its short side."""
    pyramids = [_Pyramid(photo, max(SMALLEST_FACE, min_face or min_share * min(photo.shape[:2]))) for photo in photos]
    proposals = _propose(pyramids, thresholds[0])

    refined = []
    for boxes, (shifts, scores) in zip(proposals, _inspect("rnet", 24, pyramids, proposals), strict=True):
        moved = _shifted(boxes, shifts)
        refined.append(_squared(moved[_best(moved, scores, thresholds[1], 0.7)]))

    faces = []
    for boxes, (shifts, points, scores) in zip(refined, _inspect("onet", 48, pyramids, refined), strict=True):
        landmarks = (
            boxes[:, None, :2] + points.reshape(-1, 2, 5).swapaxes(1, 2) * (boxes[:, 2:] - boxes[:, :2])[:, None]
        )
        moved = _shifted(boxes, shifts)
        kept = _without_nested(moved, _best(moved, scores, thresholds[2], 0.5))
        found = [Face(moved[i], landmarks[i], float(scores[i])) for i in kept]
        faces.append(sorted(found, key=lambda face: -face.size))
    return faces


class _Pyramid:
    """A photo at halving sizes, so that any scale can be sampled quickly and without aliasing."""

    def __init__(self, photo: np.ndarray, min_face: float) -> None:
        self.size = np.array(photo.shape[1::-1])
        self.min_face = min_face
        self.octaves = [photo]
        while min(self.octaves[-1].shape[:2]) >= 2 * _CELL:
            self.octaves.append(cv2.resize(self.octaves[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))

    def _octave(self, scale: float) -> int:
        return min(max(0, int(-np.log2(scale))), len(self.octaves) - 1)

    def levels(self) -> list[np.ndarray]:
        levels, scale = [], _CELL / self.min_face
        while (size := np.ceil(self.size * scale).astype(int)).min() >= _CELL:
            method = cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA
            levels.append(cv2.resize(self.octaves[self._octave(scale)], size.tolist(), interpolation=method))
            scale *= _SCALE_STEP
        return levels

    def patch(self, box: Sequence[float], side: int) -> np.ndarray:
        scale = side / (box[2] - box[0])
        octave = self._octave(scale)
        step = 1 / scale / 2**octave
        left, top = (edge / 2**octave + step / 2 - 0.5 for edge in box[:2])
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if scale > 1 else cv2.INTER_LINEAR)
        return cv2.warpAffine(
            self.octaves[octave], np.array([[step, 0, left], [0, step, top]]), (side, side), flags=flags
        )


def _propose(pyramids: Sequence[_Pyramid], threshold: float) -> list[np.ndarray]:
    """Square candidate boxes for each photo."""
    levels = [(owner, level) for owner, pyramid in enumerate(pyramids) for level in pyramid.levels()]
    found = [[np.empty((0, 5))] for _ in pyramids]
    for (owner, level), (shifts, scores) in zip(levels, _scan([level for _, level in levels]), strict=True):
        rows, columns = np.nonzero(scores > threshold)
        corners = np.stack([columns, rows], axis=1) * _STRIDE
        windows = np.hstack([corners, corners + _CELL]) * np.tile(pyramids[owner].size / level.shape[1::-1], 2)
        scored = np.column_stack([_shifted(windows, shifts[rows, columns]), scores[rows, columns]])
        found[owner].append(scored[_best(windows, scored[:, 4], threshold, 0.5)])
    merged = [np.vstack(parts) for parts in found]
    return [_squared(scored[_best(scored[:, :4], scored[:, 4], threshold, 0.7), :4]) for scored in merged]


def _scan(levels: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    """The first network's box shifts and scores at each window of each level."""
    if not levels:
        return []
    sheet, places = _packed(levels)
    band = max(_LEAST_BAND, _BAND_PIXELS // sheet.shape[1] // _STRIDE * _STRIDE)  # A band fits in the cache.
    overlap = _CELL - _STRIDE
    bands = [_stage("pnet", sheet[None, top : top + band + overlap]) for top in range(0, len(sheet) - overlap, band)]
    shifts, scores = (np.concatenate(parts, axis=1)[0] for parts in zip(*bands, strict=True))
    windows = [
        np.s_[
            top // _STRIDE : (top + level.shape[0] - overlap) // _STRIDE,
            left // _STRIDE : (left + level.shape[1] - overlap) // _STRIDE,
        ]
        for level, (left, top) in zip(levels, places, strict=True)
    ]
    return [(shifts[window], scores[window]) for window in windows]


def _packed(levels: Sequence[np.ndarray]) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """One sheet with the levels in rows, tallest first, and each one's corner on the first network's grid."""
    sizes = [(_rounded_up(level.shape[1], _STRIDE), _rounded_up(level.shape[0], _STRIDE)) for level in levels]
    widths = [width for width, _ in sizes]
    sheet_width = _rounded_up(max(*widths, min(256, sum(widths))), 16)
    places = [(0, 0)] * len(levels)
    left = top = bottom = 0
    for index in sorted(range(len(levels)), key=lambda index: -sizes[index][1]):
        width, height = sizes[index]
        if left + width > sheet_width:
            left, top = 0, bottom
        places[index] = (left, top)
        left, bottom = left + width, max(bottom, top + height)
    sheet = np.zeros((_rounded_up(bottom, 16), sheet_width, 3), np.uint8)
    for level, (left, top) in zip(levels, places, strict=True):
        sheet[top : top + level.shape[0], left : left + level.shape[1]] = level
    return sheet, places


def _inspect(
    name: str, side: int, pyramids: Sequence[_Pyramid], boxes: Sequence[np.ndarray]
) -> list[tuple[np.ndarray, ...]]:
    """A network's outputs for the patch under every box, by photo."""
    jobs = [(pyramid, box) for pyramid, own in zip(pyramids, boxes, strict=True) for box in own.tolist()]
    results = []
    for start in range(0, max(1, len(jobs)), _PATCHES_PER_CALL):
        patches = [pyramid.patch(box, side) for pyramid, box in jobs[start : start + _PATCHES_PER_CALL]]
        batch = np.zeros((max(1, len(patches)), side, side, 3), np.uint8)
        batch[: len(patches)] = np.reshape(patches, (-1, side, side, 3))
        results.append([output[: len(patches)] for output in _stage(name, batch)])
    ends = np.cumsum([len(own) for own in boxes])[:-1]
    return list(zip(*(np.split(np.concatenate(parts), ends) for parts in zip(*results, strict=True)), strict=True))


def _stage(name: str, pixels: np.ndarray) -> list[np.ndarray]:
    """A network's box shifts, any landmarks, and its scores."""
    outputs = litert.load(name)(pixels=pixels)
    return [*(outputs[key] for key in ("shifts", "points") if key in outputs), outputs["score"][..., 0]]


def _rounded_up(count: int, step: int) -> int:
    return -(-count // step) * step


def _shifted(boxes: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    return boxes + shifts * np.tile(boxes[:, 2:] - boxes[:, :2], 2)


def _squared(boxes: np.ndarray) -> np.ndarray:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    half = (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True, initial=1) / 2
    return np.hstack([centres - half, centres + half])


def _best(boxes: np.ndarray, scores: np.ndarray, threshold: float, overlap: float) -> np.ndarray:
    """Non-maximum suppression: the indices that remain, best first."""
    corner_and_size = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return np.array(cv2.dnn.NMSBoxes(corner_and_size.tolist(), scores.tolist(), threshold, overlap), int)


def _without_nested(boxes: np.ndarray, ranked: np.ndarray) -> list[int]:
    """Drop each box that lies mostly inside, or mostly contains, a better one."""
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    kept: list[int] = []
    for index in ranked:
        shared = np.minimum(boxes[kept, 2:], boxes[index, 2:]) - np.maximum(boxes[kept, :2], boxes[index, :2])
        if not np.any(shared.clip(0).prod(axis=1) > 0.7 * np.minimum(areas[kept], areas[index])):
            kept.append(index)
    return kept
