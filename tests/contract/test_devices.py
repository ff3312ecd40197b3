"""Also pins the private Keras hook `_maybe_symbolic_build`, without which `fit` fails on a cluster."""

import numpy as np
import pytest
import tensorflow as tf

from tests.contract.models import MODELS, trained
from tests.support import cluster


@pytest.fixture(scope="module")
def workers_results(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("worker") for _ in range(2)]
    with cluster(*(["-m", "tests.contract.worker", folder] for folder in folders)) as workers:
        assert [worker.wait(timeout=500) for worker in workers] == [0, 0]
    return folders


@pytest.mark.parametrize("name", MODELS)
def test_one_device_two_devices_and_two_workers_agree(name, two_cpus, workers_results):
    alone = trained(name, tf.distribute.get_strategy())
    for other in (trained(name, two_cpus), *(dict(np.load(folder / f"{name}.npz")) for folder in workers_results)):
        assert other.keys() == alone.keys()
        for key, value in alone.items():
            np.testing.assert_allclose(other[key], value, rtol=2e-3, atol=2e-5, equal_nan=False, err_msg=key)
