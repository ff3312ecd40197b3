import pytest

from tf_faces import presets
from tf_faces.errors import InputError
from tf_faces.fsr import MultiPriorFSR, networks


def test_every_preset_is_small_and_has_a_card():
    sizes = {file.stem: file.stat().st_size for file in presets.FOLDER.glob("*.npz")}
    assert sizes.keys() == {
        "parser",
        "encoder",
        "age-estimator",
        "age-judge",
        "hqgm",
        "ipgan",
        "inpaint",
        "locator",
        "sharpener",
        "tgan",
        *MultiPriorFSR.preset_names,
    }
    assert max(sizes.values()) <= 8e6
    assert sum(sizes.values()) <= 45e6
    assert all((presets.FOLDER / f"{name}.md").exists() for name in sizes)


def test_missing_weights_are_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "FOLDER", tmp_path)
    with pytest.raises(InputError, match="install tf-faces again"):
        MultiPriorFSR.from_preset()


def test_weights_that_do_not_fit_are_an_error():
    with pytest.raises(InputError, match="does not fit"):
        MultiPriorFSR.from_preset(coarse=networks.small_coarse(blocks=1))
