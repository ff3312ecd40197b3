"""What the benchmarks of whole photos share: their faces, running a command on them, and blind sheets for a reader."""

import csv
import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

from tf_faces.cli.main import main
from tf_faces.datasets import celebamask
from tf_faces.datasets.ages import list_aged
from tf_faces.evaluation.scores import Scores, as_markdown
from tf_faces.photos import crop, io
from tf_faces.photos.detect import detect
from tf_faces.photos.head import Head
from tf_faces.photos.sheet import Panel, sheet
from tf_faces.priors import identity

Photos = Sequence[np.ndarray]


def run(command: str, photos: Photos, *options: str) -> list[np.ndarray | None]:
    """`tf-faces COMMAND` on a folder of the photos. A photo that fails gives None."""
    with tempfile.TemporaryDirectory() as scratch:
        names = [f"{index:04}.png" for index in range(len(photos))]
        (given := Path(scratch, "in")).mkdir()
        for name, photo in zip(names, photos, strict=True):
            Image.fromarray(photo).save(given / name, compress_level=1)
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as errors:
            main([command, str(given), "-o", f"{scratch}/out", *options])
        if not Path(scratch, "out").exists():
            raise click.ClickException(errors.getvalue()[:500])
        files = [Path(scratch, "out", name) for name in names]
        return [io.read(file).pixels if file.exists() else None for file in files]


def or_else(results: Sequence[np.ndarray | None], photos: Photos) -> list[np.ndarray]:
    """A photo that failed counts as one that nothing was done to."""
    return [photo if result is None else result for result, photo in zip(results, photos, strict=True)]


def portraits(data: Path, split: str, side: int, count: int | None = None) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """CelebAMask-HQ's faces, and their maps of parts."""
    paths = [example.path for example in celebamask.list_photos(data / "celebamask", split)[:count]]
    photos = [crop.resize(io.read(path).pixels, side, side, Image.Resampling.LANCZOS) for path in paths]
    return photos, [crop.resize(celebamask.read_labels(path), side, side, Image.Resampling.NEAREST) for path in paths]


def of_parts(labels: np.ndarray, *names: str) -> np.ndarray:
    return np.isin(labels, [celebamask.CLASSES.index(name) for name in names])


def fairface(data: Path, split: str, count: int, ages: tuple[int, int] = (0, 200)) -> dict[str, list[tuple[Any, str]]]:
    """By group, each photo in which MTCNN finds a face, and its labelled sex."""
    with (data / "fairface" / "fairface_label_train.csv").open() as table:
        rows = {Path(row["file"]).name: row for row in csv.DictReader(table)}
    groups = defaultdict(list)
    for example in list_aged(data / "fairface", split):
        row = rows[example.path.name]
        if len(groups[row["race"]]) < count and ages[0] <= example.age[0] < ages[1]:
            photo = io.read(example.path).pixels
            groups[row["race"]] += [(photo, row["gender"])] * bool(detect([photo], min_share=0.3)[0])
    return dict(sorted(groups.items()))


def heads_of(photos: Photos) -> list[Head]:
    """The largest head of each, or else the whole picture."""
    found = detect(photos, min_share=0.2)
    whole = [Head.on(crop.Square(0, 0, len(photo))) for photo in photos]
    return [Head.of(faces[0]) if faces else square for faces, square in zip(found, whole, strict=True)]


def cut(photos: Photos, heads: Sequence[Head], side: int = 128) -> np.ndarray:
    return np.stack([head.cut(photo, side) for photo, head in zip(photos, heads, strict=True)]) / np.float32(255)


def embedded(photos: Photos, heads: Sequence[Head]) -> np.ndarray:
    return identity.embed(cut(photos, heads, 256))


def same_person(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.mean(np.linalg.norm(first - second, axis=1) < identity.SAME_PERSON))


def luma(photo: np.ndarray) -> np.ndarray:
    return photo @ np.array([65.481, 128.553, 24.966]) / 255


def psnr(truth: np.ndarray, result: np.ndarray, where: Any = ...) -> float:
    """Capped at 60 dB, so that an unchanged picture does not make a mean infinite."""
    return min(60, 10 * np.log10(255**2 / max(np.mean((truth[where].astype(float) - result[where]) ** 2), 1e-9)))


def sharpness(truths: Photos, results: Photos, wheres: Sequence[np.ndarray]) -> float:
    """The results' gradient energy as a share of the truth's, on the Y channel."""

    def energy(photo: np.ndarray, where: np.ndarray) -> float:
        light, inner = luma(photo), where[:-1, :-1] & where[1:, :-1] & where[:-1, 1:]
        return float((np.diff(light, axis=0)[:, :-1] ** 2 + np.diff(light, axis=1)[:-1] ** 2)[inner].sum())

    return sum(map(energy, results, wheres)) / sum(map(energy, truths, wheres))


def write_blind(folder: Path, rows: Sequence[Sequence[Panel]], key: Any, side: int = 512) -> None:
    """Sheets of two rows each, and the answers in a file of their own."""
    for start in range(0, len(rows), 2):
        io.write(io.Photo(sheet(rows[start : start + 2], side)), folder / f"sheet{start // 2:02}.png")
    (folder / "key.json").write_text(json.dumps(key))


def command_line(description: str | None, parts: dict[str, Callable[..., Scores]]) -> click.Command:
    """Runs the named `parts`, or all of them. Each takes the data, the split and a number of faces."""

    @click.command(help=description)
    @click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
    @click.argument("names", nargs=-1, type=click.Choice(list(parts)))
    @click.option("--split", default="validation", show_default=True)
    @click.option("--faces", default=100, show_default=True, help="For each row. The slow parts take a share of them.")
    def command(data: Path, names: Sequence[str], split: str, faces: int) -> None:
        for name in names or parts:
            print(f"{name}\n{as_markdown(parts[name](data, split, faces))}", flush=True)

    return command
