import numpy as np
import tensorflow as tf

from tf_faces.layers import EvenPhases


def test_even_phases_turn_even_features_into_even_pixels():
    kernel = tf.random.stateless_normal((3, 3, 5, 4 * 3), (0, 0))
    features = tf.broadcast_to(tf.range(5.0), (1, 6, 6, 5))
    before, after = (
        tf.nn.depth_to_space(tf.nn.conv2d(features, each, 1, "VALID"), 2)[0] for each in (kernel, EvenPhases(3)(kernel))
    )
    assert np.ptp(before, axis=(0, 1)).min() > 1
    np.testing.assert_allclose(after, np.broadcast_to(np.mean(before, axis=(0, 1)), after.shape), atol=1e-4)
