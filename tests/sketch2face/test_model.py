import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.sketch2face.tiny import TEXTS, batch, batches, tiny
from tests.support import same, state, values
from tf_faces.errors import InputError
from tf_faces.models.wiring import named_inputs
from tf_faces.sketch2face import networks


def fit(model, data, optimizer=None, **options):
    model.compile(optimizer)
    return model.fit(data, verbose=0, **options).history


@pytest.mark.parametrize("matching_aware", [True, False])
def test_the_terms_by_hand(matching_aware):
    seen, judged = named_inputs(photo=(128, 128, 3)), named_inputs(features=(3,), text=(8,))
    trunk = keras.Model(seen, {"features": keras.layers.GlobalAveragePooling2D()(seen["photo"])})
    matcher = keras.Model(judged, {"score": judged["features"][:, :1] * judged["text"][:, :1]})
    model = tiny(trunk=trunk, matcher=matcher, matching_aware=matching_aware)  # It starts by drawing 0.5.
    data = {name: each for name, each in batch(1).items() if name != "parsing"}
    terms, _ = model.loss_terms(model.unpacked(data | {"photo": tf.fill((1, 128, 128, 3), 0.9)}))
    right, wrong = (float(model.encode(data[name])[0, 0]) for name in ("text", "wrong_text"))
    as_fake = np.logaddexp(0, [0.5 * right, 0.9 * wrong])
    expected = {
        "pixel_loss": 40,
        "adversarial_loss": np.logaddexp(0, -0.5 * right),
        "discriminator_loss": np.logaddexp(0, -0.9 * right) + (as_fake.mean() if matching_aware else as_fake[0]),
    }
    expected["loss"] = 40 + expected["adversarial_loss"]
    assert {name: float(value[0]) for name, value in terms.items()} == pytest.approx(expected, rel=1e-4)


def test_pretraining_pairs_photos_with_their_captions_and_moves_only_the_encoders():
    model = tiny(pretrained=False, image_encoder=networks.small_image_encoder(2, 8))
    generator, embedding = values(model.generator.weights), model.joint_embedding()
    fit(embedding, batches(250), keras.optimizers.Adam(0.003))
    scores = model.image_encoder(batch()["photo"] / 255).numpy() @ embedding.predict(np.array(TEXTS[:4]), verbose=0).T
    assert scores.argmax(axis=0).tolist() == scores.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert same(generator, values(model.generator.weights))
    assert model.earlier_stage(batches(1)) is None


def test_fit_pretrains_a_new_text_encoder_once_and_then_leaves_it():
    model = tiny(pretrained=False, parsing_weight=1.0, feature_weight=1.0)
    networks = {"text": model.text_encoder, "image": model.image_encoder, **model.players}
    model.compile()
    with pytest.raises(InputError, match="size=128"):
        model.fit(batches(1, 2, 256), verbose=0)
    for expected in (networks, model.players):
        before = {name: values(network.trainable_weights) for name, network in networks.items()}
        model.fit(batches(2, 2), verbose=0)
        moved = [name for name, each in networks.items() if not same(before[name], values(each.trainable_weights))]
        assert moved == list(expected)


def test_with_no_text_encoder_it_is_pix2pix():
    model = tiny("paper", text_encoder=None)
    data = batch(2, 256)
    assert np.array_equal(model(data), model(data | {"text": ["red", "hair"]}))
    assert not np.array_equal(tiny("paper")(data), tiny("paper")(data | {"text": data["wrong_text"]}))
    true_texts_alone = model.unpacked({name: data[name] for name in ("sketch", "text", "photo")})
    assert "discriminator_loss" in model.loss_terms(true_texts_alone)[0]


def test_a_file_holds_everything_and_an_export_takes_raw_text(tmp_path):
    model = tiny("paper")
    model.text_encoder.adapt("freckles")
    assert model.earlier_stage(None)
    model.text_encoder.pretrained.assign(1.0)
    assert {"val_psnr", "val_ssim"} <= fit(model, batches(1, 2, 256), validation_data=batches(1, 2, 256)).keys()
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert same(state(model), state(loaded))
    assert loaded.text_encoder.unknown_words("freckles, dimples") == ["dimples"]

    model.export(tmp_path / "1")
    inputs = {"sketch": batch(2, 256)["photo"], "text": tf.constant(["Freckles!", "black hair"])}
    served = tf.saved_model.load(tmp_path / "1").signatures["serving_default"](**inputs)["photo"]
    as_list = inputs | {"text": ["freckles", "black hair"]}
    np.testing.assert_allclose(served, 255 * loaded.predict(as_list, verbose=0), atol=0.51)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="'sketch', 'text'"):
        tiny()(batch()["sketch"])
    with pytest.raises(InputError, match="128×128"):
        tiny()(batch(side=64))
    with pytest.raises(InputError, match="'wrong_text'"):
        tiny().unpacked({name: each for name, each in batch().items() if name != "wrong_text"})
