import numpy as np
import pytest
import tensorflow as tf

from tf_faces.aging import appearance, groups, losses
from tf_faces.training.losses import judged_real


def picture(rows):
    return tf.constant(rows, tf.float32)[None, ..., None]


def test_the_pixel_loss_is_a_norm_on_the_range_of_tanh():
    assert losses.pixel_loss(picture([[0, 0]]), picture([[0.3, 0.4]])).numpy() == pytest.approx([1.0])


def test_a_distance_of_zero_has_a_gradient():
    x = tf.ones((1, 3))
    with tf.GradientTape() as tape:
        tape.watch(x)
        distance = losses.euclidean(tf.ones((1, 3)), x)
    assert np.array_equal(tape.gradient(distance, x), [[0, 0, 0]])


def test_the_energy_is_an_l1_norm():
    assert losses.energy(picture([[0.5, 0.5]]), picture([[0.25, 1]])).numpy() == pytest.approx([1.5])


def test_the_gradient_difference_ignores_an_edges_sign():
    face = picture([[0, 0.5], [0, 0]])
    assert losses.gradient_difference(face, 1 - face).numpy() == pytest.approx([0])
    assert losses.gradient_difference(face, picture([[0, 0.1], [0.2, 0]])).numpy() == pytest.approx([2 * 1.2])
    assert losses.total_variation(face).numpy() == pytest.approx([2.0])


def test_the_feature_loss_sums_channels_and_layers_and_averages_places():
    real = {"shallow": tf.zeros((1, 4, 4, 2)), "deep": tf.zeros((1, 2, 2, 5))}
    rebuilt = {"shallow": tf.fill((1, 4, 4, 2), 3.0), "deep": tf.ones((1, 2, 2, 5))}
    assert losses.feature_loss(real, rebuilt).numpy() == pytest.approx([2 * 9 + 5])


def test_a_verdict_is_read_at_the_labels_group():
    verdicts = [tf.constant([[9.0, 0.0]]), tf.constant([[[9.0, np.log(3)]] * 2], tf.float32)]
    expected = (np.log(2) + np.log(4 / 3)) / 2
    assert losses.judged(judged_real, verdicts, tf.constant([[0.0, 1.0]])).numpy() == pytest.approx([expected])


def test_keeping_frees_hair_and_lines_but_not_background_or_skin_tone():
    parsing = tf.constant([[[0, 9], [1, 1]]])  # Background and hair, above skin.

    def loss(change):
        aged = tf.tile(picture(np.kron(change, np.ones((2, 2)))), (1, 1, 1, 3))
        return float(appearance.keeping_loss(tf.zeros_like(aged), aged, parsing)[0])

    assert loss([[0, 0.5], [0.2, -0.2]]) == pytest.approx(0, abs=1e-7)
    assert loss([[-0.4, 0], [0, 0]]) == pytest.approx(0.1)
    assert loss([[0, 0], [0.3, 0.3]]) == pytest.approx(0.6 / 3)


@pytest.mark.parametrize(("ages", "expected"), [((25, 70), 0.3), ((25, 54), 0.1), ((25, 40), 0), ((70, 25), 0)])
def test_hair_is_to_lose_its_colour_from_40_to_68(ages, expected):
    face, aged = (tf.constant([[[colour] * 4] * 2]) for colour in ([0.6, 0.4, 0.2], [0.8, 0.6, 0.5]))
    loss = appearance.greying_loss(face, aged, tf.constant([[[9, 0]]]), *(tf.constant([age]) for age in ages))
    assert loss.numpy() == pytest.approx([expected / 2], abs=1e-6)


def test_skin_is_to_keep_its_colour():
    face, aged = (tf.constant([[[colour] * 4] * 2]) for colour in ([0.7, 0.4, 0.2], [0.5, 0.5, 0.4]))
    loss = appearance.greying_loss(face, aged, tf.constant([[[11, 0]]]), tf.constant([25]), tf.constant([70]))
    assert loss.numpy() == pytest.approx([(0.8 * 0.5 - 0.1) / 2])


def test_groups_are_the_papers():
    ages = tf.constant([0, 5.9, 6, 20, 21, 30, 70, 71, 120], tf.float32)
    assert groups.index(ages, groups.TEN_GROUPS).numpy().tolist() == [0, 0, 1, 3, 4, 4, 8, 9, 9]
    assert groups.names(groups.FIVE_GROUPS) == ["0-20", "21-30", "31-40", "41-50", "51+"]


def test_a_blended_label_moves_with_each_year():
    labels = groups.labels(tf.constant([0.0, 25, 28, 120]), groups.FIVE_GROUPS, blend=True)
    np.testing.assert_allclose(
        labels, [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0.7, 0.3, 0, 0], [0, 0, 0, 0, 1]], atol=1e-6
    )
