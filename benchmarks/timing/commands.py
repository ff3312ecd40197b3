"""Whole commands, from start to exit."""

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


def start(celeba: Path, scratch: Path) -> None:
    missing = {f"{name}, a missing file": [name, "none.jpg", "-o", "out.jpg", *more] for name, more in OPTIONS.items()}
    for label, arguments in {"--help": ["--help"], "a wrong flag": ["age", "--wrong"], **missing}.items():
        took, peak = timed(*COMMAND, *arguments)
        show(label, f"{took:.2f} s", peak)


def photo(celeba: Path, scratch: Path) -> None:
    baseline, peak = timed(*IMPORT, repeats=5)
    show("import tensorflow, keras", f"{baseline:.2f} s", peak)
    for size, repeats in (((4000, 3000), 3), ((8000, 6000), 1)):
        one, mask = astronauts(*size), scratch / "mask.png"
        Image.fromarray(over_the_face(one)).save(mask)
        cases = [(name, name, one, options) for name, options in OPTIONS.items()]
        cases.append(("inpaint with a mask", "inpaint", one, ["--mask", mask]))
        if repeats > 1:
            cases.append(("restore, 12 small faces", "restore", with_small_faces(one), []))
        for label, name, pixels, options in cases:
            Image.fromarray(for_command(name, pixels)).save(scratch / "in.jpg", quality=90)
            took, peak = timed(*COMMAND, name, scratch / "in.jpg", "-o", scratch / "out.jpg", *options, repeats=repeats)
            (scratch / "out.jpg").unlink()  # Fails if the command did.
            show(f"{label}, {pixels.size // 3_000_000} MP", f"{took:.2f} s, {took / baseline:.2f}× the import", peak)


def _folder(celeba: Path, scratch: Path, name: str, count: int, shrink: int = 1) -> None:
    photos = write_portraits(celeba, scratch / f"{name}-{shrink}", count, name, shrink)
    took, peak = timed(*COMMAND, name, photos, "-o", photos / "out", *OPTIONS[name], repeats=1)
    label = f"{name}, {count:,} portraits of about {178 // shrink}×{218 // shrink}"
    written = len(list((photos / "out").iterdir()))
    show(label, f"{written / took:.1f} a second; {written:,} written", peak)


def folder(celeba: Path, scratch: Path) -> None:
    _folder(celeba, scratch, "restore", 1000, shrink=4)
    for name in OPTIONS:
        _folder(celeba, scratch, name, 1000)


def long_folder(celeba: Path, scratch: Path) -> None:
    for name in ("inpaint", "sketch2face"):
        _folder(celeba, scratch, name, 10_000)
