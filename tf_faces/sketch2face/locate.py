"""Finding the heads in a drawing, where MTCNN may see no face."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from tf_faces.photos.crop import resize
from tf_faces.photos.detect import LENIENT, THRESHOLDS, Face, detect
from tf_faces.photos.head import Head
from tf_faces.sketch2face.scans import FAINTEST_INK, full_strength

Render = Callable[[Head], np.ndarray]
_VIEW = 640
_SURE, _PLAUSIBLE = 0.95, 0.5
_SMALLEST_SHARE = 0.06
_CLUSTERS = 3
_LESSER = 2.5  # A face so many times smaller is likelier to be a tangle of hair than a second person.


def find_heads(sketch: np.ndarray, render: Render, min_face: float | None = None) -> tuple[list[Head], bool]:
    """The heads of a whitened drawing from left to right, none for blank paper, and whether a face was recognised.

    Where MTCNN is unsure, each guess is rendered, and MTCNN then says where in the result the face lies.
    """
    zoom = min(1, max(_VIEW / max(sketch.shape), 20 / (min_face or math.inf)))
    view = resize(sketch, *(max(1, round(zoom * length)) for length in sketch.shape[::-1]))
    boxes = [[length / zoom for length in box] for box in _ink_clusters(view)]
    if not boxes:
        return [], False
    # Softened lines on a skin tone look more like what MTCNN was trained on.
    tinted = (cv2.GaussianBlur(full_strength(view), (0, 0), 0.7)[..., None] * (225, 185, 165)).astype(np.uint8)
    smallest = zoom * min_face if min_face else max(16, _SMALLEST_SHARE * min(view.shape))
    (faces,) = detect([tinted], smallest, thresholds=LENIENT)
    seen = [(face.confidence, Head.of(Face(face.box / zoom, face.landmarks / zoom, 0))) for face in faces]

    heads = _kept([head for confidence, head in seen if confidence > _SURE], min_face)
    for guess in (head for confidence, head in seen if _PLAUSIBLE < confidence <= _SURE):
        if _kept([*heads, guess], min_face)[-1] is guess:  # Otherwise it is not worth rendering.
            confidence, head = _rendered(guess, render)
            heads = _kept([*heads, head], min_face) if confidence > _SURE else heads
    if len(heads) > 1 or (heads and heads[0].side > max(width for _, _, width, _ in boxes) / 5):
        return sorted(heads, key=lambda head: head.centre[0]), True

    best = _likeliest([head for _, head in seen[:3]] + [head for box in boxes for head in _heads_in(*box)], render)
    if not best[0]:
        return _heads_in(*boxes[0])[:1], False
    again = _rendered(best[1], render)  # Now that it is framed as in training.
    confidence, head = again if again[0] else best
    return [head], confidence > _SURE


def _likeliest(guesses: Sequence[Head], render: Render) -> tuple[float, Head]:
    """The generator makes a face of many things, so take the largest guess that gives a sure one, or else the best."""
    found = []
    for guess in sorted(guesses, key=lambda head: -head.side):
        found.append(_rendered(guess, render))
        if found[-1][0] > _SURE:
            break
    return max(found, key=lambda each: each[0])


def _kept(heads: Sequence[Head], min_face: float | None) -> list[Head]:
    """Without those that lie on an earlier one or, unless a smallest face was given, are much smaller than another."""
    least, kept = 0 if min_face else max((head.side for head in heads), default=0) / _LESSER, list[Head]()
    for head in heads:
        if head.side > least and all(math.dist(head.centre, other.centre) > 0.35 * other.side for other in kept):
            kept.append(head)
    return kept


def _ink_clusters(view: np.ndarray) -> list[Sequence[int]]:
    """The left, top, width and height of the inkiest groups of strokes. A signature or a smudge is a lesser one."""
    ink = view < min(FAINTEST_INK, 255 - 0.25 * (255 - int(view.min())))
    reach = max(3, max(view.shape) // 40)
    _, groups = cv2.connectedComponents(cv2.dilate(ink.view(np.uint8), np.ones((reach, reach), np.uint8)))
    amounts = np.bincount(groups[ink], minlength=1)
    chosen = [group for group in np.argsort(-amounts)[:_CLUSTERS] if amounts[group] > max(20, amounts.max() / 4)]
    return [cv2.boundingRect((ink & (groups == group)).view(np.uint8)) for group in chosen]


def _heads_in(left: float, top: float, width: float, height: float) -> list[Head]:
    """Where the head is if the strokes are of a head alone, of a bust, or of half a figure."""
    sides = [share * max(height, 0.8 * width) for share in (1.1, 0.8, 0.55)]
    return [Head(np.array([left + width / 2, top + 0.45 * side]), side, 0.0) for side in sides]


def _rendered(guess: Head, render: Render) -> tuple[float, Head]:
    """MTCNN's confidence that the guess's result shows a face, and the head moved onto that face. If none, 0."""
    result = render(guess)
    (faces,) = detect([result], min_share=0.3, thresholds=(*THRESHOLDS[:2], _PLAUSIBLE))
    if not faces:
        return 0, guess
    within, size = Head.of(faces[0]), len(result)
    moved = Head(guess.place(within.centre / size), guess.side * within.side / size, guess.tilt + within.tilt)
    return faces[0].confidence, moved
