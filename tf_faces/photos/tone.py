"""A print's colour: keeping that of a grey or toned one, and correcting a faded one."""

import cv2
import numpy as np

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_GRID = 32
_MIDDLE = np.pad(np.ones((20, 16), bool), ((6, 6), (8, 8))).ravel()  # The samples of the face itself.
_TONED = 2.3  # How far, in grey levels, a toned print's colours stray from its tone curve.
_CLIPPED = 0.3  # The percentage of each channel that `unfaded` lets go to black, and to white.
_WHITE, _CAST_KEPT = 245, 0.3  # The brightest thing in a portrait is often skin, which must not turn white.


def keep_tone(face: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The change, less any colour that a grey or toned face could not have. Both are in grey levels."""
    smooth = cv2.medianBlur(cv2.convertScaleAbs(face), 7)  # A mean across an edge would leave the tone curve.
    samples = cv2.resize(smooth, (_GRID, _GRID), interpolation=cv2.INTER_NEAREST).astype(np.float32)
    lights = (samples @ _LUMA).ravel()
    powers, tints = np.vander(lights / 255, 4), samples.reshape(-1, 3) - lights[:, None]
    # Fitted again without the worst samples, since a print may have a margin or writing of another colour.
    is_print = _MIDDLE
    for _ in range(3):
        curve = np.linalg.lstsq(powers[is_print], tints[is_print], rcond=1e-4)[0]
        strays = np.sqrt(np.square(tints - powers @ curve).mean(axis=1))
        is_print = strays <= (most := np.quantile(strays[_MIDDLE], 0.85))
    if max(most, np.quantile(strays, 0.6)) > _TONED:
        return change
    lights = lights[is_print]
    levels = np.arange(256, dtype=np.float32)
    table = np.vander(levels.clip(lights.min(), lights.max()) / 255, 4) @ curve
    before, step = face @ _LUMA, change @ _LUMA
    then, now = (table[np.rint(each).clip(0, 255).astype(np.uint8)] for each in (before + step, before))
    return (step[..., None] + np.round(then - now, 2)).astype(np.float32)


def unfaded(pixels: np.ndarray, alpha: np.ndarray | None = None) -> np.ndarray:
    """Each dye fades at its own rate. So each channel is stretched to full range, and then bent until greys agree."""
    step = max(1, round((pixels.size / 3e5) ** 0.5))
    samples: np.ndarray = cv2.medianBlur(pixels[::step, ::step], 3).reshape(-1, 3)
    if alpha is not None and (visible := alpha[::step, ::step].ravel() > 127).any():
        samples = samples[visible]
    low, high = np.percentile(samples, [_CLIPPED, 100 - _CLIPPED], axis=0)
    if (high - low).min() < 16:  # Nearly blank: all that could be stretched is noise.
        return pixels
    stretched = np.clip((np.arange(256)[:, None] - low) / (high - low), 0, 1)
    table = stretched ** _neutral_powers(np.take_along_axis(stretched, samples, axis=0))
    white = _WHITE * (high / high.max()) ** _CAST_KEPT
    return cv2.LUT(pixels, np.rint(white * table).astype(np.uint8)[:, None])


def _neutral_powers(colours: np.ndarray) -> np.ndarray:
    """From the least colourful of the mid-tones, since the mean of a portrait is skin and not grey."""
    middle = colours[np.abs(colours.mean(axis=1) - 0.5) < 0.3]
    if not len(middle):
        return np.ones(3)
    spread = np.ptp(middle, axis=1)
    grey = middle[spread <= np.quantile(spread, 0.25)].mean(axis=0).clip(0.05, 0.95)
    return np.clip(np.log(grey.mean()) / np.log(grey), 0.75, 1.33) ** 0.5
