"""Filling a hole from its edge, with no knowledge of faces."""

import cv2
import numpy as np

_BAND = 6


def telea(pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """OpenCV's, as the baseline. It reads a few pixels inside the hole, so those are blanked."""
    return cv2.inpaint(np.where(hole[..., None], np.uint8(128), pixels), hole.view(np.uint8), 3, cv2.INPAINT_TELEA)


def plain_fill(pixels: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """A copy, with the hole's edge carried inwards. What was in the hole is never read.

    Telea's method is slow and streaky on a wide hole, so it does only the rim, and the core is filled at a lower size.
    """
    result = pixels.copy()
    left, top, width, height = cv2.boundingRect(hole.view(np.uint8))
    window = np.s_[max(0, top - 32) : top + height + 32, max(0, left - 32) : left + width + 32]
    part, mask = result[window], hole[window].astype(np.uint8)
    part -= cv2.bitwise_and(part, part, mask=mask)
    cv2.copyTo(_spread(part, mask), mask, part)
    core = cv2.erode(mask, np.ones((2 * _BAND + 1,) * 2, np.uint8))
    part[:] = cv2.inpaint(part, mask - core, 3, cv2.INPAINT_TELEA)
    return result


def _spread(blanked: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The known colours, averaged over ever wider areas until they cover the hole."""
    size = mask.shape[::-1]
    half = [-(-length // 2) for length in size]
    known = cv2.merge([*cv2.split(blanked), 255 - 255 * mask])
    levels: list[np.ndarray] = [cv2.resize(known, half, interpolation=cv2.INTER_AREA).astype(np.float32)]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    colours: np.ndarray = np.zeros((1, 1, 3), np.float32)
    for level in reversed(levels):
        wider, weight = cv2.pyrUp(colours)[: len(level), : level.shape[1]], level[..., 3:] / 255
        doubt = np.maximum(0.5 - weight, 0) if level.size > 4 else 1e-9
        colours = (level[..., :3] + doubt * wider) / (weight + doubt)
    return cv2.resize(cv2.convertScaleAbs(colours), size, interpolation=cv2.INTER_LINEAR)
