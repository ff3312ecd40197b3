from random import Random

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tf_faces.errors import InputError
from tf_faces.sketch2face import TextEncoder, captions
from tf_faces.sketch2face.colours import Colouring
from tf_faces.sketch2face.text import MAX_WORDS, words_in
from tf_faces.sketch2face.traits import KINDS, claims, contradicted, denials, traits_of

TRAITS = st.fixed_dictionaries({}, optional={kind: st.sampled_from(values) for kind, values in KINDS.items()})


def test_case_punctuation_and_the_rest_of_the_batch_change_nothing():
    encoder = TextEncoder(8, 8, 250)
    texts = ["dark haired man", "  DARK-haired,\tMan!! ", "man dark haired", "", "word " * 200]
    vectors = encoder(tf.constant(texts)).numpy()
    np.testing.assert_allclose(vectors[1], encoder(tf.constant(texts[:1]))[0], atol=1e-6)
    assert np.isfinite(vectors).all()
    assert not np.allclose(vectors[0], vectors[2], atol=1e-4)


def test_unknown_words_are_named_once_and_a_long_text_is_refused():
    encoder = TextEncoder(8, 8, 250)
    assert encoder.unknown_words("Blonde, gray, fair brunette: yellow skin and black hair.") == []
    assert encoder.unknown_words("blue eyes, BLUE hair, 黑发") == ["blue", "eyes", "黑", "发"]
    with pytest.raises(InputError, match="61 words"):
        encoder.unknown_words("hair " * 61)


def test_new_words_keep_the_old_numbers_stop_when_full_and_travel_with_the_weights(tmp_path):
    encoder = TextEncoder(8, 8, len(captions.vocabulary()) + 2)
    before = encoder.numbered(tf.constant(["black hair"]))
    encoder.adapt(["Été rare", "été hair 黑", "黑"])
    assert np.array_equal(before, encoder.numbered(tf.constant(["black hair"])))
    assert not encoder.would_learn(["rare"])
    encoder.save_weights(tmp_path / "text.weights.h5")
    copy = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(encoder))
    copy.load_weights(tmp_path / "text.weights.h5")
    assert copy.unknown_words("ÉTÉ rare 黑") == ["rare"]
    assert len(set(copy.numbered(tf.constant(["été rare 黑 hair"])).numpy()[0, :5])) == 5


@given(TRAITS, st.integers())
def test_a_caption_fits_and_uses_only_known_words(traits, seed):
    plain, noisy = words_in([captions.write(traits, Random(seed), noisy) for noisy in (False, True)])
    assert set(plain) <= set(captions.vocabulary())
    assert set(noisy) <= {*captions.vocabulary(), *captions.UNSEEN}
    assert len(plain) <= MAX_WORDS


@given(TRAITS.filter(bool), st.integers())
def test_a_true_text_never_mismatches_and_a_wrong_one_always_does(traits, seed):
    said = captions.mentioned(traits, Random(seed))
    assert claims(said) @ denials(traits) == 0
    assert claims(contradicted(said, traits, Random(seed))) @ denials(traits) > 0


def test_captions_vary_and_neighbouring_tones_are_no_mismatch():
    traits, random = {"sex": "woman", "hair": "blond", "skin": "light", "hat": "hat"}, Random(0)
    written = [captions.write(captions.mentioned(traits, random), random) for _ in range(100)]
    assert len(set(written)) > 80
    assert 20 < sum(any(word in text for word in ("hat", "cap", "beanie")) for text in written) < 90
    assert [bool(claims({"skin": tone}) @ denials(traits)) for tone in KINDS["skin"]] == [1, 1, 0, 0, 0]


def test_traits_are_measured_unless_labelled_and_a_grey_photo_has_no_colours():
    look = Colouring(np.array([10.0, 1, 2]), np.array([70.0, 8, 25]), 90, low_hair=0.2, glasses=0.02, hat=0)
    measured = {"hair": "black", "skin": "light", "tint": "yellow", "length": "long", "glasses": "glasses"}
    assert traits_of(look) == measured | {"hat": "no hat"}
    assert traits_of(look, ["hat", "man"]) == measured | {"hat": "hat", "sex": "man"}
    assert "hair" not in traits_of(look, ["blond"])
    assert not {"hair", "skin"} & traits_of(look._replace(skin=np.array([70.0, 0, 0]))).keys()
