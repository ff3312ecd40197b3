from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tf_faces.datasets import celebamask
from tf_faces.datasets.celeba import ATTRIBUTES
from tf_faces.datasets.readers import list_examples, split_by_name
from tf_faces.errors import InputError

SIDES = {1: 0, 36_000: 0, 36_001: 0, 37_000: 0, 37_001: 0, 170_000: 1, 200_000: 2}


def flags(number):
    return [int(index == number % 40) for index in range(40)]


def celeba(root, images="img_align_celeba", anno="", evaluation="", suffix=".txt", separator=" ", **text_options):
    """Lists one more image than is on disk, as a partial download does."""
    for folder in (images, anno, evaluation):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for number in SIDES:
        (root / images / f"{number:06d}.jpg").touch()
    listed = SIDES | {2: 0}
    attributes = [[200_000], ATTRIBUTES] if suffix == ".txt" else [["image_id", *ATTRIBUTES]]
    attributes += [[f"{number:06d}.jpg", *(2 * flag - 1 for flag in flags(number))] for number in listed]
    sides = [["image_id", "partition"]] * (suffix != ".txt") + [[f"{n:06d}.jpg", side] for n, side in listed.items()]
    for file, rows in (
        (root / anno / "list_attr_celeba", attributes),
        (root / evaluation / "list_eval_partition", sides),
    ):
        file.with_suffix(suffix).write_text(
            "".join(separator.join(map(str, row)) + "\n" for row in rows), **text_options
        )
    return root


def numbers(*arguments):
    return [int(example.path.stem) for example in list_examples(*arguments)]


@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"images": "Img/img_align_celeba", "anno": "Anno", "evaluation": "Eval", "separator": "  ", "newline": "\r\n"},
        {"images": "img_align_celeba/img_align_celeba", "suffix": ".csv", "separator": ","},
        {"suffix": ".CSV", "separator": ";", "encoding": "utf-8-sig"},
    ],
)
def test_celeba_in_each_layout(layout, tmp_path):
    celeba(tmp_path, **layout)
    assert numbers(tmp_path, "train") == [1, 36_000, 36_001, 37_000, 37_001]
    assert numbers(tmp_path, "validation") == [170_000]
    assert numbers(tmp_path / layout.get("images", "img_align_celeba"), "test") == [200_000]
    assert [list(example.attributes) for example in list_examples(tmp_path, "all")] == [*map(flags, SIDES)]


def test_the_image_folder_that_is_named_is_the_one_read(tmp_path):
    celeba(celeba(tmp_path), images="img_celeba")
    assert list_examples(tmp_path / "img_celeba")[0].path.parent.name == "img_celeba"
    assert list_examples(tmp_path)[0].path.parent.name == "img_align_celeba"


def test_linked_folders_are_followed_once(tmp_path):
    for name in ("faces", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.jpg").touch()
    (tmp_path / "faces/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "faces/loop").symlink_to(tmp_path / "faces")
    assert [example.path.stem for example in list_examples(tmp_path / "faces", "all")] == ["faces", "elsewhere"]


def test_the_papers_split(tmp_path):
    assert numbers(celeba(tmp_path), "train", "paper") == [1, 36_000]
    assert numbers(tmp_path, "test", "paper") == [36_001, 37_000]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("list_attr_celeba.txt", "000001.jpg -1", "000001.jpg", "line 3: expected"),
        ("list_attr_celeba.txt", "000001.jpg -1", "000001.jpg no", "line 3: expected"),
        ("list_attr_celeba.txt", "Bald", "Bold", "names CelebA's 40 attributes"),
        ("list_eval_partition.txt", "000001.jpg 0", "000001.jpg 3", "line 1: expected"),
        ("list_eval_partition.txt", "000001.jpg 0\n", "", "no row for 000001.jpg"),
    ],
)
def test_a_damaged_list_is_named(file, old, new, message, tmp_path):
    table = celeba(tmp_path) / file
    table.write_text(table.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        list_examples(tmp_path)


def split(names, folder=Path("/faces")):
    photos = [folder / f"{name}.jpg" for name in names]
    return [{photo.stem for photo in split_by_name(photos, folder, side)} for side in ("train", "validation", "test")]


@given(st.sets(st.text("abcé 123", min_size=1, max_size=6), min_size=1, max_size=40))
def test_every_photo_is_in_one_split_and_the_splits_fill_in_order(names):
    sides = split(names)
    assert sorted(name for side in sides for name in side) == sorted(names)
    assert sides[0]
    assert len(names) < 3 or all(sides)
    assert sides == split(names, Path("/moved/elsewhere"))


def test_adding_photos_moves_none_across():
    before, after = split(range(400)), split(range(2000))
    assert all(old <= new for old, new in zip(before, after, strict=True))
    assert [len(side) for side in after] == pytest.approx([1800, 100, 100], abs=30)


def test_both_celebamask_layouts_give_the_same_labels(tmp_path):
    parts = np.zeros((512, 512), np.uint8)
    parts[100:], parts[200:, 200:], parts[:, :50] = 1, 5, 13
    masks = tmp_path / "official/CelebAMask-HQ-mask-anno/1"
    for folder in (masks, tmp_path / "official/CelebA-HQ-img", tmp_path / "merged/images", tmp_path / "merged/labels"):
        folder.mkdir(parents=True)
    for name, mask in {"skin": np.indices(parts.shape)[0] >= 100, "r_eye": parts == 5, "hair": parts == 13}.items():
        Image.fromarray(mask).convert("RGB").save(masks / f"02001_{name}.png")
    Image.fromarray(parts).save(tmp_path / "merged/labels/2001.png")
    (tmp_path / "merged/images/2001.jpg").touch()
    (tmp_path / "official/CelebA-HQ-img/2001.jpg").touch()
    official, merged = (
        celebamask.read_labels(celebamask.list_photos(tmp_path / name, "all")[0].path)
        for name in ("official", "merged")
    )
    assert np.array_equal(official, merged)
    assert [celebamask.CLASSES[merged[at]] for at in ((0, 60), (150, 60), (300, 300), (300, 0))] == [
        "background", "skin", "eyes", "hair",
    ]  # fmt: skip


def test_celeba_hq_follows_celebas_partition_and_skips_the_label_maps(tmp_path):
    for name in (*(f"CelebA-HQ-img/{number}.jpg" for number in range(4)), "CelebAMask-HQ-mask-anno/0/00000_hair.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert len(list_examples(tmp_path, "all")) == 4
    rows = [f"{number}    {index}    {index + 1}.jpg\r\n" for number, index in enumerate((182637, 162769, 162770, 7))]
    mapping = tmp_path / "CelebA-HQ-to-CelebA-mapping.txt"
    mapping.write_text("idx    orig_idx    orig_file\r\n" + "".join(rows))
    sides = [
        [example.path.stem for example in list_examples(tmp_path, side)] for side in ("train", "validation", "test")
    ]
    assert sides == [["1", "3"], ["2"], ["0"]]
    mapping.write_text("".join(rows[:3]))
    with pytest.raises(InputError, match=r"no row for 3\.jpg"):
        list_examples(tmp_path)
