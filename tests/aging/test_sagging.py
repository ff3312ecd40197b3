import numpy as np
import pytest
import tensorflow as tf

from tf_faces.aging.sagging import sag, sagging_loss
from tf_faces.aging.warping import REACH


def face(shift=0):
    parts = np.zeros((1, 32, 32), np.uint8)
    parts[:, 6:28, 9:23], parts[:, 13, 11:21], parts[:, 21:23, 14:18] = 1, 4, 8
    return tf.constant(np.roll(parts, shift, axis=2))


def test_jowls_sink_and_spread_and_follow_the_face():
    flow = sag(face()).numpy()[0]
    # A flow says where a pixel comes from.
    assert flow[24, 10, 1] < -2
    assert flow[24, 10, 0] > 1 > -1 > flow[24, 21, 0]
    assert np.abs(flow[:6]).max() < 0.01
    np.testing.assert_allclose(sag(face(3))[0], np.roll(flow, 3, axis=1), atol=0.2)


def test_the_sag_that_is_due_costs_nothing():
    def loss(share, age, other_age):
        flow = 4 * tf.atanh(share * sag(face()) / REACH)
        return float(sagging_loss(flow, face(), tf.constant([age]), tf.constant([other_age]))[0])

    assert [loss(1, 25.0, 70.0), loss(-0.5, 70.0, 52.5), loss(0, 20.0, 35.0), loss(1, 70.0, 5.0)] == pytest.approx(
        [0] * 4, abs=1e-6
    )
    assert loss(-1, 25.0, 70.0) == pytest.approx(4 * loss(0, 25.0, 70.0))
    assert loss(0, 25.0, 70.0) > 0.1
