import keras
import numpy as np
import pytest

from tests.support import assert_close, tiny_fsr
from tf_faces import presets
from tf_faces.aging import HQGM, IPGAN
from tf_faces.errors import InputError
from tf_faces.fsr import MultiPriorFSR, networks
from tf_faces.inpaint import CascadeGAN
from tf_faces.sketch2face import TGAN


def test_every_preset_is_small_and_has_a_card():
    sizes = {file.stem: file.stat().st_size for file in presets.FOLDER.glob("*.npz")}
    models = {name for kind in (MultiPriorFSR, IPGAN, HQGM, CascadeGAN, TGAN) for name in kind.preset_names}
    assert sizes.keys() == {"parser", "encoder", "age-estimator", "age-judge", "locator", "cleaner", *models}
    assert max(sizes.values()) <= 17e6
    assert sum(sizes.values()) <= 95e6
    assert all((presets.FOLDER / f"{name}.md").exists() for name in sizes)


def test_missing_weights_are_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "FOLDER", tmp_path)
    with pytest.raises(InputError, match="install tf-faces again"):
        MultiPriorFSR.from_preset()


def test_a_preset_keeps_its_own_networks_whatever_its_recipe_builds(tmp_path, monkeypatch):
    model = tiny_fsr(dtype="mixed_bfloat16")
    model.trained_size.assign(128)
    model.set_precision("mixed_bfloat16")
    model.save_preset(tmp_path / "fsr.npz")
    monkeypatch.setattr(presets, "FOLDER", tmp_path)
    loaded = MultiPriorFSR.from_preset()
    assert_close(loaded.generator.get_weights(), model.generator.get_weights(), 2e-3)
    assert loaded.trained_size.numpy() == 128
    assert {layer.compute_dtype for layer in loaded.given_networks()["coarse"].layers} == {"float32"}
    assert "reconstruction/restored_head/kernel" in np.load(tmp_path / "fsr.npz")
    with pytest.raises(InputError, match="brings its own coarse"):
        MultiPriorFSR.from_preset(coarse=networks.small_coarse(blocks=1))


def test_a_network_is_stored_without_its_loss_and_optimizer(tmp_path, monkeypatch):
    network = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    network.compile("adam", lambda truth, result: result)
    presets.save(tmp_path / "one.npz", {"one": network})
    monkeypatch.setattr(presets, "FOLDER", tmp_path)
    assert not presets.network("one").compiled
