"""The three `large` recipes, tiny, with stand-ins for the frozen networks."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.support import portrait, psnr, same, shrunk, values, write_portraits
from tf_faces import aging, fsr, inpaint
from tf_faces.errors import InputError, NoFaceError
from tf_faces.models.wiring import frozen
from tf_faces.portraits import critics, losses
from tf_faces.portraits.layers import AGE_KNOTS, age_code
from tf_faces.portraits.network import Design
from tf_faces.priors import age, dino, vgg

TINY = Design(4, (4, 4, 4, 4), 1)


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    def features():
        pixels = keras.Input((256, 256, 3))
        maps = keras.layers.Reshape((16, 16, dino.TAPS, 2))(keras.layers.Conv2D(2 * dino.TAPS, 16, 16)(pixels))
        return frozen(keras.Model(pixels, keras.layers.Permute((3, 1, 2, 4))(maps)))

    def maps(*_):
        pixels = keras.Input((None, None, 3))
        return frozen(keras.Model(pixels, {"only": keras.layers.Conv2D(4, 4, 4)(pixels)}))

    monkeypatch.setattr(dino, "features", features)
    monkeypatch.setattr(vgg, "features", maps)


def tiny_fsr():
    parts = {"coarse": fsr.networks.large_coarse(TINY), "parsing": fsr.networks.large_parsing(TINY)}
    parts |= {"reconstruction": fsr.networks.large_reconstruction(TINY)}
    return fsr.MultiPriorFSR.from_recipe("large", **parts, discriminator=critics.discriminator(1, features=2))


def tiny_inpaint():
    parts = {"coarse": inpaint.networks.large_coarse(TINY), "refiner": inpaint.networks.large_refiner(TINY)}
    parts |= {"local_critic": critics.pixel_critic(1), "global_critic": critics.feature_critic(1, features=2)}
    return inpaint.CascadeGAN.from_recipe("large", **parts)


def tiny_ipgan():
    face = keras.Input((256, 256, 3), name="face")
    z = keras.layers.Flatten()(keras.layers.AveragePooling2D(64)(face))
    encoder = keras.Model({"face": face}, {"z": z, "reading": keras.layers.Dense(len(age.KNOTS))(z)})
    parts = {"decoder": aging.networks.large_decoder(TINY), "discriminator": critics.discriminator(1, 10, 2)}
    return aging.IPGAN.from_recipe("large", encoder=encoder, **parts, periods={})


@pytest.mark.parametrize(
    ("build", "task", "edit", "terms"),
    [
        (tiny_fsr, fsr, lambda photo, model: fsr.restore(photo, 1, model=model), {"parsing", "perceptual"}),
        (tiny_inpaint, inpaint, lambda photo, model: inpaint.fill(photo, region="eyes", model=model), {"perceptual"}),
        (tiny_ipgan, aging, lambda photo, model: aging.reage(photo, 70, model=model), {"hair", "keeping", "image"}),
    ],
)
def test_it_fits_on_a_folder_and_its_file_takes_the_photo_path(build, task, edit, terms, tmp_path):
    folder, model = write_portraits(tmp_path / "faces", 2, side=300), build()
    untrained = edit(portrait(), model)
    model.compile(keras.optimizers.Adam(0.05))
    before = {name: values(player.trainable_weights) for name, player in model.players.items()}
    logs = model.fit(task.dataset(folder, "all", batch_size=2, size=256), verbose=0).history
    assert {f"{term}_loss" for term in (*terms, "adversarial")} <= logs.keys()
    assert not any(same(before[name], values(player.trainable_weights)) for name, player in model.players.items())
    model.save(tmp_path / "mine.keras")
    assert 10 < psnr(edit(portrait(), tmp_path / "mine.keras"), untrained) < 60


def test_small_faces_and_the_wrong_size_are_named(tmp_path):
    with pytest.raises(NoFaceError, match="between the eyes"):
        fsr.dataset(write_portraits(tmp_path / "small", 1), "all", size=256)
    with pytest.raises(InputError, match="128, or 256"):
        inpaint.dataset(tmp_path, size=200)
    with pytest.raises(InputError, match="pass size=256"):
        tiny_inpaint()({"face": np.zeros((1, 128, 128, 3), np.uint8), "mask": np.zeros((1, 128, 128))})


def test_training_portraits_have_their_landmarks_and_parts_in_place(tmp_path):
    batches = inpaint.dataset(write_portraits(tmp_path / "faces", 4, side=300), batch_size=2, masks="eyes", size=256)
    (batch,) = batches
    for mask in batch["mask"].numpy()[..., 0]:
        np.testing.assert_allclose(np.mean(np.nonzero(mask), axis=1), (113, 128), atol=22)
    ((spoilt, truth),) = fsr.dataset(tmp_path / "faces", batch_size=2, size=256)
    assert 15 < psnr(255 * spoilt.numpy(), 255 * truth["face"].numpy()) < 45
    assert np.isin(truth["parsing"][:, 34:42, 28:36], (1, 2)).mean() > 0.8  # Skin and nose.


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_terms_pull_has_one_length_whatever_its_scale_and_stays_where_it_is_allowed(scale):
    real, where = tf.constant(shrunk(portrait(), 256)[None] / np.float32(255)), np.zeros((1, 256, 256, 1), np.float32)
    fake, where[:, :100] = real[:, ::-1], 1
    critic = critics.pixel_critic(1)
    for layer in critic.layers:
        if layer.name.endswith("head"):
            layer.kernel.assign(scale * layer.kernel)
    with tf.GradientTape() as tape:
        tape.watch(fake)
        fooling, _ = losses.FeatureLosses(lambda _: dino.features(), real, fake, where).hinge(critic, False)
    pull = tape.gradient(fooling, fake).numpy()
    assert np.linalg.norm(pull) == pytest.approx(pull.size**-0.5, rel=1e-3)
    assert not pull[:, 100:].any()
    verdicts = critic({"face": fake})["pixels"]
    assert float(fooling[0]) == pytest.approx(-np.mean([np.mean(each) for each in verdicts]), rel=1e-2)


def test_an_ages_code_interpolates_its_knots():
    ages = np.array([0, 3, 12, 47.5, 85, 100], np.float32)
    np.testing.assert_allclose(age_code(tf.constant(ages)).numpy() @ AGE_KNOTS, ages.clip(0, 85), atol=1e-4)
