import keras
import numpy as np
import pytest
import tensorflow as tf

from tf_faces.training.muon import ConvMuon


def first_step(name, gradient, **options):
    layer = keras.layers.Conv2D(gradient.shape[-1], gradient.shape[0], kernel_initializer="zeros", name=name)
    layer.build((None, 8, 8, gradient.shape[2]))
    ConvMuon.from_config(ConvMuon(0.1, **options).get_config()).apply(
        [tf.constant(gradient, tf.float32)], [layer.kernel]
    )
    return layer.kernel.numpy()


@pytest.mark.parametrize("shape", [(3, 3, 4, 6), (1, 1, 6, 36)])
def test_a_hidden_kernel_moves_about_equally_in_every_direction(shape):
    gradient = np.random.default_rng(0).normal(size=shape) * np.geomspace(1, 20, shape[-1])
    step = first_step("hidden", gradient)
    lengths = np.linalg.svd(step.reshape(-1, shape[-1]), compute_uv=False) / (0.1 * 0.2 * 6)
    assert 0.6 < lengths.min() <= lengths.max() < 1.25
    assert np.sum(step * gradient) < 0


def test_a_head_takes_adams_step():
    gradient = np.random.default_rng(0).normal(size=(1, 1, 3, 4))
    np.testing.assert_allclose(first_step("output_head", gradient), -0.1 * np.sign(gradient), atol=1e-3)


def test_adams_share_slows_heads_alone():
    gradient = np.random.default_rng(0).normal(size=(1, 1, 3, 4))
    for name, share in (("output_head", 0.25), ("hidden", 1)):
        np.testing.assert_allclose(
            first_step(name, gradient, adam_share=0.25), share * first_step(name, gradient), 1e-5
        )
