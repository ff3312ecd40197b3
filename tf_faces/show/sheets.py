"""Sheets of pictures."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np
import PIL.Image
from IPython.display import Image
from matplotlib import colormaps

from tf_faces.photos.sheet import labelled, sheet

_MOST = 6


def pictures(captioned: Mapping[Any, Any], side: int = 192) -> Image:
    """Square pictures side by side, each under its key."""
    return _picture(sheet([[(str(caption), picture) for caption, picture in captioned.items()]], side))


def batches(named: Mapping[str, Any]) -> Image:
    """A row for each batch, of its first few pictures."""
    return _picture(sheet(labelled({name: batch[:_MOST] for name, batch in named.items()}), 128))


def parts(maps: Any) -> np.ndarray:
    """A batch of parsing maps, of class numbers or of logits, in a colour for each class."""
    classes = np.asarray(maps).argmax(axis=-1) if np.ndim(maps) == 4 else np.asarray(maps)
    return colormaps["tab20"](classes, bytes=True)[..., :3]


def _picture(pixels: np.ndarray) -> Image:
    PIL.Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=92, subsampling=0)
    return Image(file.getvalue())
