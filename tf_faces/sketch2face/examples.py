"""One example: a view of a portrait, its sketch, a text that is true of it and one that is not."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from tf_faces.datasets.cache import FRAME, WIDE
from tf_faces.photos.detect import HEAD_PER_FRAME, HEAD_RISE
from tf_faces.photos.head import Head
from tf_faces.priors.parser import map_file
from tf_faces.sketch2face import captions, scans, sketches
from tf_faces.sketch2face.portraits import Portrait
from tf_faces.sketch2face.sketches import Parts
from tf_faces.sketch2face.traits import Traits, claims, contradicted, denials

BACKDROP = np.array([0.53, 0.56, 0.6], np.float32)
_DARK_SKIN = np.array([0.49, 0.32, 0.24], np.float32)


@dataclass(frozen=True)
class Examples:
    """The options are those of `dataset`. `training` varies the view, the colours, the paper and the words."""

    portraits: Sequence[Portrait]
    training: bool
    size: int
    styles: Sequence[str]
    studio: bool

    def make(self, row: int, seed: Sequence[int]) -> dict[str, Any]:
        portrait, random = self.portraits[row], np.random.default_rng(seed)
        words = Random(int(random.integers(1 << 62)))
        photo, parsing, parts, sketch = self._view(portrait, random)

        traits, shown = portrait.traits, photo
        if self.training and self.studio and not portrait.captions:
            shown, traits = _recoloured(photo, parts, traits, random)
        said = captions.mentioned(traits, words) if self.training else traits
        if sketch is None:
            shares = np.array([sketches.STYLES[style] for style in self.styles])
            style = self.styles[np.searchsorted(np.cumsum(shares), random.uniform(0, shares.sum()))]
            # Where the text is silent on the hair, the shading may speak for it.
            sketch = sketches.draw(photo, parts, style, random, "hair" not in said and not portrait.captions)
        sketch = scans.full_strength(sketch)
        if self.studio:
            shown = _mixed(_backdrop(self.size), shown, parts.person)
        return {
            "photo": shown,
            "sketch": (sketches.worn(sketch, random) if self.training else sketch)[..., None],
            "parsing": parsing,
            **self._texts(portrait, said, traits, words),
        }

    def _view(self, portrait: Portrait, random: Generator) -> tuple[np.ndarray, np.ndarray, Parts, np.ndarray | None]:
        face, size = portrait.crop, self.size
        x, y, zoom, tilt = np.clip(random.standard_normal(4), -2, 2) * self.training
        centre = 0.5 + np.array([0.02 * x, 0.02 * y - HEAD_RISE * FRAME / WIDE])
        side = HEAD_PER_FRAME * FRAME / WIDE * np.exp(0.06 * zoom)
        if self.training and random.random() < 0.12:  # As close as a face crop.
            side, centre = side * random.uniform(0.7, 0.9), np.add(centre, (0, 0.03))
        mirrored = self.training and random.random() < 0.5

        def view(picture: np.ndarray, size: int, **options: Any) -> np.ndarray:
            head = Head(centre * len(picture), side * len(picture), 0.06 * tilt)
            sampled = head.sample(picture, size, **options)
            return cv2.flip(sampled, 1) if mirrored else sampled

        large = face.large and size > WIDE
        photo = view(_read(face.large_file if large else face.file, cv2.IMREAD_COLOR_RGB), size) / np.float32(255)
        labels = _read(map_file(face))
        # Above the photo's top edge the crop has streaks, which the parser takes for hair.
        labels[: max(0, round(-face.square.top / face.square.side * len(labels)))] = 0
        parts = Parts.of(view(labels, 128, smooth=False), size)
        sketch = None
        if portrait.sketch:
            drawn = _read(str(portrait.sketch))
            drawn = drawn if large else cv2.resize(drawn, (WIDE, WIDE), interpolation=cv2.INTER_AREA)
            sketch = view(drawn, size, fill=255)
        return photo, view(labels, 32, smooth=False), parts, sketch

    def _texts(self, portrait: Portrait, said: Traits, traits: Traits, random: Random) -> dict[str, Any]:
        own, denied = portrait.captions, denials(traits)
        # What a user's caption claims is unknown, so take it for false only if its own face plainly differs.
        others = [each for each in random.choices(self.portraits, k=12 * bool(own)) if claims(each.traits) @ denied]
        wrong = [caption for each in others for caption in each.captions if caption not in own]
        return {
            "text": random.choice(own) if own else captions.write(said, random, self.training),
            "wrong_text": wrong[0]
            if wrong
            else captions.write(contradicted(said, traits, random), random, self.training),
            "claims": claims(traits if own else said),
            "denials": denied,
        }


@cache
def _backdrop(side: int) -> np.ndarray:
    return np.tile(BACKDROP, (side, side, 1))


def _read(file: str, mode: int = cv2.IMREAD_GRAYSCALE) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.fromfile(file, np.uint8), mode))


def _mixed(under: np.ndarray, over: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return cv2.blendLinear(under, over, 1 - mask, mask)


def _recoloured(photo: np.ndarray, parts: Parts, traits: Traits, random: Generator) -> tuple[np.ndarray, Traits]:
    """Now and then grey for blond hair, or darker skin: the data has few grey-haired women or dark-skinned blonds."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    if traits.get("hair") == "grey" or (traits.get("hair") == "blond" and random.random() < 0.2):
        lift = max(1, 0.48 * parts.hair.sum() / (np.vdot(grey, parts.hair) + 1))  # Warm or dim light hides grey.
        silver = cv2.merge([np.minimum(grey * np.float32(min(lift, 1.4)), 1)] * 3)
        photo = _mixed(photo, silver, parts.hair * np.float32(random.uniform(0.7, 0.95)))
        traits = {**traits, "hair": "grey"}
    if traits.get("skin") in ("medium", "light") and random.random() < 0.13:
        mean = parts.skin.ravel() @ photo.reshape(-1, 3) / (parts.skin.sum() + 1) + 0.01
        sheen = cv2.merge([np.minimum(grey / mean.mean(), 2) ** 0.65] * 3)
        darker = cv2.transform(photo * sheen, np.diag(_DARK_SKIN * random.uniform(0.85, 1.05) / mean))
        # A wider mask, since a rim of light skin shows more than a rim of darkened hair. Eyes and teeth stay white.
        mask = np.clip(1.5 * parts.skin - 1.5 * np.maximum(parts.face - parts.skin - 0.15, 0), 0, 1)
        photo = _mixed(photo, np.minimum(darker, photo), mask)
        traits = {kind: value for kind, value in traits.items() if kind != "tint"} | {"skin": "dark"}
    return photo, traits
