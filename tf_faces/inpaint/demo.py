"""This task's row of `tf-faces demo`."""

import numpy as np

from tf_faces.inpaint.apply import fill, region_of
from tf_faces.photos import io
from tf_faces.photos.detect import find_faces
from tf_faces.photos.head import Head
from tf_faces.photos.sheet import Panel


def demo(portrait: np.ndarray) -> list[list[Panel]]:
    photo = io.read(portrait)
    face, panels = find_faces(photo)[0], []
    for region in ("eyes", "right"):
        hole = region_of(region, photo, [face.landmarks])
        holed = np.where(hole[..., None], np.uint8(255), portrait)
        panels += [("painted over", holed), ("tf-faces inpaint", fill(holed, hole))]
    return [[(caption, Head.of(face).cut(pixels, 256)) for caption, pixels in panels]]
