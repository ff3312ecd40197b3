"""This task's row of `tf-faces demo`."""

import numpy as np

from tf_faces.photos import io
from tf_faces.photos.detect import find_faces
from tf_faces.photos.head import Head
from tf_faces.photos.sheet import Panel
from tf_faces.priors import parser
from tf_faces.sketch2face import sketches
from tf_faces.sketch2face.apply import render

_TEXTS = ("blond hair and light skin", "black hair and olive skin", "older, with grey hair")


def sketch_of(portrait: np.ndarray) -> np.ndarray:
    """A 128×128 shaded sketch of the photo's first head."""
    head = Head.of(find_faces(io.read(portrait))[0]).cut(portrait, 128) / np.float32(255)
    parts = sketches.Parts.of(parser.parse_heads(parser.pretrained(), head[None], 128).numpy()[0], 128)
    return sketches.draw(head, parts, "shaded", np.random.default_rng(7))


def demo(portrait: np.ndarray) -> list[list[Panel]]:
    sketch = sketch_of(portrait)
    return [[("a sketch", sketch), *((f'"{text}"', render(sketch, text, aligned=True)) for text in _TEXTS)]]
