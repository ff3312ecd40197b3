"""Nothing of the user's is lost or leaked by default."""

import stat
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import portrait, shrunk
from tf_faces.cli.main import main
from tf_faces.datasets.cache import load_faces
from tf_faces.datasets.cache_folder import cache_folder
from tf_faces.photos import io


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("photos/a.png", "photos/b.png", "photos/1980/c.png"):
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(shrunk(portrait(), 64)).save(name)


def restore(*arguments):
    return main(["restore", "photos", "-o", "album", "--scale", "1", *arguments])


def test_only_our_own_results_are_replaced(capsys):
    Path("album").mkdir()
    Image.new("RGB", (8, 8)).save("album/b.png")
    before = Path("album/b.png").read_bytes()
    assert restore() == main(["demo", "-o", "album/b.png"]) == 1
    assert capsys.readouterr().err.count("album/b.png: exists, and is no result of ours") == 2
    assert (Path("album/b.png").read_bytes(), Path("album/a.png").exists()) == (before, False)
    assert restore("--overwrite") == restore("--scale", "2") == 0
    assert Image.open("album/b.png").size == (128, 128)


def test_another_photos_result_is_not_replaced_and_ours_are_not_taken_as_photos(capsys):
    Image.fromarray(shrunk(portrait(), 64)).save("photos/d.bmp")
    assert restore() == 0
    Path("album/a.png").chmod(0o600)
    assert restore("--scale", "2") == 0
    assert stat.S_IMODE(Path("album/a.png").stat().st_mode) == 0o600
    Path("photos/1980/c.png").rename("photos/1980/a.png")
    assert main(["restore", "photos/1980", "-o", "album"]) == 1
    assert "the result of another photo" in capsys.readouterr().err
    Path("album").rename("photos/done")
    assert restore("--recursive") == 0
    assert not Path("album/done").exists()


def test_a_photo_on_its_side_is_not_trained_on():
    for turns in (1, 2, 3):
        Image.fromarray(np.rot90(portrait(), turns)).save(f"photos/turned{turns}.png")
    assert {face.example.path.stem for face in load_faces("photos", "all")} == {"a", "b", "c"}


def test_sub_folders_are_named_or_taken_and_finished_files_are_not_done_again(capsys):
    assert restore() == 0
    assert "Passing over 1 sub-folder" in capsys.readouterr().err
    Image.new("RGB", (64, 64)).save("photos/b.png")
    Path("photos/broken.jpg").write_text("text")
    assert restore("--recursive") == 1
    printed = capsys.readouterr().out
    assert printed.count("done already") == 1
    assert printed.endswith("Of 4 photos: 2 done, 1 with no face, 1 failed.\n")
    assert Path("album/1980/c.png").exists()


def test_without_its_encoder_heic_is_written_as_jpeg_or_refused_before_any_work(monkeypatch, capsys):
    Image.fromarray(shrunk(portrait(), 64)).save("photos/phone.HEIC")
    monkeypatch.setattr(io, "WRITES_HEIC", False)
    assert restore() == 0
    assert Image.open("album/phone.HEIC.jpg").format == "JPEG"
    assert main(["restore", "photos/a.png", "-o", "a.heic"]) == 1
    assert "pip install pillow-heif" in capsys.readouterr().err


def test_the_age_sheet_shows_nothing_that_was_transparent():
    sheets = []
    for hidden in (0, 255):
        pixels = np.dstack([portrait(), np.full((256, 256), 255, np.uint8)])
        pixels[30:60, 60:200] = (hidden, 0, 0, 0)
        Image.fromarray(pixels).save("erased.png")
        assert main(["age", "erased.png", "-o", "sheet.png", "--model", "ipgan"]) == 0
        sheets.append(io.read("sheet.png").pixels)
    assert np.array_equal(*sheets)


def test_the_cache_is_private_and_can_be_cleared(capsys):
    load_faces("photos", "all")
    assert stat.S_IMODE(cache_folder().stat().st_mode) == 0o700
    assert main(["cache"]) == main(["cache", "--clear"]) == main(["cache"]) == 0
    assert [line.split(": ")[1][:7] for line in capsys.readouterr().out.splitlines()] == ["4 files"] * 2 + ["0 files"]
    assert len(list(Path("photos").rglob("*.png"))) == 3


@pytest.mark.parametrize(("command", "file"), [("reproduce", "table.md"), ("train", "samples/mine.png")])
def test_a_folder_of_other_work_is_not_taken_for_a_run(command, file, folder, capsys):
    (mine := Path("work", file)).parent.mkdir(parents=True)
    mine.write_text("mine")
    assert main([command, "fsr", "--data", str(folder), "-o", "work", "--steps", "1"]) == 1
    assert "no run of ours" in capsys.readouterr().err
    assert mine.read_text() == "mine"
