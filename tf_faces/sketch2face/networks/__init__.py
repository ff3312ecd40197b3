"""The networks of both recipes.

A generator takes `{"sketch", "text"}`, where the text is already a vector, and returns `photo`. The discriminator is
in two parts, so that one look at a photo serves for both its texts: a trunk from `photo` and `sketch` to 4×4
`features`, and a matcher from those and `text` to a `score`. Each asks by name for what it needs.
"""

from tf_faces.sketch2face.networks.common import PAPER_SIZE, PAPER_TEXT, SMALL_SIZE, SMALL_TEXT
from tf_faces.sketch2face.networks.paper import paper_generator, paper_image_encoder, paper_matcher, paper_trunk
from tf_faces.sketch2face.networks.small import (
    PaintParts,
    plain_trunk,
    small_generator,
    small_image_encoder,
    small_matcher,
    small_trunk,
)

__all__ = [
    "PAPER_SIZE",
    "PAPER_TEXT",
    "SMALL_SIZE",
    "SMALL_TEXT",
    "PaintParts",
    "paper_generator",
    "paper_image_encoder",
    "paper_matcher",
    "paper_trunk",
    "plain_trunk",
    "small_generator",
    "small_image_encoder",
    "small_matcher",
    "small_trunk",
]
