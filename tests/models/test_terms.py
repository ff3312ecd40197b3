import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.support import fsr_batch, tiny_fsr
from tf_faces.errors import InputError
from tf_faces.inpaint import CascadeGAN
from tf_faces.models import LossTerm, terms
from tf_faces.training.losses import example_mean, l1


class Brightness(LossTerm):
    def __init__(self, weight=1.0, goal=1.0):
        super().__init__(weight)
        self.goal = goal

    def __call__(self, step):
        return tf.square(example_mean(step.result) - self.goal)


def losses(model):
    return {name: value.numpy() for name, value in model.loss_terms(model.unpacked(fsr_batch(2)))[0].items()}


def test_a_users_term_is_weighted_logged_and_added():
    plain, brighter = losses(tiny_fsr()), losses(model := tiny_fsr(extra_terms=[Brightness(3, goal=2)]))
    expected = 3 * (model.stages(fsr_batch(2)[0])["restored"].numpy().mean(axis=(1, 2, 3)) - 2) ** 2
    np.testing.assert_allclose(brighter["brightness_loss"], expected, rtol=1e-4)
    np.testing.assert_allclose(brighter["loss"] - plain["loss"], expected, rtol=1e-4)


def test_a_term_with_a_papers_name_takes_its_place():
    term = Brightness(2)
    term.name = "pixel"
    replaced, added = losses(tiny_fsr(extra_terms=[term], pixel_weight=5)), losses(tiny_fsr(extra_terms=[Brightness()]))
    np.testing.assert_allclose(replaced["pixel_loss"], 10 * added["brightness_loss"], rtol=1e-5)


def test_a_recipes_terms_are_kept_reweighted_or_left_out():
    model = CascadeGAN.from_recipe(
        "small", extra_terms=[Brightness()], without=["outline"], squared_weight=7, feature_weight=0
    )
    assert {term.name: term.weight for term in model.extra_terms} == {"squared": 7, "sharpness": 2, "brightness": 1}
    assert CascadeGAN.recipes["small"].extra_terms[0].weight == 1.3


def test_a_model_with_a_users_term_runs_where_the_class_is_not_defined(tmp_path, monkeypatch):
    model = tiny_fsr(extra_terms=[Brightness(3, goal=2)], adversarial_weight=0)
    model.save(tmp_path / "mine.keras")
    assert vars(keras.saving.load_model(tmp_path / "mine.keras").extra_terms[0]) == {"weight": 3, "goal": 2}
    monkeypatch.delitem(terms._KINDS, "custom Brightness")
    loaded = keras.saving.load_model(tmp_path / "mine.keras")
    assert np.array_equal(loaded(fsr_batch()[0]), model(fsr_batch()[0]))
    assert loaded.get_config()["extra_terms"] == model.get_config()["extra_terms"]
    with pytest.raises(InputError, match="define that class"):
        losses(loaded)


def test_mistakes_are_named():
    class Whole(LossTerm):
        def __call__(self, step):
            return tf.reduce_mean(step.result)

    with pytest.raises(InputError, match="one value for each example"):
        losses(tiny_fsr(extra_terms=[Whole()]))
    with pytest.raises(InputError, match="have one name"):
        tiny_fsr(extra_terms=[Brightness(), Brightness(goal=0)])
    with pytest.raises(InputError, match="choose from generator, discriminator"):
        tiny_fsr(extra_terms=[type("Misplaced", (Brightness,), {"player": "critic"})()])
    with pytest.raises(InputError, match="LossTerm"):
        tiny_fsr(extra_terms=[l1])
    with pytest.raises(InputError, match="no term named 'pixle'"):
        tiny_fsr(pixle_weight=1)


def test_compile_takes_a_loss_and_metrics_and_fit_takes_keras_order(tmp_path):
    model, (small, truth) = tiny_fsr(adversarial_weight=0), fsr_batch()
    errors = model.stages(small)["restored"].numpy() - truth["face"]
    model.compile(keras.optimizers.SGD(0.0), "mse", 10, ["mae", keras.metrics.RootMeanSquaredError("rmse")])
    stopper = keras.callbacks.EarlyStopping("val_mae", mode="min")
    logs = model.fit(small, truth["face"], 4, 1, 0, [stopper], 0.0, (small, truth["face"])).history
    clipped = model(small).numpy() - truth["face"]
    assert logs["compiled_loss"] == pytest.approx([10 * np.mean(errors**2)], rel=1e-3)
    assert logs["loss"][0] == pytest.approx(sum(logs[f"{term}_loss"][0] for term in ("pixel", "coarse", "compiled")))
    assert (logs["mae"][0], logs["val_rmse"][0]) == pytest.approx(
        (np.abs(clipped).mean(), np.mean(clipped**2) ** 0.5), rel=1e-3
    )
    assert stopper.best == logs["val_mae"][0]
    model.save(tmp_path / "model.keras")
    again = keras.saving.load_model(tmp_path / "model.keras").evaluate(
        small, truth["face"], verbose=0, return_dict=True
    )
    assert (
        again == pytest.approx({name: logs[f"val_{name}"][0] for name in again})
        and {"mae", "compiled_loss"} <= again.keys()
    )


def test_a_plain_keras_model_stands_in_for_a_network_or_is_told_what_it_needs():
    def plain(channels=3):
        return keras.Sequential([keras.layers.UpSampling2D(4), keras.layers.Conv2D(channels, 3, padding="same")])

    assert tiny_fsr("paper", coarse=plain()).stages(fsr_batch()[0])["coarse"].shape == (4, 64, 64, 3)
    sized = keras.Sequential([keras.Input((16, 16, 3)), *plain().layers])
    assert tiny_fsr("paper", coarse=sized)(fsr_batch()[0]).shape == (4, 128, 128, 3)
    with pytest.raises(InputError, match=r"return coarse \(None, None, 3\); it returns coarse \(64, 64, 5\)"):
        tiny_fsr("paper", coarse=plain(5))
    with pytest.raises(InputError, match=r"'parsing' takes features \(16, 16, 6\)"):
        tiny_fsr("small", coarse=plain())
    with pytest.raises(InputError, match=r"must take face \(128, 128, 3\) and mask"):
        CascadeGAN(keras.Sequential([keras.Input((128, 128, 3)), keras.layers.Dense(3)]))
