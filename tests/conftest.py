import lzma
import os
from pathlib import Path

import keras
import pytest
import tensorflow as tf
from hypothesis import settings

from tests import support

# Must come before TensorFlow's first operation. Tests run side by side, where more threads would only spin.
os.environ["TF_NUM_INTRAOP_THREADS"] = "1"
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
support.trace_quickly()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TF_FACES_CACHE", str(tmp_path_factory.mktemp("cache")))
    keras.utils.set_random_seed(0)
    yield
    keras.config.set_dtype_policy("float32")


@pytest.fixture(scope="session")
def two_cpus():
    """One for all tests: a second strategy in a process would reuse the first's collective keys."""
    return tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])


@pytest.fixture(scope="session")
def vgg_face_file(tmp_path_factory):
    """As keras-vggface wrote it, with stand-in weights."""
    file = tmp_path_factory.mktemp("vggface") / "weights.h5"
    file.write_bytes(lzma.decompress(Path(__file__).with_name("reference").joinpath("vggface.h5.xz").read_bytes()))
    return file


@pytest.fixture
def folder(tmp_path):
    return support.write_portraits(tmp_path / "faces", 8)
