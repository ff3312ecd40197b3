import math

import pytest
import tensorflow as tf

from tf_faces.fsr import losses
from tf_faces.training.losses import rmse

FACE = tf.reshape([0.0, 0.0, 0.0, 0.8], (1, 2, 2, 1))


def test_pixel_loss():
    assert losses.pixel_loss(FACE, tf.zeros_like(FACE)).numpy() == pytest.approx([0.2])
    assert rmse(FACE, tf.zeros_like(FACE)).numpy() == pytest.approx([0.4])


def test_a_coarse_image_is_compared_with_the_shrunken_face():
    assert losses.pixel_loss(FACE, tf.fill((1, 1, 1, 1), 0.5)).numpy() == pytest.approx([0.3])


def test_unknown_attributes_cost_nothing():
    logits = tf.fill((2, 2), math.log(3))
    expected = [-(math.log(0.75) + math.log(0.25)) / 2, 0]
    assert losses.attribute_loss(tf.constant([[1, 0], [-1, -1]]), logits).numpy() == pytest.approx(expected)
