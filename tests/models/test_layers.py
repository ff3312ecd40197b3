import keras
import numpy as np
import tensorflow as tf

from tf_faces.models.keras_hooks import sharing_work
from tf_faces.models.layers import EvenPhases
from tf_faces.models.wiring import named_inputs


def test_shared_work_runs_early_layers_once_and_gives_each_call_its_own_result():
    inputs, twice = named_inputs(face=(3,), label=(3,)), keras.layers.Dense(3)
    trunk = keras.layers.Dropout(0.5)(twice(inputs["face"]))
    network = keras.Model(inputs, {"trunk": trunk, "aged": 2 * twice(trunk + inputs["label"])})
    given = [{"face": face, "label": tf.fill((8, 3), label)} for face in [tf.ones((8, 3))] for label in (1.0, 2.0)]
    first, second = map(sharing_work(network), given)
    assert first["trunk"] is second["trunk"]
    np.testing.assert_allclose([first["aged"], second["aged"]], [network(each)["aged"] for each in given], rtol=1e-6)
    assert 0 in sharing_work(network, training=True)(given[0])["trunk"].numpy()


def test_shared_work_leaves_a_layer_in_the_mode_that_its_network_fixed():
    inputs = named_inputs(face=(30,))
    network = keras.Model(inputs, {"aged": keras.layers.Dropout(0.5)(inputs["face"], training=False)})
    assert sharing_work(network, training=True)({"face": tf.ones((1, 30))})["aged"].numpy().all()


def test_even_phases_turn_even_features_into_even_pixels():
    kernel = tf.random.stateless_normal((3, 3, 5, 4 * 3), (0, 0))
    features = tf.broadcast_to(tf.range(5.0), (1, 6, 6, 5))
    before, after = (
        tf.nn.depth_to_space(tf.nn.conv2d(features, each, 1, "VALID"), 2)[0] for each in (kernel, EvenPhases(3)(kernel))
    )
    assert np.ptp(before, axis=(0, 1)).min() > 1
    np.testing.assert_allclose(after, np.broadcast_to(np.mean(before, axis=(0, 1)), after.shape), atol=1e-4)
