"""Sketches made from photos, in several styles. Tones are drawn at random, so that only the text can tell them."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from tf_faces.datasets.celebamask import CLASSES

STYLES = {"outline": 0.17, "lines": 0.28, "pencil": 0.22, "shaded": 0.23, "filter": 0.1}
_DIRECTIONS, _SHEET = 12, 384
_FACE = ("skin", "nose", "glasses", "eyes", "brows", "mouth", "lips")
_GROUPS = (CLASSES[1:], ("hair",), ("skin", "nose", "brows", "ears", "lips", "neck"), _FACE)
_MEMBERS = np.array([[name in group for group in _GROUPS] for name in CLASSES], np.float32)


class Parts(NamedTuple):
    """Soft masks. `skin` has the neck and the ears, and `face` has neither."""

    person: np.ndarray
    hair: np.ndarray
    skin: np.ndarray
    face: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, size: int) -> "Parts":
        person, *rest = cv2.split(cv2.resize(blur(_MEMBERS.take(labels, axis=0), 0.9), (size, size)))
        # Smoothed and drawn in, or a discriminator would ask for the parser's ragged edge.
        return cls(np.clip(1.9 * blur(person, 1.8) - 0.6, 0, 1), *rest)


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    """`sigma` is in pixels of a picture 128 wide."""
    sigma *= len(picture) / 128
    return cv2.GaussianBlur(picture, (2 * round(2.2 * sigma) + 1,) * 2, sigma)


def draw(photo: np.ndarray, parts: Parts, style: str, random: Generator, true_hair: bool = False) -> np.ndarray:
    """A uint8 sketch of a float photo. With `true_hair`, the hair's shading does follow its lightness."""
    between, grey = random.uniform, cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    skin, hair = (float(np.vdot(grey, mask) / (mask.sum() + 1e-3)) for mask in (parts.skin, parts.hair))
    if style == "filter":  # A colour dodge, as photo editors make sketches.
        return _inked(np.clip(1 - (grey + 0.02) / (blur(grey, between(2, 5)) + 0.02), 0, 1) * parts.person)

    fine, wide = blur(grey, sigma := between(0.45, 0.9)), blur(grey, sigma * between(1.8, 3))
    creases = (wide - fine) / (0.5 * wide + 0.5 * skin + 0.02)  # A ratio, and so the same for any skin.
    pressure = _clouds(len(grey), random)
    faintest = between(0.003, 0.02) if style == "shaded" else between(0.012, 0.06)
    kept = np.maximum(parts.face, between(0, 0.8) * parts.person) * (1 - parts.hair)
    lines = np.clip((creases * kept - faintest * (0.5 + pressure)) * between(6, 14 if style == "shaded" else 35), 0, 1)
    ink = np.maximum(lines, _outlines(parts, random) * np.clip(between(0.2, 1.6) + 1.5 * (pressure - 0.5), 0, 1))

    if style != "outline":
        darkness = np.clip(1 - 1.5 * hair + between(-0.2, 0.2), 0, 1) if true_hair else between(0, 1)
        strands = _strands(fine, wide, parts, random)
        if style == "shaded":
            light = np.clip(blur(grey, 2) / (hair + 0.03) - 1, -1, 1)
            fill = 0.2 + 0.7 * darkness**0.6 + between(0.04, 0.15) * strands - between(0, 0.25) * light
        else:
            fill = 0.15 + (strands - 1.3 + (1.9 if style == "pencil" else 0.9) * darkness) * between(0.3, 0.9)
        ink = np.maximum(ink, np.clip(fill, 0, between(0.6, 1)) * parts.hair)
    if style in ("pencil", "shaded"):
        shadows = np.clip(between(0.85, 1.25) - fine / (skin + 0.02), 0, 1) * between(0.2, 1) + between(0, 0.12)
        grain = 1 + between(0.05, 0.4) * _strokes(len(grey), random)[random.integers(_DIRECTIONS)]
        ink = 1 - (1 - ink) * (1 - np.clip(shadows * grain * kept, 0, 1))
    return _inked(ink)


def worn(sketch: np.ndarray, random: Generator) -> np.ndarray:
    """A float sketch with another pen, pressure or paper, and now and then ruled lines or stray marks."""
    ink, side = 1 - sketch, len(sketch)
    if (pen := random.random()) < 0.15:
        ink = np.minimum(blur(ink, 0.7) * random.uniform(1, 2.2), 1)
    elif pen < 0.25:
        ink = np.clip((ink - random.uniform(0.1, 0.35)) * 3, 0, 1)
    ink = ink ** random.uniform(0.75, 1.35) * random.uniform(0.8, 1.1)
    if (marks := random.random()) < 0.15:
        stray = np.zeros((side, side), np.uint8)
        if marks < 0.09:
            gap, slope = random.uniform(0.05, 0.2), random.normal(0, 0.04)
            ends = np.array([[(0, y), (1, y + slope)] for y in np.arange(random.uniform(0, gap), 1, gap)])
            ends = np.vstack([ends, ends[..., ::-1]]) if marks < 0.035 else ends
        else:
            ends = random.choice([0.05, 0.95], (2, 1, 2)) + random.normal(0, 0.12, (2, 3, 2))
        cv2.polylines(stray, list((side * ends).astype(np.int32)), False, (255,), 1, cv2.LINE_AA)
        ink = np.maximum(ink, stray * np.float32(random.uniform(0.1, 0.5 if marks < 0.09 else 0.8) / 255))
    if random.random() < 0.3:
        ink += random.uniform(0, 0.12) * _clouds(side, random) ** 2 + 0.02 * _strokes(side, random)[0]
    return np.clip(1 - ink, 0, 1)


def _inked(ink: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(1 - ink, alpha=255)


def _clouds(side: int, random: Generator) -> np.ndarray:
    return cv2.resize(random.random((7, 7), np.float32), (side, side))


def _outlines(parts: Parts, random: Generator) -> np.ndarray:
    """A line round the person, the hair and the face, of which an artist draws each whether or not it shows."""
    width, nearness = random.uniform(0.14, 0.3), []
    for mask in (parts.person, parts.hair, parts.face):
        nearness.append(np.abs(blur(mask, 1.2) - 0.5))
    return np.clip(1.3 - 1.3 * np.minimum.reduce(nearness) / width, 0, 1)


def _strands(fine: np.ndarray, wide: np.ndarray, parts: Parts, random: Generator) -> np.ndarray:
    """Strokes of unit variance that follow the hair: some its real strands, and some made up."""
    side, real = len(fine), (wide - fine) * parts.hair
    small = cv2.resize(np.sqrt(wide) + 0.5 * parts.hair, (64, 64), interpolation=cv2.INTER_AREA)
    across, down = cv2.Sobel(small, -1, 1, 0), cv2.Sobel(small, -1, 0, 1)
    moments = (across * across - down * down, 2 * across * down, cv2.resize(real * real, (64, 64)))
    cos, sin, energy = (cv2.resize(blur(moment, 4), (side, side)) for moment in moments)
    direction = (cv2.phase(cos, sin) * (_DIRECTIONS / 2 / np.pi) + 0.5).astype(np.uint8) % _DIRECTIONS
    made_up = np.empty_like(real)
    for angle, strokes in enumerate(_strokes(side, random)):
        cv2.copyTo(strokes, (direction == angle).view(np.uint8), made_up)
    share = random.uniform(0.15, 1)
    return share * real / np.sqrt(energy + 2e-6) + (1 - share**2) ** 0.5 * made_up


def _strokes(side: int, random: Generator) -> np.ndarray:
    top, left = random.integers(_SHEET - side, size=2)
    return _stroke_sheets()[:, top : top + side, left : left + side]


@cache
def _stroke_sheets() -> np.ndarray:
    """Noise that is smeared along each direction in turn, the first being upright."""
    noise, sheets = np.random.default_rng(0).standard_normal((_SHEET, _SHEET), np.float32), []
    y, x = np.mgrid[-12:13, -12:13]
    for angle in np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS:
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        sheet = cv2.filter2D(noise, -1, (1 - across**2 / 1.1) * np.exp(-(across**2) / 2.2 - along**2 / 70))
        sheets.append(sheet / sheet.std())
    return np.stack(sheets)
