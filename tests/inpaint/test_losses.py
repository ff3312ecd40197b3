from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tf_faces.inpaint import losses
from tf_faces.inpaint.terms import Outline

COUNT = 64 * 64 * 3
REAL, FAKE = tf.ones((2, 64, 64, 3)), tf.zeros((2, 64, 64, 3))


def linear_critic(norm, policy="float32", shrink=1.0):
    """Its gradient has that norm everywhere, and is `shrink` times the size between its two layers."""
    start = keras.initializers.Constant(norm / COUNT**0.5 / shrink)
    parts = [
        keras.layers.Dense(1, kernel_initializer=start, dtype=policy),
        keras.layers.Rescaling(shrink, dtype=policy),
    ]
    return keras.Sequential([keras.Input((64, 64, 3)), keras.layers.Flatten(dtype=policy), *parts])


@pytest.mark.parametrize("policy", ["float32", "mixed_bfloat16", "mixed_float16"])
def test_the_penalty_and_its_gradient_on_a_linear_critic(policy):
    critic = linear_critic(3, policy)
    with tf.GradientTape() as tape:
        penalty = losses.gradient_penalty(critic, REAL, FAKE, tf.constant([0.2, 0.9]))
    assert penalty.dtype == tf.float32
    np.testing.assert_allclose(penalty, [4, 4], rtol=0.02)
    slope = tape.gradient(penalty, critic.weights[0].value)
    np.testing.assert_allclose(slope, 2 * 2 * (3 - 1) / COUNT**0.5, rtol=0.02)


def test_small_inner_gradients_survive_float16():
    def critic(faces):
        return tf.reduce_sum(tf.cast(faces * 2.0**20, tf.float16), (1, 2, 3))[:, None] * 2.0**-14 * 2.0**-12

    assert losses.gradient_penalty(critic, FAKE, FAKE, tf.zeros(2)).numpy() == pytest.approx(
        (3**0.5 - 1) ** 2, rel=0.01
    )


def test_the_penalty_is_taken_between_each_pair():
    def critic(faces):
        return tf.reduce_sum(faces**2, (1, 2, 3))[:, None] / COUNT**0.5

    np.testing.assert_allclose(
        losses.gradient_penalty(critic, REAL, FAKE, tf.constant([0.25, 1])), [0.25, 1], rtol=1e-3
    )


def test_a_flat_critic_gets_a_finite_gradient():
    critic = linear_critic(0)
    with tf.GradientTape() as tape:
        penalty = losses.gradient_penalty(critic, REAL, FAKE, tf.zeros(2))
    assert np.isfinite(tape.gradient(penalty, critic.weights[0].value)).all()


@settings(max_examples=40)
@given(st.integers(0, 127), st.integers(0, 127), st.integers(1, 60), st.integers(1, 60))
def test_the_window_is_a_plain_crop_that_holds_any_hole_that_fits(top, left, height, width):
    mask = np.zeros((2, 128, 128, 1), np.float32)
    mask[0, top : top + height, left : left + width] = mask[1, :4, :4] = 1
    cut = losses.window_on(tf.constant(mask), 64)
    assert np.sum(cut(tf.constant(mask))) == mask.sum()
    places = cut(tf.constant([np.dstack(np.indices((128, 128)))] * 2, tf.float32)).numpy()
    assert np.array_equal(places[0] - places[0, 0, 0], places[1])


def test_the_outline_ignores_fine_detail():
    checks = np.indices((1, 8, 8, 1)).sum(axis=0).astype(np.float32) % 2
    assert Outline()(SimpleNamespace(truth=checks, result=np.full_like(checks, 0.2))).numpy() == pytest.approx([0.3])
