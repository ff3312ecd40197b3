"""What can be checked of training on a GPU without one."""

from functools import partial

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework.kernels import get_registered_kernels_for_op

from tests.aging import tiny as aging
from tests.inpaint import tiny as inpaint
from tests.sketch2face import tiny as sketch2face
from tests.support import fsr_batch, tiny_fsr
from tf_faces.aging import HQGM, IPGAN
from tf_faces.sketch2face import TGAN

EXTRA_TERMS = {"feature_weight": 1.0, "sharpness_weight": 1.0}
MODELS = {
    "fsr": (tiny_fsr, fsr_batch),
    "hqgm": (partial(aging.tiny, HQGM, "small", generator_steps=1), aging.batch),
    "ipgan": (partial(aging.tiny, IPGAN, "small", periods={}, warm_up=0), aging.batch),
    "inpaint": (partial(inpaint.tiny, "small", critic_steps=1, outline_weight=1.0, **EXTRA_TERMS), inpaint.batch),
    "tgan": (partial(sketch2face.tiny, extra_terms=TGAN.recipes["small"].extra_terms), sketch2face.batch),
}


def has_a_gpu_kernel(operation):
    def fits(constraint):
        value = operation.node_def.attr[constraint.name]
        return value.list.type or value.type in constraint.allowed_values.list.type

    kernels = get_registered_kernels_for_op(operation.type).kernel
    return any(each.device_type in ("GPU", "DEFAULT") and all(map(fits, each.constraint)) for each in kernels)


@pytest.mark.skipif(not tf.test.is_built_with_cuda(), reason="this TensorFlow lists no GPU kernels")
@pytest.mark.parametrize("name", MODELS)
def test_all_that_depends_on_pixels_or_weights_can_run_on_a_gpu(name):
    build, batch = MODELS[name]
    model = build()
    model.set_precision("mixed_bfloat16")
    model.compile()
    step = tf.function(model.train_step, autograph=False)
    model._resting = frozenset()
    for network in model.loss_networks:
        model.loss_network(network)
    graph = step.get_concrete_function(tf.nest.map_structure(tf.constant, batch(2))).graph
    # The vocabulary is a weight too, but it is cast to integers and stays with the strings.
    varying = set()
    for operation in graph.get_operations():
        is_input = operation.type == "Placeholder" and operation.outputs[0].dtype != tf.string
        if (is_input or varying & {each.op for each in operation.inputs}) and operation.type != "UnicodeEncode":
            varying.add(operation)
    assert len(varying) > 500
    assert {operation.type for operation in varying if not has_a_gpu_kernel(operation)} == set()


@pytest.mark.parametrize(("name", "term"), [("inpaint", "global_critic_loss"), ("ipgan", "discriminator_loss")])
def test_a_gradient_penalty_keeps_its_value_in_float16(name, term):
    build, batch = MODELS[name]
    model, losses = build(), []
    data = model.unpacked(batch(1))
    for policy in ("float32", "mixed_float16"):
        model.set_precision(policy)
        losses.append(model.loss_terms(data, training=True)[0][term])
    np.testing.assert_allclose(*losses, rtol=0.02)


def test_predicting_is_not_compiled_by_xla_where_keras_would_choose_to(monkeypatch):
    monkeypatch.setattr(keras.Model, "_resolve_auto_jit_compile", lambda _: True)
    assert keras.Sequential().jit_compile
    assert not tiny_fsr().jit_compile
