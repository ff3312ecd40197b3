"""Laying pictures out side by side, with captions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Panel = tuple[str, np.ndarray]
_GAP, _CAPTION = 8, 24


def labelled(batches: Mapping[str, Any]) -> list[list[Panel]]:
    """A row for each batch that is not empty, with its name over the first picture."""
    rows = ([(name * (place == 0), each) for place, each in enumerate(batch)] for name, batch in batches.items())
    return [row for row in rows if row]


def sheet(rows: Sequence[Sequence[Panel]], side: int = 256) -> np.ndarray:
    """Rows of captioned, square pictures: uint8, or floats of range 0–1. Tiny ones show their pixels."""
    width, height = side + _GAP, side + _CAPTION
    page = Image.new("RGB", (max(map(len, rows)) * width + _GAP, len(rows) * height + _GAP), "white")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(14)
    for row, panels in enumerate(rows):
        for column, (caption, picture) in enumerate(panels):
            pixels = np.asarray(picture)
            pixels = pixels if pixels.dtype == np.uint8 else np.rint(255 * pixels.clip(0, 1)).astype(np.uint8)
            left, top = _GAP + column * width, row * height
            method = Image.Resampling.NEAREST if len(pixels) <= 64 else Image.Resampling.LANCZOS
            page.paste(Image.fromarray(pixels.squeeze()).resize((side, side), method), (left, top + _CAPTION))
            pen.text((left, top + 5), caption, "black", font)
    return np.asarray(page)
