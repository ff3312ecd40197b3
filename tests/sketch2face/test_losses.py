import numpy as np
import pytest
import tensorflow as tf

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.sketch2face import losses
from tf_faces.sketch2face.embedding import mismatches
from tf_faces.sketch2face.terms import stressed_l1


def logits(*probabilities):
    return [tf.constant([[np.log(p / (1 - p))]], tf.float32) for p in probabilities]


def test_the_discriminators_loss_is_lines_8_and_9():
    real, fake, wrong = logits(0.8, 0.3, 0.6)
    expected = -(np.log(0.8) + (np.log(0.4) + np.log(0.7)) / 2)
    assert losses.discriminator_loss(real, fake, wrong).numpy() == pytest.approx([expected])
    assert losses.discriminator_loss(real, fake).numpy() == pytest.approx([-np.log(0.8 * 0.7)])


def test_ranking_counts_only_mismatches_within_the_margin():
    scores = losses.compatibility(tf.constant([[1.0, 0], [0, 1]]), tf.constant([[2.0, 0], [1.5, 3], [9, 0], [3, 1]]))
    mismatched = [[False, True, False, True], [True, False, True, True]]
    assert losses.ranking_loss(tf.constant([2.0, 3]), scores, mismatched).numpy() == pytest.approx([(0.5 + 2) / 2, 0])


def test_another_faces_text_is_a_mismatch_only_where_this_face_belies_it():
    batch = {"text": tf.constant(["blond", "blond man", "black"]), "claims": tf.constant([[1.0, 0], [1, 0], [0, 1]])}
    belied, _ = mismatches(batch | {"denials": 1 - batch["claims"]})
    assert belied.numpy().tolist() == [[False, False, True], [False, False, True], [True, True, False]]


@pytest.mark.parametrize("side", [128, 16])
def test_an_error_in_the_eyes_counts_ten_times_one_in_the_background(side):
    parsing, errors = np.zeros((2, 32, 32), np.uint8), np.zeros((2, side, side, 3), np.float32)
    parsing[0, :16], errors[:, : side // 2] = CLASSES.index("eyes"), 0.2
    assert stressed_l1(errors, 0 * errors, parsing).numpy() == pytest.approx([0.5, 0.05], rel=1e-4)
    assert stressed_l1(errors, 0 * errors, None).numpy() == pytest.approx([0.1, 0.1], rel=1e-4)
