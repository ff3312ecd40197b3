"""Two public-domain portraits, and a folder made from them, for trying the library with no dataset."""

from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps
from skimage import data

from tf_faces.datasets.cache_folder import private_cache_folder
from tf_faces.photos import io

_VIEWS = 48


def astronaut() -> np.ndarray:
    """Eileen Collins, by NASA."""
    return data.astronaut()


def admiral() -> np.ndarray:
    """Grace Hopper, by the US Navy. It comes with Matplotlib."""
    from matplotlib.cbook import get_sample_data

    return io.read(str(get_sample_data("grace_hopper.jpg", asfileobj=False))).pixels


def folder() -> Path:
    """Both portraits, turned, mirrored and lit in various ways. Its splits share them, so its scores mean nothing."""
    path, random = private_cache_folder().with_name("samples"), np.random.default_rng(0)
    portraits = cycle([Image.fromarray(astronaut()), Image.fromarray(admiral())])
    for number, (tilt, light) in enumerate(random.uniform((-8, 0.75), (8, 1.1), (_VIEWS, 2))):
        portrait = next(portraits)
        if not (file := path / f"{number:02d}.jpg").exists():
            view = ImageEnhance.Brightness(portrait.rotate(tilt, Image.Resampling.BICUBIC)).enhance(light)
            io.write(io.Photo(np.array(ImageOps.mirror(view) if number % 4 > 1 else view)), file)
    return path
