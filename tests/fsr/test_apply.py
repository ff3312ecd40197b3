from io import BytesIO

import cv2
import keras
import numpy as np
import pytest
from PIL import Image

from tests.support import portrait, psnr, shrunk, tiny_fsr
from tf_faces import fsr
from tf_faces.errors import InputError, NoFaceError
from tf_faces.photos.io import Photo

FACE = np.s_[70:170, 85:175]


def gain(small, truth, region=FACE, **options):
    plain = shrunk(small, truth.shape[1], truth.shape[0])
    return psnr(fsr.restore(small, **options)[region], truth[region]) - psnr(plain[region], truth[region])


@pytest.mark.parametrize(("scale", "least"), [(8, 1), (4, 1), (2, 0)])
def test_a_shrunken_photos_face_gains(scale, least):
    assert gain(shrunk(portrait(), 256 // scale), portrait(), scale=scale) > least


@pytest.mark.parametrize("scale", [8, 4, 2, 1])
def test_noisy_and_compressed_faces_gain(scale):
    small = shrunk(portrait(), 256 // scale)
    noisy = np.random.default_rng(0).normal(small, 10).clip(0, 255).astype(np.uint8)
    Image.fromarray(small).save(file := BytesIO(), "JPEG", quality=40)
    assert gain(noisy, portrait(), scale=scale) > 0.8
    assert gain(np.asarray(Image.open(file)), portrait(), scale=scale) > 0


def test_a_large_blurred_face_is_sharpened_and_the_more_so_with_more_detail():
    def energy(pixels):
        return np.square(np.diff(pixels[FACE].astype(float), axis=0)).mean()

    blurred = cv2.GaussianBlur(portrait(), (0, 0), 2.2)
    faithful, lifelike = (fsr.restore(blurred, 1, detail=detail) for detail in (0, 1))
    assert psnr(faithful[FACE], portrait()[FACE]) > max(
        psnr(each[FACE], portrait()[FACE]) for each in (blurred, lifelike)
    )
    assert energy(lifelike) > energy(faithful) > 1.5 * energy(blurred)


def test_noise_is_taken_out_round_the_face_too():
    truth = np.pad(portrait(), ((0, 0), (0, 300), (0, 0)), constant_values=128)
    noisy = np.random.default_rng(0).normal(truth, 10).clip(0, 255).astype(np.uint8)
    assert gain(noisy, truth, np.s_[:, 330:], scale=1) > 8


def test_a_photo_on_its_side_is_restored_as_an_upright_one():
    small = shrunk(portrait(), 128)
    assert psnr(np.rot90(fsr.restore(np.rot90(small), 2), -1), fsr.restore(small, 2)) > 38


@pytest.mark.parametrize("model", ["fsr", "fsr-benchmark"])
def test_an_aligned_crop_comes_back_at_128(model):
    truth = shrunk(portrait()[40:190, 55:205], 128)
    assert gain(shrunk(truth, 16), truth, region=..., aligned=True, model=model) > 2


def test_a_model_of_one_size_does_not_shrink_a_larger_face():
    assert gain(shrunk(portrait(), 96), shrunk(portrait(), 384), scale=4, model="fsr-benchmark") > -0.1


def test_every_face_of_a_group_is_restored_and_the_rest_is_only_enlarged():
    truth = np.full((640, 1024, 3), 90, np.uint8)
    truth[:512] = np.tile(portrait(), (2, 4, 1))
    small = shrunk(truth, 256, 160)
    edit, plain = fsr.restore_photo(small), shrunk(small, 1024, 640)
    assert edit.faces == 8
    for top in (0, 256):
        for left in range(0, 1024, 256):
            ours, theirs, true = (image[top:, left:][FACE] for image in (edit.photo.pixels, plain, truth))
            assert psnr(ours, true) > psnr(theirs, true) + 1
    assert np.abs(edit.photo.pixels[540:] - plain[540:].astype(int)).max() <= 2


def test_a_users_own_model_restores_with_its_present_weights():
    model = tiny_fsr()  # Its last layer starts at zero, so that it returns the bicubic enlargement.
    head = model.generator.get_layer("reconstruction").get_layer("restored_head")
    small = shrunk(portrait(), 16) // 2 + 20
    assert psnr(fsr.restore(small, aligned=True, model=model), shrunk(small, 128)) > 48
    head.bias.assign(head.bias + 4 * 40 / 255)
    assert psnr(fsr.restore(small, aligned=True, model=model) - 40, shrunk(small, 128)) > 48


def test_a_large_face_keeps_its_own_detail():
    large = shrunk(portrait(), 1500)
    large[680:760, 560:640:8] //= 2  # Hairs of one pixel, on a cheek.
    before, after = (np.diff(each[690:750, 564:636].astype(int), axis=1) for each in (large, fsr.restore(large, 1)))
    assert np.std(after) == pytest.approx(np.std(before), rel=0.15)


def test_a_face_that_runs_off_the_picture():
    truth = portrait()[64:, 80:]
    assert gain(shrunk(truth, 44, 48), truth, region=np.s_[:110, :100]) > 1


@pytest.mark.parametrize(
    ("size", "expected"),
    [((16, 20), (102, 128)), ((1, 1), (128, 128)), ((100, 100), (128, 128)), ((200, 90), (200, 90))],
)
def test_aligned_sizes(size, expected):
    assert fsr.restore(shrunk(portrait(), *size), aligned=True).shape[1::-1] == expected


@pytest.mark.parametrize(("side", "scale"), [(1224, 4), (1225, 2), (2450, 1)])
def test_the_default_scale_stays_under_24_megapixels(side, scale):
    assert len(fsr.restore(shrunk(portrait(), side))) == side * scale


@pytest.mark.parametrize("side", [48, 240])
def test_grey_and_alpha_are_kept(side):
    grey = shrunk(portrait(), side)[..., [1, 1, 1]]
    result = fsr.restore_photo(Photo(grey, alpha=grey[..., 0])).photo
    assert np.ptp(result.pixels, axis=-1).max() == 0
    assert np.array_equal(result.alpha, shrunk(grey[..., 0], 4 * side))


def test_what_hides_under_transparency_makes_no_halo():
    pixels, alpha = np.full((64, 128, 3), 255, np.uint8), np.full((64, 128), 255, np.uint8)
    pixels[:, :64] = shrunk(portrait(), 64)
    pixels[:, 100:], alpha[:, 100:] = 0, 0
    result = fsr.restore_photo(Photo(pixels, alpha=alpha)).photo
    assert result.pixels[:, 350:][result.alpha[:, 350:] > 0].min() == 255


def test_no_face_names_the_file_and_the_remedy(tmp_path):
    Image.new("RGB", (64, 64)).save(tmp_path / "wall.png")
    with pytest.raises(NoFaceError, match=r"wall\.png.*--aligned"):
        fsr.restore(tmp_path / "wall.png")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": 0}, "whole number"),
        ({"scale": 2.5}, "whole number"),
        ({"scale": 40}, "100 megapixels"),
        ({"detail": 1.5}, "from 0 to 1"),
        ({"detail": 0, "model": "fsr"}, "takes --detail"),
        ({"min_face": 2}, "at least 8"),
        ({"model": "nothing.keras"}, "fsr, fsr-benchmark"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        fsr.restore(portrait(), **options)


def test_a_model_file_cannot_bring_code(tmp_path):
    keras.Sequential([keras.Input((1,)), keras.layers.Lambda(lambda x: x)]).save(tmp_path / "code.keras")
    with pytest.raises(InputError, match="cannot be loaded"):
        fsr.restore(portrait(), model=tmp_path / "code.keras")
