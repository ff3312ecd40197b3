import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from tf_faces.aging.warping import WarpAndTone, warp


def fields(seed, spread):
    random = np.random.default_rng(seed)
    return [random.normal(0, spread, (2, side, side, count)) for side, count in ((2, 2), (4, 3), (8, 1))]


@given(st.integers(0, 99))
def test_warping_is_bilinear_sampling(seed):
    random = np.random.default_rng(seed)
    pixels, flow = random.random((2, 8, 8, 3), np.float32), random.normal(0, 3, (2, 8, 8, 2)).astype(np.float32)
    rows, columns = np.mgrid[:8, :8]
    places = [rows + flow[1, ..., 1], columns + flow[1, ..., 0]]
    expected = map_coordinates(pixels[1, ..., 2], places, order=1, mode="nearest")
    np.testing.assert_allclose(warp(tf.constant(pixels), tf.constant(flow))[2][1], expected, atol=1e-5)


def test_zeros_change_nothing():
    pixels = np.random.default_rng(0).random((2, 8, 8, 3))
    np.testing.assert_allclose(WarpAndTone()([pixels, *fields(0, 0)]), pixels, atol=1e-6)


@given(st.integers(0, 99))
def test_no_retouching_changes_a_hue(seed):
    red, green, blue = tf.unstack(WarpAndTone()([np.tile([0.8, 0.5, 0.4], (2, 8, 8, 1)), *fields(seed, 1)]), axis=-1)
    np.testing.assert_allclose(red - green, 3 * (green - blue), atol=1e-4)
    assert np.min(red - green) > 0
