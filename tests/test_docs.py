"""The examples in the README and the docs run on stand-in files, with `fit` cut to one step. Their links resolve."""

import io
import json
import re
import shlex
import shutil
import urllib.request
from functools import partial
from pathlib import Path

import click
import numpy as np
import pytest
from PIL import Image

from tests.support import portrait, shrunk, tiny_fsr, write_portraits
from tf_faces import fsr
from tf_faces.cli.main import commands, main
from tf_faces.priors import published
from tf_faces.sketch2face.demo import sketch_of
from tf_faces.training.loop import LoopingModel

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))]
OTHERS = ["CHANGELOG.md", "notebooks/README.md", "notebooks/*.ipynb", "tf_faces/presets/*.md"]
LINKING = [*PAGES, *sorted(str(file.relative_to(ROOT)) for pattern in OTHERS for file in ROOT.glob(pattern))]
PHOTO_COMMANDS = ("restore", "age", "inpaint", "sketch2face")
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def text_of(file):
    text = file.read_text(encoding="utf-8")
    if file.suffix != ".ipynb":
        return text
    return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown")


def blocks(page, language):
    """Each is padded to its own line of the page, so that a traceback points there."""
    text = text_of(ROOT / page)
    return [
        "\n" * text.count("\n", 0, each.start(2)) + each[2] for each in FENCED.finditer(text) if each[1] == language
    ]


def command_lines(page):
    lines = re.findall(r"^(?:scripts/in-venv )?tf-faces (.*)", "".join(blocks(page, "sh")).replace("\\\n", ""), re.M)
    return [shlex.split(line, comments=True) for line in lines]


def parse(name, *arguments):
    commands.commands[name].make_context(name, list(arguments))


def anchors(file):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(file)), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(file):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = file.parent / path if path else file
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r'(?:\]\(|src=")([^)"]+)', FENCED.sub("", text_of(file)))
    return [link for link in links if not re.match("https?:", link) and not resolves(link)]


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    """Every file that an example reads. All the datasets are one folder, so that its faces are cropped once."""
    folder, face = tmp_path_factory.mktemp("files"), shrunk(portrait(), 128)
    mask = np.pad(np.full((12, 24), 255, np.uint8), [(66, 50), (52, 52)])
    pictures = {
        **dict.fromkeys(("me.jpg", "grandma.jpg", "print.tif", "albums/1.jpg", "family/1.jpg", "holiday/1.jpg"), face),
        **dict.fromkeys(("drawing.jpg", "scans/1.jpg"), sketch_of(portrait())),
        "group.jpg": np.hstack([face, face[:, ::-1]]),
        "face16.png": shrunk(face, 16),
        "mask.png": mask,
        "erased.png": np.dstack([face, ~mask]),
        "painted.png": np.where(mask[..., None], np.uint8([0, 255, 0]), face),
    }
    for name, pixels in pictures.items():
        (folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / name, quality=98 if name.endswith("jpg") else None)
    faces = write_portraits(tmp_path_factory.mktemp("faces"), 4, side=300)
    for name in ("my_faces", "data/celeba", "data/utkface", "data/fgnet"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).symlink_to(faces)
    (folder / "runs/mine").mkdir(parents=True)
    tiny_fsr("paper", adversarial_weight=0).save(folder / "runs/mine/model.keras")
    return folder


@pytest.fixture
def among_stand_ins(stand_ins, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(stand_ins, tmp_path / "page", symlinks=True))
    monkeypatch.setenv("TF_FACES_CACHE", str(stand_ins.with_name("docs-cache")))
    monkeypatch.setattr(published, "hf_hub_download", lambda *_: pytest.fail("an example may not download"))


@pytest.fixture
def cut_short(monkeypatch):
    """Each `fit` is one eager step of SGD, since tracing and Muon are slow. The models' own tests run those."""
    compile_, fit, from_preset = LoopingModel.compile, LoopingModel.fit, fsr.MultiPriorFSR.from_preset

    def with_sgd(model, optimizer="sgd", **options):
        compile_(model, optimizer, **options)

    def one_step(model, *data, **options):
        model.run_eagerly = True
        model.fine_tuning = False  # Or IPGAN's generator would rest.
        return fit(model, *data[:2], **options | {"epochs": 1, "steps_per_epoch": 1, "verbose": 0})

    def with_no_download(name=None, **overrides):
        return from_preset(name, **overrides | {"perceptual_weight": 0, "adversarial_weight": 0})

    def echo(address, body):
        """tests/contract/test_serving.py runs this client against a real export."""
        return io.StringIO(json.dumps({"predictions": [each["face"] for each in json.loads(body)["instances"]]}))

    monkeypatch.setattr(LoopingModel, "compile", with_sgd)
    monkeypatch.setattr(LoopingModel, "fit", one_step)
    monkeypatch.setattr(fsr.MultiPriorFSR, "from_preset", with_no_download)
    monkeypatch.setattr(urllib.request, "urlopen", echo)
    for part in ("coarse", "parsing", "reconstruction", "discriminator"):
        monkeypatch.setattr(fsr.networks, f"paper_{part}", partial(getattr(fsr.networks, f"paper_{part}"), 2))


@pytest.mark.usefixtures("among_stand_ins", "cut_short")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run_in_order(page):
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, ROOT / page, "exec"), names)


@pytest.mark.usefixtures("among_stand_ins")
@pytest.mark.parametrize("page", [page for page in PAGES if command_lines(page)])
def test_photo_commands_run_and_the_others_parse(page):
    for line in command_lines(page):
        if line[0] in PHOTO_COMMANDS:
            assert main(line) == 0, line
            assert Path(line[line.index("-o") + 1]).exists(), line
        else:
            parse(*line)


@pytest.mark.parametrize("page", LINKING)
def test_links_and_anchors_resolve(page):
    assert broken_links(ROOT / page) == []


def test_no_example_is_passed_over_for_its_fence():
    fences = {fence for page in PAGES for fence in re.findall(r"^ *```.+", text_of(ROOT / page), re.M)}
    assert {"```python", "```sh"} <= fences <= {"```python", "```sh", "```json", "```csv"}


def test_every_command_has_an_example():
    assert {line[0] for page in PAGES for line in command_lines(page)} == commands.commands.keys()


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in text_of(ROOT / "README.md")] == []


def test_a_wrong_flag_link_or_anchor_is_caught(tmp_path):
    with pytest.raises(click.NoSuchOption):
        parse("export", "fsr", "-o", "out", "--formats", "onnx")
    (page := tmp_path / "page.md").write_text('## The `x`\n[a](#the-x) [b](page.md#y) [c](no.md) <img src="no.png">')
    assert broken_links(page) == ["page.md#y", "no.md", "no.png"]
