import numpy as np
import pytest
import tensorflow as tf
from scipy.ndimage import gaussian_filter

from tests.support import portrait, shrunk, write_portraits
from tf_faces import fsr
from tf_faces.datasets.celeba import ATTRIBUTES
from tf_faces.errors import InputError
from tf_faces.fsr.degradations import PUBLISHED, photo

FACE = shrunk(portrait(), 128) // 3 + 85  # Mid greys, so that noise is not clipped.


def degraded(name, seed=0):
    return 255 * PUBLISHED[name](tf.constant(FACE / 255, tf.float32), tf.constant([seed, 0], tf.int64)).numpy()


def test_bic_is_pils_thumbnail():
    np.testing.assert_allclose(degraded("Bic"), shrunk(FACE, 16), atol=1.001)


@pytest.mark.parametrize(("name", "blur", "noise"), [("BicN", 0, 10), ("BBicN", 1.6, 30)])
def test_noise_and_blur_are_as_published(name, blur, noise):
    clean = shrunk(np.rint(gaussian_filter(FACE * 1.0, (blur, blur, 0), radius=3, mode="mirror")).astype("u1"), 16)
    errors = np.stack([degraded(name, seed) for seed in range(40)]) - clean
    assert errors.std() == pytest.approx(noise, rel=0.02)
    assert errors.mean(axis=0).std() == pytest.approx(noise / 40**0.5, rel=0.1)


def test_photo_degradations_vary_and_stay_registered_with_the_face():
    face = tf.constant(FACE / 255, tf.float32)
    results = np.stack([photo(face, tf.constant([seed, 0], tf.int64)) for seed in range(60)])
    errors = np.abs(results - face).mean(axis=(1, 2, 3))
    assert errors.max() > 4 * errors.min()
    shifts = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    assert min(shifts, key=lambda shift: np.square(np.roll(results.mean(0), shift, (0, 1)) - face).mean()) == (0, 0)


@pytest.mark.parametrize(("degradation", "side"), [("photo", 128), ("BicN", 16), (["Bic", "BBicN"], 16)])
def test_noise_is_fresh_in_training_and_fixed_in_evaluation(degradation, side, folder):
    training, evaluation = (fsr.dataset(folder, split, 4, degradation) for split in ("train", "all"))
    small, truth = next(iter(training))
    assert small.shape == (4, side, side, 3)
    assert {name: value.shape for name, value in truth.items()} == {"face": (4, 128, 128, 3), "parsing": (4, 64, 64)}
    assert not np.array_equal(small, next(iter(training))[0])
    assert np.array_equal(next(iter(evaluation))[0], next(iter(evaluation))[0])


def test_celebas_attributes_follow_their_faces(tmp_path):
    write_portraits(tmp_path / "img_align_celeba", 3, "00000{}.jpg")
    (tmp_path / "img_align_celeba/000001.jpg").write_text("broken")
    rows = [f"00000{n}.jpg " + " ".join("1" if index == n else "-1" for index in range(40)) for n in (1, 2, 3)]
    (tmp_path / "list_attr_celeba.txt").write_text("\n".join(["3", " ".join(ATTRIBUTES), *rows]))
    ((_, truth),) = fsr.dataset(tmp_path, "all", degradation="Bic")
    assert np.array_equal(truth["attributes"], np.eye(40)[2:4])


def test_an_unknown_degradation_is_refused(folder):
    with pytest.raises(InputError, match="Bic, BicN, BBicN, photo"):
        fsr.dataset(folder, degradation="bic")
