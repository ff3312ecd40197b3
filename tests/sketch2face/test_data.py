import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.support import portrait, write_portraits
from tf_faces import sketch2face
from tf_faces.datasets.sketch_pairs import list_pairs
from tf_faces.errors import InputError
from tf_faces.sketch2face import sketches
from tf_faces.sketch2face.portraits import load_portraits


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_training_is_repeatable_and_fresh_each_epoch_and_testing_is_fixed(folder):
    stream = sketch2face.dataset(folder, batch_size=4).stream
    first, second = stream.from_step(0).take(2).as_numpy_iterator()
    np.testing.assert_equal(second, next(stream.from_step(1).as_numpy_iterator()))
    assert not set(first["text"]) & set(first["wrong_text"])
    assert len({*first["text"], *second["text"]}) > 6
    assert first["sketch"].mean() > 0.6 > first["sketch"].min()

    fixed = sketch2face.dataset(folder, "all", size=256, styles="filter", studio=False)
    np.testing.assert_equal(*(next(fixed.as_numpy_iterator()) for _ in range(2)))
    assert fixed.element_spec["photo"].shape[1:] == (256, 256, 3)


def test_a_program_that_stops_reading_early_still_exits(folder):
    script = (
        f"from tf_faces import sketch2face as s; i = iter(s.dataset({str(folder)!r}).repeat().prefetch(40)); next(i)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120).returncode == 0


@pytest.mark.parametrize("style", sketches.STYLES)
def test_a_sketch_does_not_give_away_the_tones(style):
    labels = np.zeros((128, 128), np.uint8)
    labels[10:118, 10:118], labels[40:110, 35:95] = 9, 1
    texture = np.random.default_rng(0).uniform(0.85, 1, (128, 128, 1)).repeat(3, axis=2).astype(np.float32)
    light, dark = (
        sketches.draw(gain * texture, sketches.Parts.of(labels, 128), style, np.random.default_rng(1))
        for gain in (0.9, 0.3)
    )
    assert light.min() < 250
    assert np.abs(light.astype(int) - dark).mean() < 4


def test_captions_as_a_spreadsheet_saves_them(folder):
    rows = [
        "Faces",
        "",
        "File name;Description",
        '1;"Été; ""freckles"",\nred hair"',
        "1.JPG;=two",
        "2.jpg;",
        "3.jpg;#N/A",
        "9.jpg;x",
    ]
    (folder / "captions.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    (folder / "ages.csv").write_text("file,age\n1.jpg,30")
    own = {each.crop.example.path.name: each.captions for each in load_portraits(folder, "all") if each.captions}
    assert own == {"1.jpg": ('Été; "freckles",\nred hair', "=two")}
    assert next(iter(sketch2face.dataset(folder, "all")))["text"][0].numpy().decode() in own["1.jpg"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,age,notes\n1.jpg,3,red hair", "no header row with the columns 'file' and 'caption'"),
        ("1.jpg,red hair", "no header row with the columns 'file' and 'caption'"),
        ("file,caption\n1.jpg,red hair, pale skin", "line 2: more cells"),
        ("file,caption\n1.jpg," + "very " * 61, "line 2: the caption has 61 words"),
    ],
)
def test_a_doubtful_list_of_captions_is_refused(text, message, folder):
    (folder / "captions.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load_portraits(folder, "all")


def test_cuhk_and_fs2k_are_paired_and_split_as_published(tmp_path):
    cuhk, fs2k = tmp_path / "cuhk", tmp_path / "fs2k"
    touch(cuhk, "Training photo/f-005-01.jpg", "Training sketch/F2-005-01-sz1.jpg")
    touch(cuhk, "Testing photo/m1-002-01.jpg", "Testing sketch/m1-002-01-sz1.jpg")
    assert [(pair.sketch.name, pair.labels[1]) for pair in list_pairs(cuhk, "all")] == [
        ("F2-005-01-sz1.jpg", "woman"),
        ("m1-002-01-sz1.jpg", "man"),
    ]
    for number, side in ((1, "train"), (2, "test")):
        touch(fs2k, f"photo/photo{number}/image0001.jpg", f"sketch/sketch{number}/sketch0001.png")
        row = {"image_name": f"photo{number}/image0001", "gender": 1, "smile": 0, "hair_color": 4}
        (fs2k / f"anno_{side}.json").write_text(json.dumps([row]))
    (pair,) = list_pairs(fs2k, "test")
    assert (pair.sketch.parent.name, pair.labels) == ("sketch2", ("woman", "unsmiling", "blond"))
    touch(fs2k, "photo/photo1/image0002.jpg")
    with pytest.raises(InputError, match=r"image0002\.jpg: no sketch"):
        list_pairs(fs2k, "test")


@pytest.mark.parametrize("layout", ["CUHK_{side}_cropped_{kind}/{kind}", "CUHK_{side}_{kind}", "{kind}"])
def test_cuhks_official_archives_however_they_were_unpacked(layout, tmp_path):
    for side, photo, sketch in (("training", "f-005-01", "F2-005-01"), ("testing", "m1-002-01", "m1-002-01")):
        touch(tmp_path, layout.format(side=side, kind="photos") + f"/{photo}.jpg")
        touch(tmp_path, layout.format(side=side, kind="sketches") + f"/{sketch}-sz1.jpg")
    pairs = {pair.photo.stem: pair.sketch.stem for pair in list_pairs(tmp_path, "all")}
    assert pairs == {"f-005-01": "F2-005-01-sz1", "m1-002-01": "m1-002-01-sz1"}


def test_an_artists_sketch_lies_on_its_photo_at_any_resolution(tmp_path):
    write_portraits(tmp_path / "Photos", 1)
    (tmp_path / "Sketches").mkdir()
    Image.fromarray(portrait()).resize((400, 400)).save(tmp_path / "Sketches/1.png")
    (tmp_path / "Photos/captions.csv").write_text("file,caption\n1,an astronaut")
    (example,) = sketch2face.dataset(tmp_path, "all", studio=False).unbatch().as_numpy_iterator()
    assert example["text"] == b"an astronaut"
    face = np.s_[40:100, 40:90]
    assert np.corrcoef(example["sketch"][face].ravel(), example["photo"][face].mean(axis=2).ravel())[0, 1] > 0.9
