from pathlib import Path

import pytest
from PIL import Image

from tests.support import portrait, psnr, shrunk
from tf_faces.datasets import cache
from tf_faces.datasets.readers import list_examples
from tf_faces.photos import crop, io


@pytest.fixture
def photos_read(monkeypatch):
    names, read = [], io.read
    monkeypatch.setattr(io, "read", lambda path: names.append(Path(path).name) or read(path))
    return names


def crops(folder, limit=None):
    return cache.crop_faces(list_examples(folder, "all"), limit)


def test_bad_files_are_counted_and_listed(folder, capsys):
    (folder / "0 broken.jpg").write_text("no picture")
    (folder / "0 gone.jpg").symlink_to("nowhere")
    Image.new("RGB", (90, 90)).save(folder / "0 blank.png")
    result = crops(folder)
    assert len(result.faces) == 8
    message = capsys.readouterr().err.splitlines()[-1]
    assert "1 with no face and 2 unreadable" in message
    listing = Path(message.rpartition("listed in ")[2]).read_text().splitlines()
    assert [line.split("\t")[0] for line in listing] == [str(path) for path in result.skipped]
    assert [face.example.path.name for face in crops(folder, limit=2).faces] == ["1.jpg", "2.jpg"]


def test_only_new_changed_or_lost_crops_are_made_again(folder, photos_read):
    first = crops(folder).faces
    two, three = cache.fingerprint(first[:2]), cache.fingerprint(first[:3])
    Image.fromarray(portrait()).save(folder / "3.jpg")
    Image.fromarray(portrait()).save(folder / "9.png")
    Path(first[0].file).unlink()
    photos_read.clear()
    second = crops(folder).faces
    assert photos_read == ["1.jpg", "3.jpg", "9.png"]
    assert cache.fingerprint(second[:2]) == two
    assert cache.fingerprint(second[:3]) != three
    assert not Path(first[2].file).exists()


def test_a_moved_folder_keeps_its_fingerprint(folder):
    before = cache.fingerprint(crops(folder).faces)
    assert cache.fingerprint(crops(folder.rename(folder.with_name("moved"))).faces) == before


def test_an_interrupted_pass_keeps_its_finished_batches(folder, photos_read, monkeypatch):
    detect = cache.detect

    def interrupted(*arguments, **options):
        if len(photos_read) > 6:
            raise KeyboardInterrupt
        return detect(*arguments, **options)

    monkeypatch.setattr(cache, "_BATCH_PHOTOS", 3)
    monkeypatch.setattr(cache, "detect", interrupted)
    with pytest.raises(KeyboardInterrupt):
        crops(folder)
    photos_read.clear()
    assert len(crops(folder).faces) == 8
    assert photos_read == ["7.jpg", "8.jpg"]


def test_a_crop_shows_its_square_and_a_large_face_gets_a_double_copy(tmp_path):
    for side in (256, 640):
        Image.fromarray(shrunk(portrait(), side)).save(tmp_path / f"{side}.png")
    small, large = crops(tmp_path).faces
    assert (small.large, large.large) == (False, True)
    assert psnr(io.read(small.file).pixels, shrunk(crop.cut(portrait(), small.square), 192)) > 35
    assert psnr(io.read(small.file).pixels, shrunk(io.read(large.large_file).pixels, 192)) > 17
