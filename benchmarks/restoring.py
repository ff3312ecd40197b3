"""`tf-faces restore` on spoilt portraits. DATA holds the folders celebamask, fairface and fgnet.

Scores are on the Y channel over the face, and gains are over the spoilt input. `scans` writes sheets to runs/scans.
"""

from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import whole_photos as photos
from PIL import Image
from whole_photos import Photos, luma, psnr

from tf_faces.evaluation.scores import Scores
from tf_faces.photos import crop, io
from tf_faces.portraits.data import sharpness

SIDE = 256
DETAILS = {"detail 0": ["--detail", "0"], "default": []}


def jpeg(photo: np.ndarray, quality: int) -> np.ndarray:
    Image.fromarray(photo).save(file := BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def scanned(photo: np.ndarray) -> np.ndarray:
    grain = np.random.default_rng(photo.sum()).normal(0, 6, (*photo.shape[:2], 1))
    return jpeg(np.rint(cv2.GaussianBlur(photo, (0, 0), 1.4) + grain).clip(0, 255).astype(np.uint8), 80)


SPOILERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "blurred": lambda photo: cv2.GaussianBlur(photo, (0, 0), 2.2),
    "scanned": scanned,
    "enlarged": lambda photo: crop.resize(jpeg(crop.resize(photo, 72, 72), 45), len(photo), len(photo)),
}
FILTERS: dict[str, Callable[..., np.ndarray]] = {
    f"Pillow {method.name.lower()}": lambda photo, side, method=method: crop.resize(photo, side, side, method)
    for method in Image.Resampling
} | {
    f"OpenCV {name}": lambda photo, side, name=name: cv2.resize(
        photo, (side, side), interpolation=getattr(cv2, f"INTER_{name.upper()}")
    )
    for name in ("nearest", "linear", "cubic", "area", "lanczos4")
}


def faces(data: Path, split: str, count: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    truths, labels = photos.portraits(data, split, SIDE, count)
    return truths, [
        photos.of_parts(each, "skin", "nose", "glasses", "eyes", "brows", "mouth", "lips") for each in labels
    ]


def scores(truths: Photos, results: Photos, masks: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([psnr(luma(a), luma(b), mask) for a, b, mask in zip(truths, results, masks, strict=True)])


def restored(given: Photos, *options: str) -> list[np.ndarray]:
    return photos.or_else(photos.run("restore", given, "--scale", "1", *options), given)


def spoilt(data: Path, split: str, count: int) -> Scores:
    """`rest` is the gain outside the face. For clean photos, the scores are distances from the input."""
    (truths, masks), table = faces(data, split, count), Scores()
    for name, spoil in (SPOILERS | {"clean": None}).items():
        given = list(map(spoil, truths)) if spoil else truths
        for detail, options in DETAILS.items():
            results, row = restored(given, *options), table.setdefault(name, {})
            for part, where in (("", masks), (" rest", [~mask for mask in masks])):
                before = scores(truths, given, where) if spoil else 0
                row[detail + part] = float(np.mean(scores(truths, results, where) - before))
            row[f"{detail} sharpness"] = photos.sharpness(truths, results, masks)
    return table


def shrunk(data: Path, split: str, count: int) -> Scores:
    """Gains over bicubic, and how often dlib sees the same person."""
    (truths, masks), table = faces(data, split, count // 5), Scores()
    heads = photos.heads_of(truths)
    same = partial(photos.same_person, photos.embedded(truths, heads))
    for scale in (2, 4, 8):
        for name, shrink in FILTERS.items():
            small = [shrink(truth, SIDE // scale) for truth in truths]
            plain = [crop.resize(each, SIDE, SIDE) for each in small]
            row = table[f"{scale}× {name}"] = {"same by bicubic": same(photos.embedded(plain, heads))}
            for detail, options in DETAILS.items():
                found = photos.run("restore", small, "--scale", str(scale), *options)
                results = photos.or_else(found, plain)
                row[detail] = float(np.mean(scores(truths, results, masks) - scores(truths, plain, masks)))
            row |= {"same": same(photos.embedded(results, heads)), "missed": sum(each is None for each in found)}
    return table


def groups(data: Path, split: str, count: int) -> Scores:
    """The default's gains on FairFace's groups, in the middle of each crop."""
    table = Scores()
    for group, members in photos.fairface(data, split, count // 2).items():
        truths = [photo for photo, _ in members]
        masks = [np.pad(np.ones((len(truths[0]) - 80,) * 2, bool), 40)] * len(truths)
        for name in ("scanned", "enlarged"):
            given = list(map(SPOILERS[name], truths))
            gains = scores(truths, restored(given), masks) - scores(truths, given, masks)
            table.setdefault(name, {})[group] = float(gains.mean())
    return table


def faded(data: Path, split: str, count: int) -> Scores:
    """RGB PSNR of the whole photo, before and after `--unfade`."""
    truths, table = faces(data, split, count // 3)[0], Scores()
    # Each dye's black point, white point and gamma.
    prints = {"flat": (60, 200, 1), "red": ((95, 45, 40), (245, 205, 185), (0.8, 1.05, 1.1))}
    for name, (low, high, gamma) in prints.items():
        given = [np.uint8(low + np.subtract(high, low) * (truth / 255) ** gamma) for truth in truths]
        results = {"before": given, "after": restored(given, "--unfade")}
        table[name] = {when: float(np.mean(list(map(psnr, truths, each)))) for when, each in results.items()}
    return table


def scans(data: Path, split: str, count: int) -> Scores:
    """The softer half of sixty FG-NET photos, evenly spread, each beside its result in a random order."""
    files, random = io.list_photos(data / "fgnet" / "images"), np.random.default_rng(0)
    spread = [io.read(file).pixels for file in files[7 :: len(files) // 60][:60]]
    heads = zip(photos.heads_of(spread), spread, strict=True)
    order = np.argsort([sharpness(head.cut(photo, SIDE)[..., 1]) for head, photo in heads])
    given = [spread[place] for place in sorted(order[:30])]
    plain = [crop.enlarge(photo, 2) for photo in given]
    results, ours = photos.or_else(photos.run("restore", given, "--scale", "2"), plain), random.integers(2, size=30)
    rows = []
    for number, (head, *pair) in enumerate(zip(photos.heads_of(plain), plain, results, strict=True)):
        ordered = pair if ours[number] else pair[::-1]
        rows.append([(f"{number} {name}", head.cut(each, 640)) for name, each in zip("AB", ordered, strict=True)])
    photos.write_blind(Path("runs/scans"), rows, ["AB"[place] for place in ours], 640)
    return {"FG-NET": {"changed": sum(psnr(*pair) < 60 for pair in zip(plain, results, strict=True))}}


if __name__ == "__main__":
    photos.command_line(__doc__, {part.__name__: part for part in (spoilt, shrunk, groups, faded, scans)})()
