"""The parts of a face that can be filled by name."""

from typing import NamedTuple


class Region(NamedTuple):
    """Edges measured from between the eyes, in units of the distance from there to the mouth."""

    left: float
    top: float
    right: float
    bottom: float


_PARTS = {
    "brows": Region(-0.85, -0.5, 0.85, -0.12),
    "eyes": Region(-0.85, -0.5, 0.85, 0.25),
    "glasses": Region(-1.15, -0.5, 1.15, 0.58),
    "upper-face": Region(-0.85, -0.5, 0.85, 0.75),
    "face": Region(-0.85, -0.5, 0.85, 1.3),
    "oval": Region(-1.1, -0.9, 1.1, 1.65),
    "nose": Region(-0.42, 0.15, 0.42, 0.78),
    "mouth": Region(-0.6, 0.75, 0.6, 1.35),
    "lower-face": Region(-1.0, 0.3, 1.0, 1.7),
    "left": Region(-1.15, -0.9, 0.0, 1.65),
    "right": Region(0.0, -0.9, 1.15, 1.65),
}
REGIONS = _PARTS | {"M1": _PARTS["brows"], "M2": _PARTS["eyes"], "M3": _PARTS["upper-face"], "M4": _PARTS["face"]}

# The mean face of CelebA, as shares of its frame.
LANDMARKS = ((0.365, 0.414), (0.635, 0.414), (0.5, 0.58), (0.38, 0.703), (0.62, 0.703))
EYES = (0.5, LANDMARKS[0][1])
EYES_TO_MOUTH = LANDMARKS[3][1] - LANDMARKS[0][1]
