"""From a drawing and a text to a portrait."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
import tensorflow as tf
from PIL import Image

from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.photos import crop, io
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import smallest_face
from tf_faces.photos.head import Head
from tf_faces.precision import fastest_precision
from tf_faces.sketch2face import scans
from tf_faces.sketch2face.locate import find_heads
from tf_faces.sketch2face.model import TGAN
from tf_faces.training.loading import resolve

PORTRAIT = 256
_LONGEST = 2048
_PLAIN_TEXT = "brown hair and light skin"  # So that the head's place does not depend on the user's text.


def render(
    sketch: io.PhotoLike,
    text: str,
    *,
    model: TGAN | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> np.ndarray:
    """The colour portrait of a drawn head, as 256×256 RGB uint8 pixels. Warns of words that the model doesn't know.

    Several heads give their portraits side by side.

    Args:
        sketch: A path, or a uint8 array, RGB or grey: a scan, or a photo of the paper.
        text: Such as "an older man with grey hair and dark skin". Up to 60 words.
        model: A `TGAN`, a preset's name or a `.keras` file.
        aligned: The picture is one head, so skip the search. The result has its size.
        min_face: The smallest face to look for, in pixels. By default, 6% of the short side.
    """
    return render_photo(sketch, text, model=model, aligned=aligned, min_face=min_face).warned()


def unknown_words(model: TGAN, text: str) -> list[str]:
    """Refuses a text that is too long."""
    if not isinstance(text, str):
        raise InputError(f"the text must be a string, got {type(text).__name__}")
    return model.text_encoder.unknown_words(text) if model.text_encoder else []


def render_photo(
    sketch: io.PhotoLike,
    text: str,
    *,
    model: TGAN | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> io.Edit:
    """`render`, with the count of heads, and the warning as `note`."""
    if isinstance(sketch, np.ndarray) and sketch.ndim == 2:
        sketch = np.dstack([sketch] * 3)
    network, drawing = _resolved(model), io.read(sketch)
    unknown, min_face = unknown_words(network, text), min_face and smallest_face(drawing.pixels, min_face)
    grey = scans.dark_on_light(drawing)
    height, width = grey.shape
    zoom = min(1, _LONGEST / max(height, width))
    white = scans.whitened(crop.resize(grey, max(1, round(zoom * width)), max(1, round(zoom * height))))

    if aligned:
        whole = Head(np.array(white.shape[::-1]) / 2, max(white.shape), 0.0)
        heads, recognised = [whole] if white.min() < scans.FAINTEST_INK else [], True
    else:
        heads, recognised = heads_in(network, white, min_face and zoom * min_face)
    if not heads:
        raise InputError(f"{drawing.name}: no drawing was found on the paper; scan it again, with darker lines")
    results = _portraits(network, white, heads, text)
    if aligned:
        spans = network.size * np.array([width, height]) / max(width, height)
        box = *(network.size - spans) / 2, *(network.size + spans) / 2
        pixels = np.array(Image.fromarray(results[0]).resize((width, height), Image.Resampling.LANCZOS, box))
    else:
        pixels = np.hstack([crop.resize(result, PORTRAIT, PORTRAIT, Image.Resampling.LANCZOS) for result in results])
    notes = [f"the model does not know these words: {', '.join(unknown)}"] * bool(unknown)
    notes += ["no face was recognised, so the head's place is a guess: is the drawing upright?"] * (not recognised)
    return io.Edit(io.Photo(pixels, drawing.name), len(heads), note="; ".join(notes))


def editor(model: PathLike | None, **options: Any) -> Editor:
    """`render_photo` for a batch, with the model loaded once."""
    network = _resolved(model)
    unknown_words(network, options["text"])  # So that too long a text is one error, and not one for each file.
    return partial(render_photo, model=network, **options)


def _resolved(model: TGAN | PathLike | None) -> TGAN:
    network = resolve(TGAN, model)
    _renderer(network, fixed=network is not model)  # The user cannot train a model that they only named.
    return network


def heads_in(model: TGAN, white: np.ndarray, min_face: float | None = None) -> tuple[list[Head], bool]:
    return find_heads(white, lambda guess: _portraits(model, white, [guess], _PLAIN_TEXT)[0], min_face)


def _portraits(model: TGAN, white: np.ndarray, heads: Sequence[Head], text: str) -> np.ndarray:
    paper = cv2.copyMakeBorder(white, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(255,))  # What a cut repeats.
    cuts = [scans.full_strength(head._replace(centre=head.centre + 1).cut(paper, model.size)) for head in heads]
    results = _renderer(model)(np.stack(cuts), [text.encode(errors="replace")] * len(heads))
    return np.rint(255 * results).astype(np.uint8)


def _renderer(model: TGAN, fixed: bool = False) -> Callable[..., np.ndarray]:
    specs = tf.TensorSpec((None, model.size, model.size)), tf.TensorSpec((None,), tf.string)
    return model.traced(_rendered, *specs, policy=fastest_precision(), fixed=fixed)


def _rendered(model: TGAN, sketches: tf.Tensor, texts: tf.Tensor) -> tf.Tensor:
    return model({"sketch": sketches, "text": texts})
