"""Pictures to time the tasks on."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage.data import astronaut

from tf_faces.photos import io

TEXT = "an older man with grey hair and dark skin"


def astronauts(width: int, height: int, rows: int = 1) -> np.ndarray:
    """So many rows of the portrait, the last copy of each cut off, with a camera's grain."""
    side = height // rows
    tile = np.asarray(Image.fromarray(astronaut()).resize((side, side)))
    pixels = np.tile(tile, (rows + 1, 1 + width // side, 1))[:height, :width]
    return np.minimum(pixels, 251) + np.random.default_rng(0).integers(0, 5, pixels.shape, np.uint8)


def with_small_faces(pixels: np.ndarray) -> np.ndarray:
    """A grey picture of that size, with twelve faces of about 100 pixels."""
    picture = np.full_like(pixels, 128)
    picture[:1536, :2048] = np.tile(astronaut(), (3, 4, 1))
    return picture


def over_the_face(pixels: np.ndarray) -> np.ndarray:
    """A mask for one row of `astronauts`."""
    mask, unit = np.zeros(pixels.shape[:2], bool), len(pixels) / 512
    mask[round(82 * unit) : round(158 * unit), round(190 * unit) : round(260 * unit)] = True
    return mask


def for_command(command: str, pixels: np.ndarray) -> np.ndarray:
    """A photo, or for `sketch2face` its colour dodge on yellowed paper."""
    if command != "sketch2face":
        return pixels
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    dodged = cv2.divide(grey, cv2.blur(grey, (7 + len(grey) // 60,) * 2), scale=255)
    return cv2.merge([cv2.convertScaleAbs(dodged, alpha=tint) for tint in (0.9, 0.85, 0.7)])


def write_portraits(source: Path, folder: Path, count: int, command: str = "", shrink: int = 1) -> Path:
    """A dataset's last photos, each trimmed by a few pixels, since a real folder has many sizes."""
    folder.mkdir()
    for place, file in enumerate(io.list_photos(source)[-count:]):
        pixels = for_command(command, io.read(file).pixels[place % 13 :, place % 11 :])
        Image.fromarray(pixels).reduce(shrink).save(folder / file.name, quality=90)
    return folder
