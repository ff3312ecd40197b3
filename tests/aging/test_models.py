import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.aging.tiny import batch, batches, fit, small_parts, tiny
from tests.support import assert_close, same, state, values
from tf_faces.aging import HQGM, IPGAN, losses, networks
from tf_faces.aging.recipes import HQGM_VARIANTS
from tf_faces.errors import InputError

every_model = pytest.mark.parametrize(
    ("kind", "recipe"), [(HQGM, "paper"), (HQGM, "small"), (IPGAN, "paper"), (IPGAN, "small")]
)


def constant(network, value=0.0):
    network.set_weights([np.zeros_like(weight) for weight in network.get_weights()])
    network.weights[-1].assign(np.broadcast_to(value, network.weights[-1].shape))


def test_ipgans_weight_decay_is_that_of_tensorflow_addons(request):
    reference = np.load(request.config.rootpath / "tests/reference/addons.npz")
    weight, adam = keras.Variable(100 * reference["image"]), IPGAN.recipes["paper"].optimizer("generator", "float32")
    for step in range(3):
        adam.apply([tf.constant(reference["image"] - step / 2)], [weight])
    np.testing.assert_allclose(weight.numpy(), reference["adamw"], atol=5e-5)


def test_hqgms_terms_and_k_by_hand():
    model = tiny(HQGM, generator_steps=1, gamma=2.0)
    constant(model.decoder, np.arctanh(0.2))  # Draws 0.6 everywhere, and the discriminator 0.5.
    constant(model.discriminator)
    model.k.assign(0.25)
    count = 128 * 128 * 3
    data = tf.data.Dataset.from_tensors({"face": tf.fill((2, 128, 128, 3), 0.8), "age": [30, 40]})
    logs = {name: value for name, (value,) in fit(model, data, keras.optimizers.SGD(0.0)).items()}
    assert logs["loss"] == pytest.approx(0.4 * count**0.5 + 1e-4 * 0.2 * count, rel=1e-3)
    assert logs["discriminator_loss"] == pytest.approx(0.6 - 0.25 * 0.2, rel=1e-3)
    assert logs["convergence"] == pytest.approx(0.6 + 1.0, rel=1e-3)
    assert model.k.numpy() == pytest.approx(0.25 + 0.001 * (2 * 0.6 - 0.2), abs=1e-5)


def test_hqgm_moves_its_discriminator_at_every_fifth_step():
    model, moved = tiny(HQGM), []
    model.compile()
    for _ in range(6):
        before = {name: values(player.weights) for name, player in model.players.items()}
        model.train_on_batch(*batch())
        moved.append([name for name, player in model.players.items() if not same(before[name], values(player.weights))])
    assert moved == [*[["generator"]] * 4, ["generator", "discriminator"], ["generator"]]


def test_hqgms_feature_loss_uses_the_file_and_a_saved_model_opens_without_it(vgg_face_file, tmp_path):
    (file := tmp_path / "vgg.h5").symlink_to(vgg_face_file)
    model = tiny(HQGM, feature_weight=1e-4, features=file, feature_layers=["conv1_1"])
    assert fit(model, batches(1, size=2))["feature_loss"][0] > 0
    model.save(tmp_path / "model.keras")
    file.unlink()
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert np.array_equal(loaded(batch()[0]), model(batch()[0]))
    with pytest.raises(InputError, match="not VGG-16's weights"):
        loaded.fit(batches(1))


def test_the_six_variants_have_the_terms_of_table_1():
    terms, unguided = {}, {f"{term}_weight": 0 for term in ("age", "keeping", "greying", "sagging", "parsing")}
    for variant in HQGM_VARIANTS:
        model = HQGM.from_recipe("small", variant, **unguided)
        terms[variant] = {model.adversary, *(name for name, weight in model.term_weights.items() if weight)}
    assert {variant: names - {"pixel", "adversarial"} for variant, names in terms.items()} == {
        "gan": {"gan"},
        "began": {"began"},
        "began+feature": {"began", "feature"},
        "began+gradient": {"began", "gradient"},
        "caae": {"gan", "code", "variation"},
        "hqgm": {"began", "feature", "gradient"},
    }


def test_caae_trains_three_players():
    parts = {"discriminator": networks.paper_discriminator(1), "code_discriminator": networks.code_discriminator()}
    model = tiny(HQGM, adversary="gan", code_weight=1.0, generator_steps=1, **parts)
    before = {name: values(player.trainable_weights) for name, player in model.players.items()}
    fit(model, batches(1))
    assert list(before) == ["generator", "discriminator", "code_discriminator"]
    assert not any(same(before[name], values(player.trainable_weights)) for name, player in model.players.items())


def test_ipgans_three_inputs_by_hand():
    model = tiny(IPGAN)
    constant(model.discriminator, [0, 1, 0, 0, -2])
    faces = tf.constant(batch(2)[0]["face"])
    pairs = {"face": faces, "age": tf.constant([25.0, 25.0]), "other_age": tf.constant([60.0, 28.0])}
    terms, softplus = model.loss_terms(pairs)[0], lambda x: np.log1p(np.exp(x))
    # A partner of the same group is no wrong age.
    expected = [softplus(-1) + 1.5 * softplus(-2), softplus(-1) + softplus(1)]
    np.testing.assert_allclose(terms["discriminator_loss"], expected, rtol=1e-5)
    np.testing.assert_allclose(terms["adversarial_loss"], [softplus(2), softplus(-1)], rtol=1e-5)
    with_partner = model.loss_terms(pairs | {"other_face": faces})[0]["discriminator_loss"]
    assert with_partner[0].numpy() == pytest.approx(softplus(2) + 1.5 * softplus(-2), rel=1e-5)

    aged, rebuilt = (model({"face": faces, "age": pairs[name]}) for name in ("other_age", "age"))
    codes = [model.encode(each)["z"] for each in (faces, aged)]
    np.testing.assert_allclose(terms["feature_loss"], 0.2 * np.linalg.norm(codes[0] - codes[1], axis=1), rtol=1e-4)
    np.testing.assert_allclose(terms["image_loss"], 0.1 * losses.pixel_loss(faces, rebuilt), rtol=1e-4)


@pytest.mark.parametrize(("logit", "is_open"), [(1.0, True), (4.0, False)])
def test_ipgans_gate_rests_a_discriminator_that_is_far_ahead(logit, is_open):
    model = tiny(IPGAN)
    constant(model.discriminator, [logit, 0, 0, 0, -logit])
    before = values(model.discriminator.trainable_weights), values(model.decoder.trainable_weights)
    history = fit(model, batches(1).map(lambda x, _: (x | {"age": [9] * 4}, {"other_age": [60] * 4})))
    assert history["gate_open"] == [is_open]
    assert same(before[0], values(model.discriminator.trainable_weights)) != is_open
    assert not same(before[1], values(model.decoder.trainable_weights))


def test_ipgans_generator_waits_for_the_warm_up():
    model, moved = tiny(IPGAN, warm_up=2), []
    model.compile()
    for _ in range(3):
        before = {name: values(player.weights) for name, player in model.players.items()}
        model.train_on_batch(*batch())
        moved.append([name for name, player in model.players.items() if not same(before[name], values(player.weights))])
    assert moved == [["discriminator"], ["discriminator"], ["generator", "discriminator"]]
    assert "generator" in tiny(IPGAN, fine_tuning=True).resting(199) - tiny(IPGAN, fine_tuning=True).resting(200)


def test_the_r1_penalty_is_the_squared_slope():
    face = keras.Input((128, 128, 3), name="face")
    linear = keras.Model({"face": face}, keras.layers.Dense(5, kernel_initializer="ones")(keras.layers.Flatten()(face)))
    inputs, truth = batch(2)
    pairs = keras.tree.map_structure(
        tf.constant, inputs | {"face": 0 * inputs["face"], "other_age": truth["other_age"]}
    )
    models = [tiny(IPGAN, discriminator=linear, smoothness_weight=weight, warm_up=9) for weight in (0, 0.5)]
    without, penalised = (model.loss_terms(pairs, training=True)[0]["discriminator_loss"] for model in models)
    np.testing.assert_allclose(penalised - without, 0.5 * 128 * 128 * 3, rtol=1e-4)


def test_ipgans_encoder_never_moves():
    encoder = networks.paper_encoder(2)
    model = tiny(IPGAN, encoder=keras.Model(encoder.input, encoder.output, trainable=False))
    before = values(encoder.weights)
    fit(model, batches(2))
    assert same(before, values(encoder.weights))


@every_model
def test_a_file_holds_everything_and_an_export_serves_ages(kind, recipe, tmp_path):
    model = tiny(kind, recipe, **{"generator_steps": 1, "gamma": 3.0} if kind is HQGM else {"periods": {}})
    assert {"val_psnr", "val_ssim"} <= fit(model, batches(3), "adam", validation_data=batches(1)).keys()
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert same(state(model), state(loaded))
    for each in (model, loaded):
        each.fit(batches(1), verbose=0)
    assert_close(state(model), state(loaded), 1e-4)  # Two traces of one step can differ in the last digit.

    model.export(tmp_path / "1")
    inputs = batch()[0] | {"face": np.rint(255 * batch()[0]["face"]).astype(np.uint8)}
    served = tf.saved_model.load(tmp_path / "1").signatures["serving_default"](**inputs)["aged"]
    np.testing.assert_allclose(served, 255 * model.predict(inputs, verbose=0), atol=0.51)


def test_plain_arrays_train_under_mixed_precision():
    keras.config.set_dtype_policy("mixed_bfloat16")
    history = fit(tiny(IPGAN, "small"), {"face": batch()[0]["face"], "age": np.array([3, 20, 41, 70])}, epochs=4)
    assert np.isfinite(history["image_loss"]).all()
    assert min(history["parsing_loss"]) > 0


def test_ipgans_paper_recipe_needs_no_download_with_an_encoder_of_your_own(monkeypatch):
    monkeypatch.delattr("tf_faces.priors.published.hf_hub_download")
    model = IPGAN.from_recipe("paper", encoder=networks.paper_encoder(1, code=512))
    assert (len(model.groups) + 1, model.gate, model.recipes["paper"].batch_size) == (5, 10, 64)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="'face' and of 'age'"):
        tiny(HQGM)(batch()[0]["face"])
    with pytest.raises(InputError, match="each of the 5 age groups"):
        IPGAN(**small_parts(IPGAN))
    with pytest.raises(InputError, match="caae"):
        HQGM.from_recipe("small", "vae")
    with pytest.raises(InputError, match="code_discriminator"):
        tiny(HQGM, code_weight=1)


def test_the_small_decoders_trunk_runs_once_for_two_ages():
    model = IPGAN.from_preset()
    decode = model.decoding(model.encode(tf.fill((1, 128, 128, 3), 0.5)))
    young, old = (decode(model.label([age])) for age in (10, 70))
    assert young["parsing"] is old["parsing"]
    assert not np.array_equal(young["aged"], old["aged"])
