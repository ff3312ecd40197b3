import time
from pathlib import Path

import numpy as np
import pytest

from tf_faces.errors import InputError
from tf_faces.photos import io
from tf_faces.photos.batch import edit_each, plan


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/x.jpg", "a/Y é.PNG", "a/._x.jpg", "a/notes.txt", "a/deeper/z.jpg", "b/X.JPG"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    Path("link").symlink_to("a")
    Path("empty").mkdir()


def planned(*inputs, out):
    return {str(source): str(target) for source, target in plan([*map(Path, inputs)], out).items()}


def test_one_file_goes_to_a_file_or_into_an_existing_folder():
    assert planned("a/x.jpg", out="new.png") == {"a/x.jpg": "new.png"}
    assert planned("a/x.jpg", out="empty") == {"a/x.jpg": "empty/x.jpg"}
    assert planned("a/x.jpg", out="new/") == {"a/x.jpg": "new/x.jpg"}


def test_a_folders_photos_keep_their_names():
    assert planned("a", "a/x.jpg", out="new") == {"a/x.jpg": "new/x.jpg", "a/Y é.PNG": "new/Y é.PNG"}


@pytest.mark.parametrize(
    ("inputs", "out", "message"),
    [
        (["a/x.jpg"], "a/x.jpg", "overwrite"),
        (["a/x.jpg"], "link/x.jpg", "overwrite"),
        (["a/x.jpg"], "new/../a/x.jpg", "overwrite"),
        (["a"], "link", "overwrite"),
        (["a", "b"], "new", "both be written"),
        (["a"], "b/X.JPG", "need a folder"),
        (["a"], "new.png", "need a folder"),
        (["a/x.jpg"], "result", "end it with"),
        (["empty"], "new", "no photos"),
    ],
)
def test_unsafe_plans_are_refused(inputs, out, message):
    with pytest.raises(InputError, match=message):
        planned(*inputs, out=out)


def test_a_mask_in_the_folder_is_no_photo_to_edit(tmp_path):
    for name in ("a.png", "mask.png"):
        (tmp_path / name).touch()
    assert list(plan([tmp_path], str(tmp_path / "out"), [tmp_path / "mask.png"])) == [tmp_path / "a.png"]


@pytest.mark.parametrize(("count", "scale", "busy"), [(1, 1, False), (8, 1, True), (8, 2000, False)])
def test_only_many_small_photos_keep_the_cores_busy(count, scale, busy, monkeypatch):
    monkeypatch.setattr("tf_faces.photos.batch.CORES", 2)
    targets, told = {Path(f"{place}.png"): Path(f"out/{place}.png") for place in range(count)}, []
    for source in targets:
        io.write(io.Photo(np.zeros((2, 2, 3), np.uint8)), source)
    list(edit_each(targets, lambda answer: told.append(answer) or (lambda photo: io.Edit(photo, 1)), scale))
    assert told == [busy]


def test_each_result_goes_to_its_own_file_and_is_told_in_order():
    def editor(photo):
        grey = int(photo.pixels[0, 0, 0])
        time.sleep(0.02 * (grey % 2))
        if grey == 4:
            raise MemoryError
        return io.Edit(photo, grey)

    for grey in (1, 2, 3, 4, 6, 7, 8):
        io.write(io.Photo(np.full((2, 2, 3), grey, np.uint8)), f"{grey}.png")
    targets = {Path(f"{grey}.png"): Path(f"out/{grey}.png") for grey in range(1, 9)}
    told = list(edit_each(targets, lambda cores_are_busy: editor))
    assert [str(each)[0] for each in told] == list("12345678")
    assert [str(each).split(": ")[1][:9] for each in told if isinstance(each, InputError)] == ["out of me", "no such f"]
    written = {int(file.stem): io.read(file).pixels.max() for file in Path("out").iterdir()}
    assert written == {grey: grey for grey in (1, 2, 3, 6, 7, 8)}
