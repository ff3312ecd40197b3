from dataclasses import replace

import numpy as np
import pytest

from tf_faces import aging
from tf_faces.aging.data import from_crops, load_aged, rarity
from tf_faces.priors import parser


def labelled(folder, labels):
    face = load_aged(folder, "all", 1)[0]
    return [replace(face, example=replace(face.example, age=age, kind=kind)) for age, kind in labels]


def pairs(data, passes=1):
    return np.hstack([[x["age"], y["other_age"]] for _ in range(passes) for x, y in data])


def test_a_folder_with_no_ages_is_model_labelled_and_says_so(folder, capsys):
    inputs, truth = next(iter(aging.dataset(folder, "all")))
    assert "model-labelled" in capsys.readouterr().err
    assert (inputs["face"].shape, truth["parsing"].shape) == ((8, 128, 128, 3), (8, 32, 32))
    assert np.all((inputs["age"] > 22) & (inputs["age"] < 55))


def test_a_bare_head_is_parsed_as_its_cached_crop_is(folder):
    inputs, truth = next(iter(aging.dataset(folder, "all")))
    assert np.mean(parser.parse_heads(parser.pretrained(), inputs["face"]).numpy() == truth["parsing"].numpy()) > 0.8


def test_a_csvs_ages_arrive(folder):
    (folder / "ages.csv").write_text("file,age\n" + "".join(f"{index}.jpg,{9 * index}\n" for index in range(1, 9)))
    assert sorted(pairs(aging.dataset(folder, "all"))[0]) == [9, 18, 27, 36, 45, 54, 63, 72]


def test_rare_groups_are_drawn_more_often_and_each_kind_keeps_its_share(folder):
    faces = labelled(folder, [((25, 25), "a")] * 38 + [((75, 75), "a")] * 2 + [((8, 8), "b")] * 10)
    assert rarity(faces)[40:] == pytest.approx([1] * 10)
    own, _ = pairs(from_crops(faces, True, 10))
    assert np.sum(own == 8) == 10
    assert 12 <= np.sum(own == 75) <= 17


def test_partners_are_of_the_same_kind_and_bands_vary(folder):
    own, other = pairs(from_crops(labelled(folder, [((3, 9), "a"), ((50, 50), "b"), ((70, 70), "b")] * 8), True, 8), 2)
    assert np.array_equal(own < 10, other < 10)
    assert set(other[own == 70]) == {50, 70}
    assert len(set(own[own < 10])) > 10


def test_older_partners_are_never_younger_and_bring_their_faces(folder):
    data = from_crops(labelled(folder, [((age, age), "") for age in range(10, 90, 5)]), True, 8, older_partners=True)
    own, other = pairs(data, 2)
    assert np.all(other >= own)
    assert np.any(other > own + 20)
    assert data.element_spec[1]["other_face"].shape == (8, 128, 128, 3)
