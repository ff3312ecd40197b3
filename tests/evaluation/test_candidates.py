import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.linalg import sqrtm

from tests.support import portrait, shrunk, write_portraits
from tf_faces import aging, fsr, inpaint, sketch2face
from tf_faces.errors import InputError
from tf_faces.evaluation import perceptual
from tf_faces.priors import dino


@pytest.fixture
def faces(tmp_path):
    return write_portraits(tmp_path / "faces", 2)


def test_bicubic_as_a_function_gains_nothing_and_a_keras_layer_loses(faces):
    def gain(model):
        return fsr.evaluate(faces, model, "all", "Bic")["Bic"]["psnr_gain"]

    assert gain(lambda small: tf.image.resize(small, (128, 128), "bicubic", antialias=True)) == pytest.approx(
        0, abs=0.01
    )
    assert gain(keras.Sequential([keras.layers.UpSampling2D(8)])) < -0.5
    with pytest.raises(InputError, match="128×128"):
        gain(lambda small: small)
    with pytest.raises(InputError, match="range 0–1"):
        gain(lambda small: np.full((len(small), 128, 128, 3), 200.0))


def test_an_inpainter_never_sees_the_hole_and_is_scored_only_there(faces):
    copying, grey = (
        inpaint.evaluate(faces, model, "all", "centre")["centre"]
        for model in (keras.Sequential([keras.layers.Identity()]), lambda batch: 0 * batch["face"] + 0.5)
    )
    assert copying == grey
    assert copying["psnr"] < 25


def test_copying_ages_nobody_and_obeys_no_text(faces):
    row = aging.evaluate(faces, lambda batch: batch["face"], "all")["21-70 to 75"]
    assert (row["age_after"], row["same_person"]) == pytest.approx((row["age_before"], 1), abs=0.2)
    texts = []

    def grey(batch):
        texts.extend(batch["text"])
        return batch["sketch"].repeat(3, axis=-1)

    assert sketch2face.evaluate(faces, grey, "all")["all"]["skin"] == 0
    assert any(text.endswith("with dark skin") for text in texts)


def test_the_frechet_distance_is_that_of_the_textbook():
    first, second = np.random.default_rng(0).normal(size=(2, 50, 4)) * [[[1, 2, 3, 4]], [[2, 1, 1, 3]]]
    a, b = np.cov(first.T), np.cov(second.T)
    expected = np.sum((first.mean(0) - second.mean(0)) ** 2) + np.trace(a + b - 2 * sqrtm(a @ b)).real
    assert perceptual.frechet_distance(first, second) == pytest.approx(expected)
    assert perceptual.frechet_distance(first[:3], first[:3]) == pytest.approx(0, abs=1e-9)


def test_perceptual_scores_grow_with_the_damage(monkeypatch):
    def stand_in(side):
        pixels = keras.Input((side, side, 3))
        return keras.Model(pixels, keras.layers.Reshape((1, 16, 16, 8))(keras.layers.Conv2D(8, 14, 14)(pixels)))

    monkeypatch.setattr(dino, "features", stand_in)
    monkeypatch.setattr(perceptual, "_compared", perceptual._compared.__wrapped__)
    pairs = {
        side: np.stack([shrunk(shrunk(each, side), 128) for each in (portrait(), portrait()[10:, 10:])])
        / np.float32(255)
        for side in (128, 48, 10)
    }
    same, soft, ruined = (perceptual.scores(pairs[128], each) for each in pairs.values())
    for name in ("perceptual", "frechet", "identity"):
        assert abs(same[name]) < 1e-6 < soft[name] < ruined[name], name
    assert (soft["same_person"], ruined["same_person"]) == (1, 0)
