"""The cleaner: a light network that takes noise and JPEG blocks out of a whole photo, to match its restored faces."""

from itertools import product

import cv2
import numpy as np

from tf_faces.photos import crop
from tf_faces.photos.head import Head
from tf_faces.runtime import litert

TILE, _MARGIN = 256, 16
_PROBES = 9
_THUMBNAIL = 48  # A smaller photo is all detail, which would pass for noise.
_FAINT, _PLAIN = 1.1, 2.5  # Changes, in grey levels.
_BLOCKY, _TELLING = 1.5, 0.15


def verdict(pixels: np.ndarray, head: Head, restored: np.ndarray) -> bool | None:
    """Whether a photo is noisy, by how far the restorer's change to a face agrees with the cleaner's. None if unclear.

    The cleaner takes some of a sharp photo's texture for noise, but the restorer knows what a face should look like.
    """
    middle = head._replace(side=min(0.7 * head.side, TILE)).square
    face = crop.cut(pixels, middle)
    result = face.copy()
    head._replace(centre=head.centre - middle[:2]).add(result, restored - head.cut(pixels, len(restored)))
    ours = _cleaned_tile(face, crop.Square(0, 0, TILE))[: middle.side, : middle.side]
    step, wanted = (each - face.astype(np.float32) for each in (ours, result))
    energy = float(np.mean(step**2))
    agreement = float(np.mean(step * wanted)) / energy if energy > _FAINT**2 else 0
    return agreement > 0 if abs(agreement) > _TELLING else None


def cleaned(pixels: np.ndarray, verdict: bool | None) -> np.ndarray:
    """A photo without its noise and blocks. One that has none is returned itself.

    Where a face's `verdict` settles nothing, the noise or the blocks must be plain to see.
    """
    if verdict is False or (verdict is None and min(pixels.shape[:2]) < _THUMBNAIL):
        return pixels
    height, width = pixels.shape[:2]
    tiles = [crop.Square(left, top, TILE) for top, left in product(_starts(height), _starts(width))]
    probes = [tiles[place] for place in np.unique(np.linspace(0, len(tiles) - 1, _PROBES).round().astype(int))]
    done = {tile: _cleaned_tile(pixels, tile) for tile in probes}
    changes = (_change_by_patch(pixels[tile.overlap(pixels)[0]], done[tile]) for tile in probes)
    # Noise is everywhere, but texture leaves some patches alone.
    is_noisy = verdict or np.percentile(np.concatenate(list(changes)), 25) > _PLAIN
    if not (is_noisy or _blockiness(pixels) > _BLOCKY):
        return pixels
    result = np.empty_like(pixels)
    for tile in tiles:  # Each covers the far margin of the one before, and leaves out its own near one.
        down, across = (_MARGIN * (start > 0) for start in (tile.top, tile.left))
        window = result[tile.top + down : tile.top + TILE, tile.left + across : tile.left + TILE]
        own = done[tile] if tile in done else _cleaned_tile(pixels, tile)
        window[:] = own[down:, across:][: window.shape[0], : window.shape[1]]
    return cv2.transform(result, np.full((3, 3), 1 / 3)) if crop.is_grey(pixels) else result


def _change_by_patch(part: np.ndarray, result: np.ndarray) -> np.ndarray:
    """The root-mean-square change of each patch of about 16×16 pixels."""
    squares = np.square(result[: part.shape[0], : part.shape[1]] - part.astype(np.float32)).mean(axis=-1)
    patches = [-(-length // 16) for length in squares.shape[::-1]]
    return np.sqrt(cv2.resize(squares, patches, interpolation=cv2.INTER_AREA)).ravel()


def _blockiness(pixels: np.ndarray) -> float:
    """How much larger the steps between columns are at every eighth one, where JPEG's blocks meet."""
    rows = pixels[:: 1 + len(pixels) // 200, :, 1].astype(np.float32)
    steps = np.minimum(np.abs(np.diff(rows, axis=1)), 8).mean(axis=0)
    if len(steps) < 64:
        return 1
    phases = steps[: len(steps) // 8 * 8].reshape(-1, 8).mean(axis=0)
    return float(phases.max() / (np.median(phases) + 0.1))


def _starts(length: int) -> range:
    return range(0, max(1, length - 2 * _MARGIN), TILE - 2 * _MARGIN)


def _cleaned_tile(pixels: np.ndarray, tile: crop.Square) -> np.ndarray:
    # Mirrored past the photo's edge, since a repeated edge would have no noise in it.
    part = pixels[tile.overlap(pixels)[0]]
    padded = cv2.copyMakeBorder(part, 0, TILE - part.shape[0], 0, TILE - part.shape[1], cv2.BORDER_REFLECT)
    return litert.load("cleaner")(tile=padded[None])["cleaned"][0]
