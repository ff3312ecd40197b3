"""Each tab's example, made from NASA's public-domain portrait of Eileen Collins."""

import cv2
import numpy as np
from skimage import data


def portrait() -> np.ndarray:
    return data.astronaut()[:320, 64:384].copy()


def scan() -> np.ndarray:
    """Soft and grainy."""
    grain = np.random.default_rng(0).normal(0, 7, (320, 320, 1))
    return (cv2.GaussianBlur(portrait(), (0, 0), 1.5) + grain).clip(0, 255).astype(np.uint8)


def drawing() -> np.ndarray:
    """A colour dodge, faded out round the head."""
    grey = cv2.cvtColor(cv2.resize(portrait()[:240, 40:280], (480, 480)), cv2.COLOR_RGB2GRAY)
    ink = 1 - np.minimum(grey / (cv2.GaussianBlur(grey, (0, 0), 6) + 1.0), 1) ** 1.6
    oval = cv2.GaussianBlur(cv2.ellipse(np.zeros((480, 480)), (240, 215), (150, 200), 0, 0, 360, (1,), -1), (0, 0), 12)
    return np.dstack([np.rint(255 * (1 - ink * oval)).astype(np.uint8)] * 3)
