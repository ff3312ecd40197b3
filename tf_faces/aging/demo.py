"""This task's row of `tf-faces demo`."""

import numpy as np

from tf_faces.aging.apply import reage
from tf_faces.photos import io
from tf_faces.photos.detect import find_faces
from tf_faces.photos.head import Head
from tf_faces.photos.sheet import Panel


def demo(portrait: np.ndarray) -> list[list[Panel]]:
    head = Head.of(find_faces(io.read(portrait))[0])
    photos = {f"tf-faces age --to {age}": reage(portrait, age) for age in (20, 55, 75)} | {"original": portrait}
    return [[(caption, head.cut(photo, 256)) for caption, photo in photos.items()]]
