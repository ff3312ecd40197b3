import keras
import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import save_file

from tf_faces.errors import InputError
from tf_faces.priors import backbones, published, vgg


def test_vgg_face_matches_keras_vggface_from_that_packages_own_cache(vgg_face_file, request, tmp_path, monkeypatch):
    (cache := tmp_path / "models/vggface").mkdir(parents=True)
    (cache / "rcmalli_vggface_tf_notop_vgg16.h5").symlink_to(vgg_face_file)
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    monkeypatch.setattr("keras.src.backend.config._KERAS_DIR", str(tmp_path))
    reference = np.load(request.config.rootpath / "tests/reference/vggface.npz")
    network = vgg.features("vggface")
    assert not network.trainable_weights
    for name, maps in network(reference["image"] / 255).items():
        assert reference[name].max() > 0
        np.testing.assert_allclose(maps[0, :2, :2], reference[name], atol=1e-3 * reference[name].max())


def test_missing_weights_say_how_to_get_them(monkeypatch):
    def offline(*arguments, **options):
        raise OSError

    monkeypatch.setattr(keras.utils, "get_file", offline)
    monkeypatch.setattr(published, "hf_hub_download", offline)
    with pytest.raises(InputError, match=r"~/\.keras/models/vggface"):
        vgg.features("vggface")
    with pytest.raises(InputError, match=r"huggingface\.co/timm/vgg16"):
        vgg.features("imagenet")
    with pytest.raises(InputError, match="not VGG-16's"):
        vgg.features("missing.h5")


def test_imagenets_vgg_is_read_in_pytorchs_layout(tmp_path):
    arrays = {f"features.{place}.bias": np.zeros(3, np.float32) for place in (0, 2, 5)}
    for place in (0, 2, 5):
        kernel = arrays[f"features.{place}.weight"] = np.zeros((3, 3, 3, 3), np.float32)
        kernel[0, 0 if place else 2, 1, 1] = place + 1
    save_file(arrays, tmp_path / "vgg.safetensors")
    maps = vgg.features(tmp_path / "vgg.safetensors", ["conv2_1"])(np.tile([0.0, 0.0, 1.0], (1, 4, 4, 1)))
    np.testing.assert_allclose(maps["conv2_1"][0, 0, 0], [18 * (1 - 0.406) / 0.225, 0, 0], rtol=1e-5)


def test_resnets_folded_stem_is_the_published_convolution_and_batch_norm():
    random = np.random.default_rng(0)
    arrays = {f"bn1.{name}": random.random(64) + 0.5 for name in ("weight", "bias", "running_mean", "running_var")}
    arrays["conv1.weight"] = random.normal(0, 0.1, (7, 7, 3, 64))
    encoder, face = backbones.shipped(), random.random((1, 128, 128, 3))
    encoder.get_layer("conv1").set_weights(backbones._with_batch_norm_folded(arrays, "conv1"))
    ours = keras.Model(encoder.input, encoder.get_layer("conv1").output)({"face": face})

    normalised = (face - published.IMAGENET_MEAN) / published.IMAGENET_DEVIATION
    x = tf.nn.conv2d(normalised, arrays["conv1.weight"], 2, [[0, 0], [3, 3], [3, 3], [0, 0]])
    statistics = (arrays[f"bn1.{name}"] for name in ("running_mean", "running_var", "bias", "weight"))
    theirs = tf.nn.relu(tf.nn.batch_normalization(x, *statistics, 1e-5))
    np.testing.assert_allclose(ours[:, 2:-2, 2:-2], theirs[:, 2:-2, 2:-2], atol=1e-4)


def test_alexnet_has_torchvisions_shapes_and_refuses_other_weights(tmp_path):
    assert backbones.alexnet(None).count_params() == 57_003_840
    save_file({"other": np.zeros(1)}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="ResNet-18"):
        backbones.resnet18(tmp_path / "other.safetensors")
