"""Time a task through the network, the Python API and the command. Run it on an idle Linux machine."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import cv2
import numpy as np
from PIL import Image
from skimage.data import astronaut

COMMAND = [sys.executable, "-m", "tf_faces.cli.main"]
TEXT = "an older man with grey hair and dark skin"
OPTIONS = {"restore": [], "age": ["--to", "70"], "inpaint": ["--region", "eyes"], "sketch2face": ["--text", TEXT]}


def photo(width: int, height: int, face_share: float = 1) -> np.ndarray:
    """The astronaut, tiled so that each copy spans `face_share` of the height, with a camera's grain."""
    side = round(height * face_share)
    tile = np.asarray(Image.fromarray(astronaut()).resize((side, side)))
    pixels = np.tile(tile, (-(-height // side), -(-width // side), 1))[:height, :width]
    return np.minimum(pixels, 251) + np.random.default_rng(0).integers(0, 5, pixels.shape, np.uint8)


def pencilled(pixels: np.ndarray) -> np.ndarray:
    """A colour dodge on yellowed paper."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    dodged = cv2.divide(grey, cv2.blur(grey, (3 + len(grey) // 60,) * 2), scale=255)
    return (dodged[..., None] * np.float32([0.9, 0.85, 0.7])).astype(np.uint8)


def median_seconds(action: Callable[[], object], repeats: int = 7) -> float:
    times = []
    for _ in range(repeats + 2):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return float(np.median(times[2:]))


def time_process(label: str, arguments: list[str | Path]) -> None:
    start = time.perf_counter()
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    outcome = "FAILED" if status else f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1e6:.2f} GB"
    print(f"{label:44} {outcome}", flush=True)


def time_commands(command: str, folder: Path) -> None:
    (folder / "many").mkdir()
    look = pencilled if command == "sketch2face" else np.asarray
    for index in range(300):
        Image.fromarray(look(photo(100 + index % 60, 120 + index % 50)[:, :120])).save(folder / "many" / f"{index}.jpg")
    Image.fromarray(look(astronaut())).resize((4000, 3000)).save(folder / "large.jpg")
    time_process("import tensorflow, keras", [sys.executable, "-c", "import tensorflow, keras"])
    time_process("tf-faces --help", [*COMMAND, "--help"])
    inputs = {"one small photo": "many/0.jpg", "one 12-megapixel photo": "large.jpg", "300 small photos": "many"}
    for label, name in inputs.items():
        arguments = [command, folder / name, "-o", folder / "out" / name, *OPTIONS[command]]
        time_process(f"tf-faces {command}, {label}", [*COMMAND, *arguments])


def time_python(command: str) -> None:
    from tf_faces import aging, fsr, inpaint, sketch2face
    from tf_faces.training import fastest_precision

    random, count = np.random.default_rng(0), 1024
    if command == "restore":
        model, edit = fsr.MultiPriorFSR.from_preset(), fsr.restore
        faces = random.random((count, 16, 16, 3), np.float32)
    elif command == "inpaint":
        model, edit = inpaint.CascadeGAN.from_preset(), partial(inpaint.fill, region="eyes")
        faces = {"face": random.random((count, 128, 128, 3), np.float32), "mask": np.ones((count, 128, 128), bool)}
    elif command == "sketch2face":
        model, edit = sketch2face.TGAN.from_preset(), partial(sketch2face.render, text=TEXT)
        faces = {"sketch": random.random((count, 128, 128), np.float32), "text": [TEXT] * count}
    else:
        model, edit = aging.IPGAN.from_preset(), partial(aging.reage, age=70)
        faces = {"face": random.random((count, 128, 128, 3), np.float32), "age": np.full(count, 70.0)}
    for policy in dict.fromkeys(["float32", fastest_precision()]):
        model.set_precision(policy)
        seconds = median_seconds(lambda: model.predict(faces, batch_size=32, verbose=0), repeats=3)
        print(f"{'model.predict, batches of 32, ' + policy:44} {count / seconds:.0f} faces a second")
    cases = {
        "a 16×16 crop": (photo(16, 16), {"aligned": True}),
        "a 128×128 photo": (photo(128, 128), {}),
        "1 megapixel, one face": (photo(1000, 1000), {}),
        "1 megapixel, 49 faces": (photo(1000, 1000, 1 / 7), {"min_face": 20}),
    }
    if command == "inpaint":
        for label, pixels in {"1 megapixel": photo(1000, 1000), "12 megapixels": photo(4000, 3000)}.items():
            mask, unit = np.zeros(pixels.shape[:2], bool), len(pixels) / 512
            mask[round(82 * unit) : round(158 * unit), round(190 * unit) : round(260 * unit)] = True
            cases[f"{label}, a masked face"] = pixels, {"mask": mask, "region": None}
    if command == "sketch2face":
        cases["12 megapixels, one face"] = np.asarray(Image.fromarray(astronaut()).resize((4000, 3000))), {}
        cases = {label: (pencilled(pixels), options) for label, (pixels, options) in cases.items()}
    for label, (pixels, options) in cases.items():
        seconds = median_seconds(partial(edit, pixels, **options))
        print(f"{'in Python, ' + label:44} {seconds:.3f} s")


@click.command(help=__doc__)
@click.argument("command", type=click.Choice(list(OPTIONS)))
def main(command: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        time_commands(command, Path(scratch))  # First, as a child's peak memory starts from its parent's.
    time_python(command)


if __name__ == "__main__":
    main()
