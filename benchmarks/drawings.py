"""How often the head of an artist's sketch is found: in the file as it is, and in a simulated phone's photo of it.

Also how far the colour named for the hair moves the skin, and the other way round.
DATA holds the folders fs2k and cuhk.
"""

import math
from pathlib import Path

import click
import cv2
import numpy as np
from numpy.random import Generator
from skimage.color import rgb2lab

from tf_faces.datasets.cache import FRAME, WIDE
from tf_faces.datasets.celebamask import CLASSES
from tf_faces.photos import crop, io
from tf_faces.photos.head import Head
from tf_faces.portraits.pretrained import parse
from tf_faces.sketch2face import TGAN, render, scans
from tf_faces.sketch2face.apply import heads_in
from tf_faces.sketch2face.portraits import Portrait, load_portraits

PAPERS = ((0.7, 0.7, 0.72), (0.9, 0.82, 0.6), (0.95, 0.93, 0.88), (0.6, 0.5, 0.35))


def true_head(portrait: Portrait) -> Head:
    left, top, side = portrait.crop.square
    return Head.round(crop.Square.around(left + side / 2, top + side / 2, side * FRAME / WIDE))


def photographed(drawing: io.Photo, head: Head, random: Generator) -> tuple[io.Photo, Head]:
    """Faint and off-centre on tinted paper, tilted, with a signature, a shadow and a table round it."""
    ink, zoom = scans.whitened(scans.dark_on_light(drawing)), random.uniform(350, 800) / max(drawing.pixels.shape)
    ink = cv2.resize(ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    page = np.full((1200, 900), 255, np.uint8)
    top, left = random.integers(20, np.subtract(page.shape, ink.shape) - (150, 20))
    page[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
    cv2.putText(page, "Study 3, May", (int(random.integers(400)), 1150), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 1.5, 0, 2)
    paper = (1 - random.uniform(0.35, 1) * (1 - page[..., None] / 255)) * random.choice(PAPERS)
    turn = cv2.getRotationMatrix2D((450, 600), random.uniform(-12, 12), random.uniform(0.75, 1.05))
    scene = cv2.warpAffine(paper, turn, (900, 1200), borderValue=random.uniform(0.1, 0.5) * np.array([1, 0.7, 0.5]))
    shadow = cv2.resize(random.uniform(0.6, 1, (4, 3)), (900, 1200), interpolation=cv2.INTER_CUBIC)[..., None]
    pixels = np.clip(255 * scene * shadow + random.normal(0, 3, shadow.shape), 0, 255).astype(np.uint8)
    centre = turn @ [*(zoom * head.centre + np.array([left, top])), 1]
    return io.Photo(pixels), Head(centre, head.side * zoom * math.hypot(*turn[0, :2]), 0.0)


def is_found(model: TGAN, drawing: io.Photo, truth: Head) -> bool:
    """One head, within a tenth of the side of the photo's, and within a quarter of its size."""
    heads, _ = heads_in(model, scans.whitened(scans.dark_on_light(drawing)))
    near = len(heads) == 1 and math.dist(heads[0].centre, truth.centre) < truth.side / 10
    return near and 0.8 < heads[0].side / truth.side < 1.25


def leak(drawing: io.Photo) -> np.ndarray:
    """In CIELAB: the skin's mean change from black hair to red, and the hair's from pale skin to dark."""
    pairs = [("black", "light"), ("red", "light"), ("brown", "pale"), ("brown", "dark")]
    faces = np.stack([render(drawing, f"{hair} hair and {skin} skin")[:, :256] for hair, skin in pairs])
    parts = cv2.resize(parse(faces[:1])[0], (256, 256)).argmax(axis=-1)
    masks = [parts == CLASSES.index(name) for name in ("skin", "hair")]
    changes = rgb2lab(faces[1::2]) - rgb2lab(faces[::2])
    return np.linalg.norm([change[mask].mean(axis=0) for change, mask in zip(changes, masks, strict=True)], axis=1)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--split", default="test", show_default=True)
def main(data: Path, split: str) -> None:
    model, random = TGAN.from_preset(), np.random.default_rng(0)
    for name in ("fs2k", "cuhk"):
        portraits = load_portraits(data / name, split)
        cases = [(io.read(each.drawing), true_head(each)) for each in portraits[:: math.ceil(len(portraits) / 110)]]
        scanned = np.mean([is_found(model, *case) for case in cases])
        phoned = np.mean([is_found(model, *photographed(*case, random)) for case in cases])
        print(f"{name}, {len(cases)} sketches: as they are {scanned:.0%}, photographed {phoned:.0%}")
        skin, hair = np.nanmean([leak(drawing) for drawing, _ in cases[::5]], axis=0)
        print(f"  On a fifth of them, the other part's colour moves skin by {skin:.1f} and hair by {hair:.1f}")


if __name__ == "__main__":
    main()
