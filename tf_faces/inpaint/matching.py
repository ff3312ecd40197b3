"""Giving a fill the sharpness and the grain of the photo round it. Both work in place, and within the hole alone."""

from collections.abc import Sequence

import cv2
import numpy as np

from tf_faces.photos import crop
from tf_faces.photos.head import Head
from tf_faces.photos.tone import keep_tone
from tf_faces.portraits import restorer
from tf_faces.portraits.frame import SIZE

_DETAIL = 1.0  # A fill is invented anyway.
_SOFTNESS = 0.75  # A network resolves about this share of the pixels that it draws.
_MOST_GAIN = 1.15
_SPREAD_PER_MEDIAN = 1.48  # Of a normal distribution's magnitudes.


def sharpen(pixels: np.ndarray, hole: np.ndarray, head: Head, heads: Sequence[Head], drawn_side: int) -> None:
    """The restorer adds the detail that a head drawn at `drawn_side` pixels lacks.

    It expects one softness all over, so the whole head is softened first. Outside the hole, its detail can then be
    held against the true one, and so a soft photo gets a soft fill.
    """
    face, outside = head.cut(pixels, SIZE), head.cut(255 * hole.view(np.uint8), SIZE) < 16
    side = min(round(_SOFTNESS * drawn_side), SIZE)
    soft = crop.resize(crop.resize(face, side, side), SIZE, SIZE).astype(np.float32)
    detail = restorer.restore(soft[None].astype(np.uint8), _DETAIL)[0] - soft
    share = head.share(heads, SIZE, crop.vignette(SIZE, SIZE / 10))
    true, made = (np.sum(np.square(each) * share * outside[..., None]) + SIZE for each in (face - soft, detail))
    change = soft + min(np.sqrt(true / made), _MOST_GAIN) * detail - face
    window = head.bounds.overlap(pixels)[0]
    before = pixels[window].copy()
    head.add(pixels, keep_tone(face, change) * share)
    np.copyto(pixels[window], before, where=~hole[window][..., None])


def add_grain(pixels: np.ndarray, hole: np.ndarray, head: Head, random: np.random.Generator) -> None:
    """Texture too fine for a network to draw, as strong as that of the skin beside the hole."""
    window = head.square.overlap(pixels)[0]
    inside, sigma = hole[window], 0.5 * head.side / SIZE

    def finest(plane: np.ndarray) -> np.ndarray:
        return plane - cv2.GaussianBlur(plane, (0, 0), sigma)

    texture = np.abs(finest(cv2.cvtColor(pixels[window], cv2.COLOR_RGB2GRAY).astype(np.float32)))
    reach = np.ones((round(head.side / 16) | 1,) * 2, np.uint8)
    beside = cv2.dilate(inside.astype(np.uint8), reach).view(bool) & ~inside
    if not beside.any():
        return
    # By the median, since the edges of hair and lips are not grain.
    true, made = (_SPREAD_PER_MEDIAN * float(np.median(texture[where])) for where in (beside, inside))
    grain = finest(cv2.GaussianBlur(random.standard_normal(inside.shape, np.float32), (0, 0), 0.3 * sigma))
    grain *= np.sqrt(max(true**2 - made**2, 0)) / grain.std() * inside
    pixels[window] = cv2.add(pixels[window], cv2.merge([grain] * 3), dtype=cv2.CV_8U)
