"""Each zip holds a tiny model and its checkpoint as a release wrote them. Add new ones; never remake one."""

import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.aging import tiny as aging
from tests.inpaint import tiny as inpaint
from tests.sketch2face import tiny as sketch2face
from tests.support import fsr_batch, same, state
from tf_faces.aging import HQGM, IPGAN
from tf_faces.fsr import MultiPriorFSR
from tf_faces.inpaint import CascadeGAN
from tf_faces.sketch2face import TGAN
from tf_faces.training import Checkpoint


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("fsr-0.1.0.zip", MultiPriorFSR),
        ("hqgm-0.2.0.zip", HQGM),
        ("ipgan-0.2.0.zip", IPGAN),
        ("inpaint-0.3.0.zip", CascadeGAN),
        ("tgan-0.4.0.zip", TGAN),
    ],
)
def test_what_a_release_stored_opens_whole(name, kind, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(name), tmp_path)
    model = keras.saving.load_model(tmp_path / "model.keras")
    stored = state(model)
    with np.load(tmp_path / "expected.npz") as expected:
        named = {key: expected[key] for key in ("face", "age", "mask", "sketch", "text") if key in expected}
        inputs = expected.get("small", named)
        (outputs,) = (expected[key] for key in ("restored", "aged", "filled", "photo") if key in expected)
        np.testing.assert_allclose(model(inputs)[:, ::8, ::8], outputs, atol=1e-5)
        np.testing.assert_allclose([np.abs(value).sum() for value in stored], expected["sums"], rtol=1e-5)

    blank = kind.from_config(model.get_config())
    blank.compile()
    checkpoint = Checkpoint(tmp_path)
    assert checkpoint.restore(blank)
    assert checkpoint.epoch == 1
    assert same(state(blank), stored)


@pytest.mark.parametrize(
    ("name", "batch"),
    [
        ("fsr", fsr_batch),
        ("hqgm", aging.batch),
        ("ipgan", aging.batch),
        ("inpaint", inpaint.batch),
        ("tgan", sketch2face.batch),
    ],
)
def test_a_run_from_before_loss_terms_were_objects_keeps_its_results_and_losses(name, batch, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{name}-0.6.0.zip"), tmp_path)
    model = keras.saving.load_model(tmp_path / "model.keras")
    assert Checkpoint(tmp_path).restore(model, "two")
    assert model.step.numpy() == 3
    model.step.assign(203)  # Past the warm-up, and with every term due.
    terms, result = model.loss_terms(
        model.unpacked(tf.nest.map_structure(tf.convert_to_tensor, batch(2))), training=True
    )
    with np.load(tmp_path / "expected.npz") as expected:
        for key, value in expected.items():
            np.testing.assert_allclose(
                result[:, ::8, ::8] if key == "result" else terms[key], value, 1e-3, 1e-4, err_msg=key
            )
