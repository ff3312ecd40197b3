import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.inpaint.tiny import batch, batches, tiny
from tests.support import same, state, values
from tf_faces.errors import InputError
from tf_faces.inpaint import networks


def fit(model, data, optimizer=None, **options):
    model.compile(optimizer)
    return model.fit(data, verbose=0, **options).history


def mean_critic(side, gain):
    face = keras.Input((side, side, 3), name="face")
    score = keras.layers.Dense(1, kernel_initializer=keras.initializers.Constant(gain / (3 * side**2)))
    return keras.Model({"face": face}, score(keras.layers.Flatten()(face)))


@pytest.mark.parametrize("adversary", ["wgan-gp", "gan"])
def test_the_terms_by_hand(adversary):
    critics = {"local_critic": mean_critic(64, 10), "global_critic": mean_critic(128, 20)}
    model = tiny(
        "small", adversary=adversary, critic_steps=1, squared_weight=2.0, **critics
    )  # It starts by drawing 0.5.
    terms, _ = model.loss_terms(model.unpacked(batch(1) | {"face": tf.fill((1, 128, 128, 3), 0.9)}))
    # The hole is a quarter of the window and a sixteenth of the face.
    scores = {"local": (9, 8, 10 / (64 * 3**0.5)), "global": (18, 17.5, 20 / (128 * 3**0.5))}
    expected = {"pixel_loss": 0.965 * 0.4 / 16, "squared_loss": 2 * 0.4 / 4, "wasserstein": 1.5, "adversarial_loss": 0}
    for name, (real, fake, slope) in scores.items():
        if adversary == "gan":
            expected[f"{name}_critic_loss"] = np.logaddexp(0, -real) + np.logaddexp(0, fake)
            expected["adversarial_loss"] += 0.035 * np.logaddexp(0, -fake)
        else:
            expected[f"{name}_critic_loss"] = fake - real + 10 * (slope - 1) ** 2
            expected["adversarial_loss"] += 0.035 * (real - fake)
    expected["loss"] = sum(expected[f"{term}_loss"] for term in ("pixel", "squared", "adversarial"))
    assert {name: float(value[0]) for name, value in terms.items()} == pytest.approx(expected, rel=2e-3)


def test_a_target_stands_for_what_the_hole_hid():
    model, inputs = tiny(adversarial_weight=0), batch(2)
    holed = inputs | {"face": inputs["face"] * (inputs["mask"][..., None] == 0)}
    model.compile()
    assert model.evaluate(holed, inputs["face"], verbose=0) == model.evaluate(inputs, verbose=0)


def test_the_critics_move_five_times_to_the_generators_one():
    model, moved = tiny(), []
    model.compile()
    for _ in range(6):
        before = {name: values(player.weights) for name, player in model.players.items()}
        model.train_on_batch(batch(2))
        moved.append([name for name, player in model.players.items() if not same(before[name], values(player.weights))])
    critics = ["local_critic", "global_critic"]
    assert moved == [*[critics] * 4, ["generator", *critics], critics]


def test_the_generator_never_sees_the_hole_and_changes_nothing_else():
    model, inputs = tiny(), batch(2)
    hole = inputs["mask"][..., None] > 0
    filled = model(inputs).numpy()
    assert np.array_equal(filled, model(inputs | {"face": np.where(hole, 0, inputs["face"] * np.float32(1 / 255))}))
    assert np.array_equal(np.rint(255 * filled) * ~hole, inputs["face"] * ~hole)


def test_one_stage_with_no_critic_learns_under_mixed_precision():
    keras.config.set_dtype_policy("mixed_bfloat16")
    model = tiny("small", refiner=None, adversarial_weight=0, feature_weight=0.01)
    history = fit(model, batch(2), keras.optimizers.Adam(0.01), epochs=8)
    assert list(model.players) == ["generator"]
    assert history["pixel_loss"][-1] < 0.8 * history["pixel_loss"][0]
    assert history["feature_loss"][0] > 0


@pytest.mark.parametrize("recipe", ["paper", "small"])
def test_a_file_holds_everything_and_an_export_fills(recipe, tmp_path):
    model = tiny(recipe, critic_steps=1)
    history = fit(model, batches(2, 2), "adam", validation_data=batches(1, 2))
    assert {"val_psnr", "val_ssim", "wasserstein"} <= history.keys()
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert same(state(model), state(loaded))
    assert (loaded.critic_steps, loaded.term_weights) == (1, model.term_weights)

    model.export(tmp_path / "1")
    serve = tf.saved_model.load(tmp_path / "1").signatures["serving_default"]
    doubled = {name: each.repeat(2, axis=1).repeat(2, axis=2) for name, each in batch().items()}
    for inputs in (batch(), doubled):
        np.testing.assert_allclose(serve(**inputs)["filled"], 255 * model.predict(batch(), verbose=0), atol=0.51)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="'face' and 'mask'"):
        tiny()(batch()["face"])
    with pytest.raises(InputError, match="masks must be 128×128"):
        tiny()(batch() | {"mask": np.zeros((4, 64, 64))})
    with pytest.raises(InputError, match="wgan-gp, gan"):
        tiny(adversary="began")


def test_one_model_takes_masks_with_and_without_a_channel():
    model, flat = tiny(adversarial_weight=0), batch(2)
    deep = {"face": batch(3)["face"], "mask": batch(3)["mask"][..., None]}
    np.testing.assert_allclose(model.predict_on_batch(flat), model.predict_on_batch(deep)[:2], atol=1e-5)
    model.compile("sgd")
    assert np.isfinite([model.evaluate(each, verbose=0) for each in (flat, deep)]).all()


def test_a_dense_blocks_layers_see_all_before_them_and_a_plain_ones_do_not():
    for dense, widths in ((True, [4, 8, 12, 16]), (False, [4] * 4)):
        for network in (networks.paper_coarse(1, dense), networks.paper_refiner(1, dense)):
            dilated = [layer for layer in network.layers if getattr(layer, "dilation_rate", (1,))[0] > 1]
            assert [layer.input.shape[-1] for layer in dilated] == widths
