import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.support import fsr_batch, same, state, tiny_fsr, values
from tf_faces.errors import InputError
from tf_faces.fsr import MultiPriorFSR, networks
from tf_faces.fsr.terms import RestoredRMSE

RECIPES = ["paper", "small"]


def batches(count, size=4):
    return tf.data.Dataset.from_tensors(fsr_batch(size)).repeat(count)


def fit(model, data, optimizer=None, **options):
    model.compile(optimizer)
    return model.fit(data, shuffle=False, verbose=0, **options).history


@pytest.mark.parametrize(("options", "pixel"), [({}, 0.1), ({"pixel_weight": 3}, 0.3)])
def test_the_total_is_equation_5(options, pixel):
    model = tiny_fsr(**options)
    model.discriminator.set_weights([np.zeros_like(weight) for weight in model.discriminator.get_weights()])
    truth = {
        "face": tf.zeros((1, 128, 128, 3)),
        "parsing": tf.zeros((1, 64, 64), tf.int32),
        "attributes": tf.ones((1, 40)),
    }
    stages = {
        "coarse": tf.fill((1, 64, 64, 3), 0.2),
        "restored": tf.fill((1, 128, 128, 3), 0.1),
        "parsing": tf.zeros((1, 64, 64, 13)),
        "attributes": tf.zeros((1, 40)),
    }
    model.stages = lambda *_: stages
    terms, _ = model.loss_terms(truth | {"small": None})
    assert terms["loss"].numpy()[0] == pytest.approx(
        pixel + 0.2 + np.log(13) + 10 * np.log(2) + 0.005 * np.log(2), rel=1e-5
    )
    assert terms["discriminator_loss"].numpy()[0] == pytest.approx(2 * np.log(2), rel=1e-5)


@pytest.mark.parametrize("recipe", RECIPES)
def test_training_lowers_the_loss_and_moves_every_kernel(recipe):
    model = tiny_fsr(recipe)
    kernels = [weight for weight in model.trainable_weights if weight.ndim > 1]
    before = values(kernels)
    history = fit(model, batches(5), epochs=3, validation_data=batches(1))
    assert history["loss"][2] < history["loss"][1] < history["loss"][0]
    assert {"val_psnr", "val_ssim", "parsing_loss", "attribute_loss", "discriminator_loss"} <= history.keys()
    assert not any(np.array_equal(old, new) for old, new in zip(before, values(kernels), strict=True))


def test_each_optimizer_moves_only_its_own_player():
    for still, moving in (("generator", "discriminator"), ("discriminator", "generator")):
        model = tiny_fsr("paper")  # The small recipe's constraints move weights even at a rate of zero.
        before = {name: values(player.trainable_weights) for name, player in model.players.items()}
        fit(model, batches(1), {still: keras.optimizers.SGD(0.0), moving: "sgd"})
        assert same(before[still], values(model.players[still].trainable_weights))
        assert not same(before[moving], values(model.players[moving].trainable_weights))


def test_terms_with_no_weight_or_no_labels_are_left_out():
    bare = {"loss", "pixel_loss", "coarse_loss"}
    model = tiny_fsr(parsing_weight=0, attribute_weight=0, adversarial_weight=0)
    assert fit(model, batches(1), "sgd").keys() == bare
    assert list(model.players) == ["generator"]
    assert fit(tiny_fsr(adversarial_weight=0), batches(1).map(lambda x, y: (x, y["face"])), "sgd").keys() == bare


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_file_holds_the_model_and_both_optimizers(recipe, tmp_path):
    model = tiny_fsr(recipe, parsing_weight=0.3, extra_terms=[RestoredRMSE(2)])
    fit(model, batches(2), "adam")
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert (loaded.term_weights["parsing"], loaded.extra_terms[0].weight, loaded.recipe) == (0.3, 2, recipe)
    for each in (model, loaded):
        each.fit(batches(1), shuffle=False, verbose=0)
    assert same(state(model), state(loaded))


def test_predict_takes_floats_or_bytes_and_keeps_float32_under_mixed_precision():
    small, _ = fsr_batch()
    expected = tiny_fsr().predict(small, verbose=0)
    assert expected.shape == (4, 128, 128, 3)
    keras.config.set_dtype_policy("mixed_bfloat16")
    np.testing.assert_allclose(
        tiny_fsr().predict(np.rint(255 * small).astype(np.uint8), verbose=0), expected, atol=1e-6
    )


def test_an_export_serves_the_generator_alone(tmp_path):
    model, small = tiny_fsr(), np.rint(255 * fsr_batch()[0]).astype(np.uint8)
    model.generator.set_weights([weight + 0.01 for weight in model.generator.get_weights()])
    model.export(tmp_path / "1")
    loaded = tf.saved_model.load(tmp_path / "1")
    served = loaded.signatures["serving_default"](face=tf.constant(small))["restored"]
    np.testing.assert_allclose(served, 255 * model(small), atol=0.51)
    assert len(loaded.variables) == len(model.generator.weights)


def test_a_preset_fine_tunes_gently_with_a_new_discriminator():
    model = MultiPriorFSR.from_preset(adversarial_weight=0.001)
    model.compile()
    fresh = model.recipes["small"].optimizer("generator", "float32")
    assert float(model.optimizer.learning_rate) == pytest.approx(float(fresh.learning_rate) / 10)
    assert list(model.players) == ["generator", "discriminator"]


def test_a_new_discriminator_warms_up_before_it_steers_trained_weights():
    model, (small, truth) = tiny_fsr(fine_tuning=True, adversarial_weight=1.0), fsr_batch()
    before, _ = model.loss_terms(model.unpacked((small, truth)))
    model.step.assign(200)
    after, _ = model.loss_terms(model.unpacked((small, truth)))
    np.testing.assert_allclose(after["loss"] - before["loss"], after["adversarial_loss"], rtol=1e-4)


def test_keras_conventions_hold():
    model = tiny_fsr(adversarial_weight=0)
    data = batches(1).map(lambda x, y: (x, y["face"]))
    stopper = keras.callbacks.EarlyStopping("val_psnr", mode="max")
    fit(model, data, "sgd", validation_data=data, callbacks=stopper)
    assert stopper.best > 15
    listed = model.evaluate(data, verbose=0)
    assert dict(zip(model.metrics_names, listed, strict=True)) == model.evaluate(data, verbose=0, return_dict=True)


def test_pixels_of_another_range_or_size_are_refused():
    model, (small, truth) = tiny_fsr(), fsr_batch()
    with pytest.raises(InputError, match="uint8"):
        model.stages((255 * small).astype(np.int32))
    with pytest.raises(tf.errors.InvalidArgumentError, match="range 0 to 1"):
        model.predict(255 * small, verbose=0)
    with pytest.raises(InputError, match="128×128"):
        model.test_step((small, truth["face"][:, :64, :64]))


def test_the_small_recipes_relus_cannot_all_fall_silent():
    model = tiny_fsr(adversarial_weight=0)
    fit(model, batches(1), "sgd")
    layer = next(
        each for each in model.generator.get_layer("coarse").layers if getattr(each, "kernel_constraint", None)
    )
    assert np.all(np.max(layer(tf.random.normal((2, 16, 16, 6), mean=-5)), axis=-1) > 0)


def test_unknown_names_list_the_choices():
    with pytest.raises(InputError, match="paper, small"):
        MultiPriorFSR.from_recipe("huge")
    with pytest.raises(InputError, match="fsr, fsr-benchmark"):
        MultiPriorFSR.from_preset("parser")


def test_a_plain_residual_network_trains_without_priors_and_is_saved(tmp_path):
    model = tiny_fsr(parsing=None, reconstruction=networks.small_residual(6, blocks=1), adversarial_weight=0)
    assert fit(model, batches(1), "sgd").keys() == {"loss", "pixel_loss", "coarse_loss"}
    model.save(tmp_path / "plain.keras")
    small = fsr_batch()[0]
    assert np.array_equal(keras.saving.load_model(tmp_path / "plain.keras")(small), model(small))
