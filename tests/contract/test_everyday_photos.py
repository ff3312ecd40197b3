"""All four commands, on files as people have them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.support import portrait, psnr, shrunk
from tf_faces import sketch2face
from tf_faces.cli.main import main
from tf_faces.photos import io
from tf_faces.sketch2face.demo import sketch_of

COMMANDS = {
    "restore": [],
    "age": ["--to", "70"],
    "inpaint": ["--region", "eyes"],
    "sketch2face": ["--text", "a woman with red hair"],
}
each_command = pytest.mark.parametrize("command", COMMANDS)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picture(command, side):
    whole = (
        np.asarray(Image.fromarray(sketch_of(portrait())).convert("RGB")) if command == "sketch2face" else portrait()
    )
    return Image.fromarray(shrunk(whole, side))


def run(command, *arguments):
    return main([command, *arguments, *COMMANDS[command]])


@each_command
def test_an_everyday_file_gives_what_a_clean_one_does(command):
    image, turned = picture(command, 96), Image.Exif()
    grey, palette, turned[274] = image.convert("L"), image.quantize(), 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    files = {
        "turned.png": (image.rotate(90), {"exif": turned}),
        "grey.png": (grey, {}),
        "deep.png": (Image.fromarray(np.asarray(grey).astype(np.uint16) * 257), {}),
        "palette.gif": (palette, {}),
        "alpha.png": (image.convert("RGBA"), {}),
        "print.tif": (image.convert("CMYK"), {}),
        "web.webp": (image, {"lossless": True}),
        "phone.HEIC": (image, {"quality": 95}),
        "Zoë at home.JPG": (image, {"quality": 95, "icc_profile": profile}),
    }
    Path("in").mkdir()
    for name, (variant, options) in files.items():
        variant.save(f"in/{name}", **options)
    for name, clean in {"clean.png": image, "clean grey.png": grey, "clean palette.png": palette}.items():
        clean.convert("RGB").save(f"in/{name}")
    assert run(command, "in", "-o", "out") == 0

    twins = {"grey.png": "clean grey.png", "deep.png": "clean grey.png", "palette.gif": "clean palette.png"}
    for name in files:
        result, clean = (io.read(f"out/{each}").pixels for each in (name, twins.get(name, "clean.png")))
        assert psnr(result, clean) > (25 if name.endswith(("HEIC", "JPG", "gif")) else 50), name
        assert Image.open(f"out/{name}").format == Image.open(f"in/{name}").format
    assert io.read("out/Zoë at home.JPG").profile == (None if command == "sketch2face" else profile)


@each_command
def test_a_crowd_of_fifty(command, capsys):
    Image.fromarray(np.tile(picture(command, 128), (5, 10, 1))).save("crowd.png")
    assert run(command, "crowd.png", "-o", "out.png") == 0
    assert ": 50 faces" in capsys.readouterr().out
    result = np.asarray(Image.open("out.png"), float)
    if command != "sketch2face":
        change = result - shrunk(np.asarray(Image.open("crowd.png")), *result.shape[1::-1])
        assert np.abs(change).reshape(5, len(change) // 5, 10, -1).max(axis=(1, 3)).min() > 10


@each_command
def test_48_megapixels(command):
    page = Image.new("RGB", (8000, 6000), "white")
    page.paste(picture(command, 3000), (2000, 1000))
    page.save("large.jpg")
    assert run(command, "large.jpg", "-o", "out.jpg") == 0
    result = Image.open("out.jpg")
    if command == "sketch2face":
        assert (
            psnr(np.asarray(result), sketch2face.render(np.asarray(picture(command, 256)), COMMANDS[command][1])) > 16
        )
    else:
        change = np.abs(np.asarray(result.reduce(20), int) - Image.open("large.jpg").reduce(20))
        assert (change.max() > 20) == (command != "restore")  # Such a face needs no restoring.
        assert change[:, :90].max() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
@pytest.mark.parametrize(("side", "message"), [(10_001, "100 megapixels"), (10_000, "memory")])
def test_too_large_a_photo_is_one_line_under_a_cap_on_memory(side, message):
    Image.new("1", (side, side)).save("vast.png")
    capped = (
        "import resource, sys, tf_faces.photos.holes; from tf_faces.cli.main import main;"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize();"
        "resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000,) * 2); sys.exit(main())"
    )
    for arguments in (*([name, *more] for name, more in COMMANDS.items()), ["inpaint", "--mask", "vast.png"]):
        result = subprocess.run(
            [sys.executable, "-c", capped, *arguments, "vast.png", "-o", "o.png"], capture_output=True
        )
        (line,) = result.stderr.decode().splitlines()
        assert (result.returncode, line.startswith("Error: vast.png: "), message in line) == (1, True, True)
