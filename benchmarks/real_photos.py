"""Gains over bicubic, in dB on the Y channel, through `fsr.restore` on photos that the model did not frame.

DATA holds the folders celeba, celebamask, fgnet and fs2k. Pillow does all the shrinking and spoiling.
"""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageFilter
from skimage.color import rgb2ycbcr

from tf_faces import fsr
from tf_faces.datasets import celebamask
from tf_faces.datasets.readers import list_examples
from tf_faces.errors import NoFaceError
from tf_faces.photos import crop, io
from tf_faces.photos.detect import detect
from tf_faces.training.loading import resolve

RANDOM = np.random.default_rng(0)
LANCZOS = Image.Resampling.LANCZOS


def jpeg(pixels: np.ndarray) -> np.ndarray:
    Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=50)
    return np.asarray(Image.open(file))


SPOILERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "clean": lambda pixels: pixels,
    "noise σ=10": lambda pixels: RANDOM.normal(pixels, 10).round().clip(0, 255).astype(np.uint8),
    "JPEG 50": jpeg,
    "blur σ=0.6": lambda pixels: np.asarray(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(0.6))),
}


def gain(truth: np.ndarray, small: np.ndarray, result: np.ndarray, region: object = ...) -> float:
    plain = crop.resize(small, truth.shape[1], truth.shape[0])
    before, after = (np.mean((rgb2ycbcr(x) - rgb2ycbcr(truth))[region][..., 0] ** 2) for x in (plain, result))
    return 10 * np.log10(before / after)


def spread(paths: list[Path], count: int) -> list[Path]:
    return [paths[index] for index in np.unique(np.linspace(0, len(paths) - 1, count).astype(int))]


def centre_square(path: Path) -> np.ndarray:
    pixels = io.read(path).pixels
    height, width = pixels.shape[:2]
    return crop.resize(
        crop.cut(pixels, crop.Square.around(width / 2, height / 2, min(width, height))), 128, 128, LANCZOS
    )


def carelessly_cut(path: Path) -> np.ndarray:
    """From CelebA: 110–178 pixels wide, up to 10 off centre, tilted by up to 15°."""
    x, y = RANDOM.uniform((79, 108), (99, 128))
    tilted = Image.open(path).rotate(RANDOM.uniform(-15, 15), Image.Resampling.BICUBIC, center=(x, y))
    square = crop.Square.around(x, y, RANDOM.uniform(110, 178))
    return crop.resize(crop.cut(np.asarray(tilted), square), 128, 128, LANCZOS)


def crop_gains(model: fsr.MultiPriorFSR, faces: Iterable[np.ndarray]) -> Iterator[float]:
    for face in faces:
        small = crop.resize(face, 16, 16)
        yield gain(face, small, fsr.restore(small, aligned=True, model=model))


def photo_gains(model: fsr.MultiPriorFSR, paths: list[Path], scale: int, spoiler: str) -> Iterator[float]:
    """Scored within the box that MTCNN finds in the original. A face that `restore` misses gives NaN."""
    for path in paths:
        photo = io.read(path).pixels
        height, width = (side // scale for side in photo.shape[:2])
        photo = io.read(photo[: height * scale, : width * scale]).pixels
        for face in detect([photo], min_share=0.15)[0][:1]:
            left, top, right, bottom = face.box.clip(0).round().astype(int)
            small = SPOILERS[spoiler](crop.resize(photo, width, height))
            try:
                yield gain(photo, small, fsr.restore(small, scale, model=model), np.s_[top:bottom, left:right])
            except NoFaceError:
                yield np.nan


def show(label: str, gains: Iterable[float]) -> None:
    values = np.array(list(gains))
    missed, worse = np.isnan(values).sum(), np.sum(values < 0)
    mean = np.nan_to_num(values).mean()  # A missed face gains nothing.
    print(f"{label:44} {mean:+.2f} dB  {len(values):4} faces, {worse} worse, {missed} missed", flush=True)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="fsr-large", show_default=True, help="A preset or a .keras file.")
@click.option("--split", default="test", show_default=True, help="Of CelebA and CelebAMask-HQ.")
@click.option("--crops", default=1000, show_default=True, help="Crops for each row.")
@click.option("--photos", default=100, show_default=True, help="Whole photos for each row.")
def main(data: Path, model: str, split: str, crops: int, photos: int) -> None:
    network = resolve(fsr.MultiPriorFSR, model)
    sources = {
        "CelebA": [example.path for example in list_examples(data / "celeba", split)],
        "FS2K": io.list_photos(data / "fs2k" / "photo"),
        "FG-NET": io.list_photos(data / "fgnet" / "images"),
        "CelebAMask-HQ": [example.path for example in celebamask.list_photos(data / "celebamask", split)],
    }
    for name, cut in {"CelebA": carelessly_cut, "FS2K": centre_square, "FG-NET": centre_square}.items():
        show(f"16×16 crops, {name}", crop_gains(network, map(cut, spread(sources[name], crops))))

    for name, paths in sources.items():
        for scale in (8, 4, 2):
            for spoiler in SPOILERS if name == "FS2K" else ["clean"]:
                show(
                    f"Photos shrunk {scale}×, {name}, {spoiler}",
                    photo_gains(network, spread(paths, photos), scale, spoiler),
                )


if __name__ == "__main__":
    main()
