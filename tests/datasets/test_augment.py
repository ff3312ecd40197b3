import math

import numpy as np
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tf_faces.datasets.augment import View

IMAGE = tf.constant(np.random.default_rng(0).random((12, 12, 3), np.float32))


@settings(max_examples=30)
@given(st.integers(-2, 2), st.integers(-2, 2), st.sampled_from([1, -1]))
def test_slicing_and_sampling_agree_on_whole_pixels(x, y, mirror):
    view = View(x / 12, y / 12, mirror * 8 / 12, 8 / 12, 0.0)
    expected = IMAGE[2 + y : 10 + y, 2 + x : 10 + x][:, ::mirror]
    np.testing.assert_allclose(view.sample(IMAGE, 8), expected, atol=1e-5)
    np.testing.assert_allclose(view.resize(IMAGE, 8), expected, atol=1e-5)
    np.testing.assert_array_equal(view.slice(IMAGE, 8), expected)


def test_a_quarter_turn():
    np.testing.assert_allclose(View(0.0, 0.0, 1.0, 1.0, math.pi / 2).sample(IMAGE, 12), np.rot90(IMAGE), atol=1e-5)


def test_a_half_size_map_stays_aligned_with_its_picture():
    def coordinates(side):
        return tf.constant((np.dstack(np.indices((side, side))) + 0.5) / side, tf.float32)

    view = View(0.05, -0.1, -0.5, 0.45, 0.3)
    picture = tf.nn.avg_pool2d(view.sample(coordinates(48), 32)[None], 2, 2, "VALID")[0]
    np.testing.assert_allclose(view.sample(coordinates(24), 16), picture, atol=1 / 32 / 24)  # OpenCV's finest step.


@settings(max_examples=30)
@given(st.floats(-0.1, 0.1), st.sampled_from([0.5, -0.4]), st.floats(-3, 3))
def test_a_point_is_located_where_its_pixel_lands(shift, width, tilt):
    view = View(shift, -shift / 2, width, 0.45, tilt)
    places = tf.constant((np.dstack(np.indices((24, 24))[::-1]) + 0.5) / 24, tf.float32)
    located = view.locate(tf.reshape(view.sample(places, 24), (-1, 2)))
    np.testing.assert_allclose(located, tf.reshape(places, (-1, 2)), atol=3e-3)
