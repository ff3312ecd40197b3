"""From a drawing and a text to a portrait."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
from PIL import Image

from tf_faces.errors import InputError
from tf_faces.photos import crop, io
from tf_faces.photos.batch import Editor
from tf_faces.photos.detect import FaceNumbers, chosen, smallest_face
from tf_faces.photos.head import Head
from tf_faces.portraits import restorer
from tf_faces.runtime.choosing import Models
from tf_faces.runtime.network import Network
from tf_faces.sketch2face import captions, framing, reading, scans
from tf_faces.sketch2face.locate import find_heads
from tf_faces.sketch2face.words import numbered, unknown_words, words_in

MODELS = Models({"tf_faces.sketch2face.model:TGAN": ("tgan",)}, "tgan")
PORTRAIT = 256
_FINISH = 0.75  # The restorer's detail.
_LONGEST = 2048
_PLAIN_TEXT = "brown hair and light skin"  # So that the head's place does not depend on the user's text.


def render(
    sketch: io.PhotoLike,
    text: str,
    *,
    on_drawing: bool = False,
    model: Any = None,
    aligned: bool = False,
    min_face: float | None = None,
    face: FaceNumbers = None,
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
        face: The number of the face to edit, or several, counted from 1 on the left. By default, all.
    """
    options: dict[str, Any] = {"model": model, "aligned": aligned, "min_face": min_face, "face": face}
    return render_photo(sketch, text, on_drawing=on_drawing, **options).warned()


def understood(text: str, model: Any = None) -> tuple[str, list[str]]:
    """A text as the model is told it, and notes on what was left out."""
    network = MODELS.network(model)
    said, notes = _read(network, text)
    (words,) = words_in([said.naming("hair", "skin")])
    return " ".join(word for word in words if word in network.facts["vocabulary"]), notes


def _read(model: Network, text: str) -> tuple[reading.Reading, list[str]]:
    """What a text asks for, and notes on what cannot be followed. Refuses a text that is too long."""
    if not isinstance(text, str):
        raise InputError(f"the text must be a string, got {type(text).__name__}")
    if not model.facts["vocabulary"]:
        return reading.Reading(), []
    unknown = unknown_words(text, model.facts["vocabulary"])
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
    model: Any = None,
    aligned: bool = False,
    min_face: float | None = None,
    face: FaceNumbers = None,
) -> io.Edit:
    """`render`, with the count of heads, and the warning as `note`."""
    if isinstance(sketch, np.ndarray) and sketch.ndim == 2:
        sketch = np.dstack([sketch] * 3)
    network, drawing = MODELS.network(model), io.read(sketch)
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
    count, heads = len(heads), chosen(heads, range(len(heads)), face, drawing.name)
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
    return io.Edit(io.Photo(pixels, drawing.name), count, count - len(heads), note="; ".join(notes))


def editor(**options: Any) -> Editor:
    """`render_photo` for a batch."""
    _read(options["model"], options["text"])  # So that too long a text is one error, and not one for each file.
    return partial(render_photo, **options)


def heads_in(model: Network, white: np.ndarray, min_face: float | None = None) -> tuple[list[Head], bool]:
    def rendered(guess: Head) -> np.ndarray:
        photo, _ = _rendered(model, framing.cut(white, guess, model.size), [_PLAIN_TEXT])
        return cv2.convertScaleAbs(photo[0], alpha=255)

    return find_heads(white, rendered, min_face)


def _portrait(model: Network, sketch: np.ndarray, said: reading.Reading) -> np.ndarray:
    """Hair and skin each come from a rendering that was told no other colour, or one would tint the other."""
    texts = [said.naming(*parts) for parts in (("hair", "skin"), ("hair",), ("skin",))]
    distinct = list(dict.fromkeys(texts))
    photos, parts = _rendered(model, sketch, distinct)
    both, hair, skin = (photos[distinct.index(text)] for text in texts)
    photo = both + parts[0, ..., :1] * (hair - both) + parts[0, ..., 1:] * (skin - both)
    soft = crop.resize(cv2.convertScaleAbs(photo.clip(0, 1), alpha=255), PORTRAIT, PORTRAIT)
    return soft if model.size >= PORTRAIT else restorer.restore(soft[None], _FINISH)[0]


def _in_place(portraits: Sequence[np.ndarray], heads: Sequence[Head], height: int, width: int) -> np.ndarray:
    """Each portrait where its head was drawn, on their plain backdrop."""
    backdrop = np.median(portraits[0][: PORTRAIT // 8, [0, -1]], axis=(0, 1)).astype(np.uint8)
    page = np.full((height, width, 3), backdrop)
    for portrait, head in zip(portraits, heads, strict=True):
        head.add(page, (portrait - backdrop.astype(np.float32)) * head.share(heads, PORTRAIT))
    return page


def _rendered(model: Network, sketch: np.ndarray, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """A photo for each text, and how much of each pixel is hair and how much skin."""
    made = model(sketch=np.stack([sketch[..., None]] * len(texts)), words=numbered(texts, model.facts["vocabulary"]))
    return made["photo"], made["parts"]
