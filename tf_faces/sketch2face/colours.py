"""Measuring hair and skin under the parser's masks, in CIELAB, and naming what is measured."""

from typing import NamedTuple

import cv2
import numpy as np

from tf_faces.datasets.celebamask import CLASSES

# The medians of CelebA's training faces with each label. It has no label for red, which was set by eye.
HAIR = {
    "black": (9.5, 1.3, 2.0),
    "brown": (22.6, 7.0, 11.2),
    "blond": (51.6, 6.8, 19.9),
    "grey": (47.7, 3.7, 8.1),
    "red": (33.0, 27.0, 26.0),
}
SKIN = {"dark": 44, "dusky": 53, "medium": 63, "light": 75, "pale": 101}  # The lightness that each stays under.
_LEAST_HAIR = 0.02


class Colouring(NamedTuple):
    """What is measured of a head. Colours are medians, or NaN. The rest but `highlight` are shares of the picture."""

    hair: np.ndarray
    skin: np.ndarray
    highlight: float  # The lightness of the face's brightest hundredth: low in a dim photo, whatever the skin.
    low_hair: float
    glasses: float
    hat: float

    @classmethod
    def unpacked(cls, values: np.ndarray) -> "Colouring":
        return cls(values[:3], values[3:6], *values[6:].tolist())

    @property
    def has_colour(self) -> bool:
        return bool(np.hypot(*self.skin[1:]) > 6)

    @property
    def hue(self) -> float:
        """The skin's, in degrees: pink is about 40 and yellow 65."""
        return float(np.degrees(np.arctan2(self.skin[2], self.skin[1])))

    @property
    def hair_distances(self) -> dict[str, float]:
        return dict(zip(HAIR, np.linalg.norm(self.hair - list(HAIR.values()), axis=1).tolist(), strict=True))

    @property
    def hair_name(self) -> str | None:
        distances = self.hair_distances
        return None if np.isnan(self.hair[0]) else min(distances, key=distances.__getitem__)

    @property
    def skin_name(self) -> str | None:
        return next((name for name, bound in SKIN.items() if self.skin[0] < bound), None)


def measure(pixels: np.ndarray, parsing: np.ndarray) -> Colouring:
    """For uint8 RGB pixels, and a map of `CLASSES` of any size."""
    small = cv2.resize(pixels, parsing.shape, interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small / np.float32(255), cv2.COLOR_RGB2LAB)
    hair, skin, glasses, hat = (parsing == CLASSES.index(name) for name in ("hair", "skin", "glasses", "hat"))
    face = (parsing > 0) & (parsing < CLASSES.index("hair"))
    return Colouring(
        np.median(lab[hair], axis=0) if hair.mean() > _LEAST_HAIR else np.full(3, np.nan),
        np.median(lab[skin], axis=0) if skin.any() else np.full(3, np.nan),
        float(np.percentile(lab[face, 0], 99)) if face.any() else 0.0,
        *(float(mask.sum() / parsing.size) for mask in (hair[len(hair) * 5 // 8 :], glasses, hat)),
    )
