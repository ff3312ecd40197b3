"""Laying pictures out side by side, with captions."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Panel = tuple[str, np.ndarray]
_GAP, _CAPTION = 8, 24


def sheet(rows: Sequence[Sequence[Panel]], side: int = 256) -> np.ndarray:
    """Rows of captioned, square uint8 pictures. Tiny ones show their pixels; others are resized smoothly."""
    width, height = side + _GAP, side + _CAPTION
    page = Image.new("RGB", (max(map(len, rows)) * width + _GAP, len(rows) * height + _GAP), "white")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(14)
    for row, panels in enumerate(rows):
        for column, (caption, pixels) in enumerate(panels):
            left, top = _GAP + column * width, row * height
            method = Image.Resampling.NEAREST if len(pixels) < 64 else Image.Resampling.LANCZOS
            page.paste(Image.fromarray(pixels.squeeze()).resize((side, side), method), (left, top + _CAPTION))
            pen.text((left, top + 5), caption, "black", font)
    return np.asarray(page)
