"""From a drawing and a text to a portrait."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
import tensorflow as tf
from PIL import Image

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.errors import InputError
from tf_faces.files import PathLike
from tf_faces.photos import crop, io
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import smallest_face
from tf_faces.photos.head import Head
from tf_faces.portraits import pretrained
from tf_faces.precision import fastest_precision
from tf_faces.sketch2face import captions, framing, reading, scans
from tf_faces.sketch2face.locate import find_heads
from tf_faces.sketch2face.model import TGAN
from tf_faces.sketch2face.text import words_in
from tf_faces.training.loading import resolve

PORTRAIT = 256
_FINISH = 0.75  # The restorer's detail.
_HAIR_AND_SKIN = np.array([(name == "hair", name not in ("hair", "hat")) for name in CLASSES], np.float32)
_LONGEST = 2048
_PLAIN_TEXT = "brown hair and light skin"  # So that the head's place does not depend on the user's text.


def render(
    sketch: io.PhotoLike,
    text: str,
    *,
    on_drawing: bool = False,
    model: TGAN | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> np.ndarray:
    """The colour portrait of a drawn head, as 256×256 RGB uint8 pixels. Warns of words that it cannot follow.

    Several heads give their portraits side by side.

    Args:
        sketch: A path, or a uint8 array, RGB or grey: a scan, or a photo of the paper.
        text: Such as "an older man with grey hair and dark skin". Up to 60 words.
        on_drawing: Give the result the drawing's own frame and size, so that one can be laid over the other.
        model: A `TGAN`, a preset's name or a `.keras` file.
        aligned: The picture is one head, so skip the search. The result has its size.
        min_face: The smallest face to look for, in pixels. By default, 6% of the short side.
    """
    return render_photo(sketch, text, on_drawing=on_drawing, model=model, aligned=aligned, min_face=min_face).warned()


def _read(model: TGAN, text: str) -> tuple[reading.Reading, list[str]]:
    """What a text asks for, and notes on what cannot be followed. Refuses a text that is too long."""
    if not isinstance(text, str):
        raise InputError(f"the text must be a string, got {type(text).__name__}")
    if not model.text_encoder:
        return reading.Reading(), []
    unknown = model.text_encoder.unknown_words(text)
    # Words that it learnt from its user's own captions may mean anything, so a text with those is left as it is.
    if set(words_in([text])[0]) - {*unknown, *captions.vocabulary()}:
        said = reading.Reading([text])
    else:
        said = reading.read(text)
        given, undrawn = words_in([said.naming("hair", "skin"), " ".join(said.undrawn)])
        unknown = [word for word in unknown if word in given and word not in undrawn]
    notes = [f"the model does not know these words: {', '.join(unknown)}"] * bool(unknown)
    return said, notes + [f"it cannot draw {', '.join(said.undrawn)}"] * bool(said.undrawn)


def render_photo(
    sketch: io.PhotoLike,
    text: str,
    *,
    on_drawing: bool = False,
    model: TGAN | PathLike | None = None,
    aligned: bool = False,
    min_face: float | None = None,
) -> io.Edit:
    """`render`, with the count of heads, and the warning as `note`."""
    if isinstance(sketch, np.ndarray) and sketch.ndim == 2:
        sketch = np.dstack([sketch] * 3)
    network, drawing = _resolved(model), io.read(sketch)
    (said, notes), min_face = _read(network, text), min_face and smallest_face(drawing.pixels, min_face)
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
    if aligned:
        portrait = _portrait(network, framing.cut(white, heads[0], network.size), said)
        spans = PORTRAIT * np.array([width, height]) / max(width, height)
        box = *(PORTRAIT - spans) / 2, *(PORTRAIT + spans) / 2
        pixels = np.array(Image.fromarray(portrait).resize((width, height), Image.Resampling.LANCZOS, box))
    else:
        frames, cuts = zip(*(framing.whole(head, white, network.size) for head in heads), strict=True)
        portraits = [_portrait(network, cut, said) for cut in cuts]
        places = [frame.scaled(1 / zoom) for frame in frames]
        pixels = _in_place(portraits, places, height, width) if on_drawing else np.hstack(portraits)
    notes += ["no face was recognised, so the head's place is a guess: is the drawing upright?"] * (not recognised)
    return io.Edit(io.Photo(pixels, drawing.name), len(heads), note="; ".join(notes))


def editor(model: PathLike | None, **options: Any) -> Editor:
    """`render_photo` for a batch, with the model loaded once."""
    network = _resolved(model)
    _read(network, options["text"])  # So that too long a text is one error, and not one for each file.
    return partial(render_photo, model=network, **options)


def _resolved(model: TGAN | PathLike | None) -> TGAN:
    network = resolve(TGAN, model)
    _renderer(network, fixed=network is not model)  # The user cannot train a model that they only named.
    return network


def heads_in(model: TGAN, white: np.ndarray, min_face: float | None = None) -> tuple[list[Head], bool]:
    def rendered(guess: Head) -> np.ndarray:
        photo, _ = _renderer(model)(framing.cut(white, guess, model.size)[None], [_PLAIN_TEXT.encode()])
        return cv2.convertScaleAbs(photo[0], alpha=255)

    return find_heads(white, rendered, min_face)


def _portrait(model: TGAN, sketch: np.ndarray, said: reading.Reading) -> np.ndarray:
    """Hair and skin each come from a rendering that was told no other colour, or one would tint the other."""
    texts = [said.naming(*parts) for parts in (("hair", "skin"), ("hair",), ("skin",))]
    distinct = list(dict.fromkeys(texts))
    photos, parts = _renderer(model)(
        np.stack([sketch] * len(distinct)), [each.encode(errors="replace") for each in distinct]
    )
    both, hair, skin = (photos[distinct.index(text)] for text in texts)
    photo = both + parts[0, ..., :1] * (hair - both) + parts[0, ..., 1:] * (skin - both)
    soft = crop.resize(cv2.convertScaleAbs(photo.clip(0, 1), alpha=255), PORTRAIT, PORTRAIT)
    return soft if model.size >= PORTRAIT else pretrained.restore(soft[None], _FINISH)[0]


def _in_place(portraits: Sequence[np.ndarray], heads: Sequence[Head], height: int, width: int) -> np.ndarray:
    """Each portrait where its head was drawn, on their plain backdrop."""
    backdrop = np.median(portraits[0][: PORTRAIT // 8, [0, -1]], axis=(0, 1)).astype(np.uint8)
    page = np.full((height, width, 3), backdrop)
    for portrait, head in zip(portraits, heads, strict=True):
        head.add(page, (portrait - backdrop.astype(np.float32)) * head.share(heads, PORTRAIT))
    return page


def _renderer(model: TGAN, fixed: bool = False) -> Callable[..., tuple[np.ndarray, np.ndarray]]:
    specs = tf.TensorSpec((None, model.size, model.size)), tf.TensorSpec((None,), tf.string)
    return model.traced(_rendered, *specs, policy=fastest_precision(), fixed=fixed)


def _rendered(model: TGAN, sketches: tf.Tensor, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The photos, and how much of each pixel is hair and how much skin. Both are 0 if the generator does not say."""
    made = model.stages({"sketch": sketches, "text": texts})
    photos = tf.clip_by_value(made["photo"], 0, 1)
    if "parsing" not in made:
        return photos, tf.zeros_like(photos[..., :2])
    shares = tf.nn.softmax(tf.image.resize(tf.cast(made["parsing"], tf.float32), photos.shape[1:3]))
    return photos, tf.tensordot(shares, _HAIR_AND_SKIN, 1)
