"""Whole commands, from start to exit."""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image

from timing.inputs import TEXT, astronauts, for_command, over_the_face, with_small_faces, write_portraits
from timing.measure import show

COMMAND = [sys.executable, "-m", "tf_faces.cli.main"]
IMPORT = [sys.executable, "-c", "import tensorflow, keras"]
OPTIONS = {"restore": [], "age": ["--to", "70"], "inpaint": ["--region", "eyes"], "sketch2face": ["--text", TEXT]}
SMALL_PRESETS = {"restore": "fsr", "age": "ipgan", "inpaint": "inpaint", "sketch2face": "tgan"}
# A child's peak memory starts from its parent's, so a small process stands between.
_PEAK = (
    "import resource as r, subprocess as s, sys; done = s.run(sys.argv[1:], capture_output=True);"
    "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss);"
    "sys.exit(done.stderr.decode() if done.returncode < 0 or b'Traceback' in done.stderr else 0)"
)


def timed(*arguments: str | Path, repeats: int = 3) -> tuple[float, float]:
    """Median seconds, and peak gigabytes. A crash is an error, but a refusal is not."""
    times, peak = [], 0
    for _ in range(repeats):
        start = time.perf_counter()
        peak = max(peak, int(subprocess.check_output([sys.executable, "-S", "-c", _PEAK, *arguments])))
        times.append(time.perf_counter() - start)
    return statistics.median(times), peak * 1024 / 1e9


def start(data: Path, scratch: Path) -> None:
    missing = {f"{name}, a missing file": [name, "none.jpg", "-o", "out.jpg", *more] for name, more in OPTIONS.items()}
    for label, arguments in {"--help": ["--help"], "a wrong flag": ["age", "--wrong"], **missing}.items():
        took, peak = timed(*COMMAND, *arguments)
        show(label, f"{took:.2f} s", peak)


def photo(data: Path, scratch: Path) -> None:
    baseline, peak = timed(*IMPORT, repeats=5)
    show("import tensorflow, keras", f"{baseline:.2f} s", peak)
    for size, repeats in (((1000, 1000), 3), ((4000, 3000), 3), ((8000, 6000), 1)):
        one, mask = astronauts(*size), scratch / "mask.png"
        Image.fromarray(over_the_face(one)).save(mask)
        cases = [(name, name, one, options) for name, options in OPTIONS.items()]
        cases.append(("inpaint with a mask", "inpaint", one, ["--mask", mask]))
        if size == (4000, 3000):
            cases.append(("restore, 12 small faces", "restore", with_small_faces(one), []))
        for label, name, pixels, options in cases:
            Image.fromarray(for_command(name, pixels)).save(scratch / "in.jpg", quality=90)
            took, peak = timed(*COMMAND, name, scratch / "in.jpg", "-o", scratch / "out.jpg", *options, repeats=repeats)
            (scratch / "out.jpg").unlink()  # Fails if the command did.
            show(f"{label}, {pixels.size // 3_000_000} MP", f"{took:.2f} s, {took / baseline:.2f}× the import", peak)


def _folder(label: str, photos: Path, name: str, *options: str) -> None:
    out = photos.with_name("out")
    took, peak = timed(*COMMAND, name, photos, "-o", out, *OPTIONS[name], *options, repeats=1)
    written = len(list(out.iterdir()))
    shutil.rmtree(out)
    show(" ".join([name, *options]) + f", {label}", f"{written / took:.1f} a second; {written:,} written", peak)


def folder(data: Path, scratch: Path) -> None:
    """The default presets on portraits of 256 pixels, and the 128-pixel presets on CelebA's."""
    for name in OPTIONS:
        large = write_portraits(data / "celebamask" / "images", scratch / f"{name}-large", 200, name, shrink=2)
        _folder("200 portraits of 256", large, name, *["--scale", "1"] * (name == "restore"))
        small = write_portraits(data / "celeba", scratch / f"{name}-small", 400, name)
        _folder("400 of 178×218", small, name, "--model", SMALL_PRESETS[name], *["--scale", "1"] * (name == "restore"))


def long_folder(data: Path, scratch: Path) -> None:
    _folder("4,000 of 178×218", write_portraits(data / "celeba", scratch / "photos", 4000), "age", "--model", "ipgan")
