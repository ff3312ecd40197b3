"""`tf-faces inpaint` on whole photos. DATA holds the folders celebamask and fairface. PSNR is on RGB, in the hole."""

import tempfile
from pathlib import Path

import numpy as np
import whole_photos as photos
from PIL import Image
from whole_photos import Photos

from tf_faces.evaluation.scores import Scores


def boxed(truths: Photos, box: tuple[int, int, int, int]) -> dict[str, float]:
    """The photos are blanked in the box, which is left, top, right and bottom."""
    left, top, right, bottom = box
    hole = np.zeros(truths[0].shape[:2], bool)
    hole[top:bottom, left:right] = True
    with tempfile.TemporaryDirectory() as scratch:
        Image.fromarray(hole).save(f"{scratch}/mask.png")
        given = [truth * ~hole[..., None] for truth in truths]
        results = photos.or_else(photos.run("inpaint", given, "--mask", f"{scratch}/mask.png"), given)
    return {
        "psnr": float(np.mean([photos.psnr(*pair, hole) for pair in zip(truths, results, strict=True)])),
        "sharpness": photos.sharpness(truths, results, [hole] * len(truths)),
    }


def eyes(data: Path, split: str, count: int) -> Scores:
    """A box of 144×48 on both eyes of a portrait of 320 pixels, and the same box at 512."""
    table = Scores()
    for side, box in {320: (88, 128, 232, 176), 512: (141, 205, 371, 282)}.items():
        table[f"{side} pixels"] = boxed(photos.portraits(data, split, side, count)[0], box)
    return table


def glasses(data: Path, split: str, count: int) -> Scores:
    """Those who wear glasses, by the dataset's labels, and as many who wear none."""
    (given, labels), table = photos.portraits(data, split, 512), Scores()
    wear = np.array([photos.of_parts(each, "glasses").mean() > 0.005 for each in labels])
    for name, places in {"glasses": np.flatnonzero(wear), "none": np.flatnonzero(~wear)[:count]}.items():
        before = [given[place] for place in places]
        after, heads = (
            photos.or_else(photos.run("inpaint", before, "--region", "glasses"), before),
            photos.heads_of(before),
        )
        table[name] = {
            "faces": len(before),
            "changed": sum(not np.array_equal(*pair) for pair in zip(before, after, strict=True)),
            "same person": photos.same_person(photos.embedded(before, heads), photos.embedded(after, heads)),
        }
    return table


def groups(data: Path, split: str, count: int) -> Scores:
    """A box on the eyes of FairFace's crops."""
    members = photos.fairface(data, split, count // 2)
    return {group: boxed([photo for photo, _ in each], (45, 50, 180, 95)) for group, each in members.items()}


if __name__ == "__main__":
    photos.command_line(__doc__, {part.__name__: part for part in (eyes, glasses, groups)})()
