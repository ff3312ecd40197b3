import numpy as np
import pytest
from PIL import Image, ImageSequence
from skimage.data import astronaut

from tests.aging.tiny import tiny
from tests.support import portrait, psnr, shrunk, tiny_fsr
from tf_faces import aging
from tf_faces.aging.apply import faces_in
from tf_faces.errors import InputError, NoFaceError
from tf_faces.photos import io
from tf_faces.photos.detect import detect
from tf_faces.photos.head import Head
from tf_faces.priors import age_reading, identity
from tf_faces.runtime.network import Network


def heads(photo):
    return [Head.of(face) for face in detect([photo])[0]]


def cut(photo, head):
    return head.cut(photo, 128)[None].astype(np.float32) / 255


@pytest.mark.parametrize("preset", ["ipgan", "hqgm"])
def test_a_preset_moves_the_age_both_ways_and_keeps_the_person(preset):
    (head,) = heads(portrait())
    young, old = (cut(aging.reage(portrait(), years, model=preset), head) for years in (22, 65))
    readings = age_reading.estimate(np.vstack([young, cut(portrait(), head), old]), age_reading.JUDGE)
    assert readings[0] < readings[1] < readings[2] - 12
    assert np.linalg.norm(identity.embed(old) - identity.embed(cut(portrait(), head))) < identity.SAME_PERSON


def test_only_heads_change_and_every_one_does():
    photo = np.hstack([astronaut(), astronaut()[:, ::-1]])
    changed = np.any(aging.reage(photo, 70) != photo, axis=-1)
    assert len(heads(photo)) == 2
    for face in faces_in(io.read(photo)):
        place, _ = Head.portrait(face.landmarks, 256).bounds.overlap(photo)
        assert changed[place].mean() > 0.2
        changed[place] = False
    assert not changed.any()


def test_the_present_age_changes_nothing_even_through_a_lossy_model():
    assert np.array_equal(aging.reage(portrait(), 40, from_age=40, model=tiny(aging.HQGM)), portrait())


def test_a_given_present_age_replaces_the_estimate():
    model, (head,) = aging.IPGAN.from_preset(), heads(portrait())
    face = cut(portrait(), head)
    np.testing.assert_allclose(
        model({"face": face, "age": np.array([18.0]), "from_age": np.array([18.0])}), face, atol=1e-3
    )
    near, far = (psnr(aging.reage(portrait(), 60, from_age=years), portrait()) for years in (50, 20))
    assert near > far + 3


def test_a_large_face_keeps_its_fine_detail():
    grain = np.random.default_rng(0).integers(-8, 9, (1024, 1024, 1))
    plain = shrunk(portrait(), 1024).clip(40, 200)
    results = [aging.reage((plain + each).astype(np.uint8), 70, from_age=35).astype(int) for each in (grain, 0)]
    face = np.s_[380:560, 430:610, 0]
    assert np.std((results[0] - results[1])[face]) > 0.6 * np.std(grain)


def test_a_moved_edge_is_not_left_behind():
    def shift(given):
        return {"aged": np.roll(given["face"], -2, axis=2), "flow": np.tile(np.float32([2, 0]), (1, 128, 128, 1))}

    photo = np.full((640, 640, 3), 60, np.uint8)
    photo[:, 320:] = 180
    expected = np.roll(photo, -12, axis=1)  # The head is 768 pixels wide.
    assert (
        np.abs(aging.reage(photo, 70, aligned=True, model=Network(shift, {"size": 128})).astype(int) - expected)[
            300, 200:440
        ].max()
        <= 3
    )


def test_a_tilted_face_ages_as_an_upright_one():
    tilted = np.array(Image.fromarray(portrait()).rotate(25, Image.Resampling.BICUBIC))
    (head,) = heads(tilted)
    assert age_reading.estimate(cut(aging.reage(tilted, 70), head), age_reading.JUDGE) > 52


def test_grey_stays_grey_and_alpha_is_kept():
    grey = portrait()[..., [1, 1, 1]]
    alpha = np.full(grey.shape[:2], 200, np.uint8)
    photo = aging.reage_photo(io.Photo(grey, alpha=alpha), 70, model=tiny(aging.HQGM)).photo
    assert np.ptp(photo.pixels, axis=-1).max() == 0
    assert photo.alpha is alpha


@pytest.mark.parametrize("size", [(16, 16), (178, 218), (300, 200)])
def test_an_aligned_crop_keeps_its_size(size):
    crop = shrunk(portrait()[40:196, 52:208], *size)
    result = aging.reage(crop, 70, aligned=True)
    assert result.shape == crop.shape
    assert 15 < psnr(result, crop) < 45


def test_with_no_age_each_face_gets_two_rows_of_a_sheet():
    one, two = (aging.reage_photo(photo) for photo in (portrait(), np.hstack([portrait()] * 2)))
    assert (one.faces, two.faces) == (1, 2)
    assert (one.photo.pixels.shape, two.photo.pixels.shape) == ((568, 1592, 3), (1128, 1592, 3))


def test_mistakes_are_named():
    for years in (-1, 121, float("nan"), "70", True, None):
        with pytest.raises(InputError, match="0 to 120"):
            aging.reage(portrait(), years)
    with pytest.raises(NoFaceError):
        aging.reage(np.zeros((64, 64, 3), np.uint8), 70)
    with pytest.raises(InputError, match="IPGAN or HQGM"):
        aging.reage(portrait(), 70, model=tiny_fsr())


def test_only_the_chosen_faces_change():
    pair = np.hstack([portrait(), shrunk(portrait(), 256)[:, ::-1]])
    changed = [(aging.reage(pair, 70, face=number) != pair).any(axis=(0, 2)) for number in (1, 2)]
    assert [(each[:230].any(), each[282:].any()) for each in changed] == [(True, False), (False, True)]
    with pytest.raises(InputError, match="has 2 faces"):
        aging.reage(pair, 70, face=3)


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_an_animation_goes_from_young_to_old_and_back(suffix, tmp_path):
    io.write(aging.animate(portrait()).photo, file := tmp_path / f"ages.{suffix}")
    frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(Image.open(file))]
    (head,) = heads(frames[4])
    young, old, again = age_reading.estimate(np.vstack([cut(frames[at], head) for at in (2, len(frames) // 2, -2)]))
    assert max(young, again) + 25 < old
