import math

import numpy as np
import pytest
import tensorflow as tf

from tf_faces.training import losses


def test_l1_is_per_example():
    assert losses.l1(
        tf.constant([[0.0, 1.0], [0.0, 0.0]]), tf.constant([[1.0, -2.0], [0.0, 0.5]])
    ).numpy().tolist() == [
        2,
        0.25,
    ]


def test_adversarial_losses():
    three_to_one = tf.constant([[math.log(3)]])
    assert losses.judged_real(three_to_one).numpy() == pytest.approx([-math.log(0.75)])
    assert losses.judged_fake(three_to_one).numpy() == pytest.approx([-math.log(0.25)])


def test_label_map_loss_shrinks_the_labels_to_the_logits():
    labels = np.kron([[[0, 1], [1, 1]]], np.ones((2, 2), int))
    logits = tf.tile(tf.math.log([[[[0.2, 0.8]]]]), (1, 2, 2, 1))
    assert losses.label_map_loss(labels, logits).numpy() == pytest.approx([-(math.log(0.2) + 3 * math.log(0.8)) / 4])


def test_sharpness_minds_contrast_but_not_where_it_lies():
    dot = np.zeros((1, 16, 16, 1), np.float32)
    dot[0, 5, 5] = 0.8
    assert losses.sharpness_loss(dot, np.roll(dot, 4, axis=1)).numpy() == pytest.approx(0, abs=1e-6)
    assert losses.sharpness_loss(dot, dot / 2).numpy() == pytest.approx(0.05, abs=1e-3)
