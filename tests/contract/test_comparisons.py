"""Each paper's rows differ as their names say, and its scores put a trained model above an untrained one."""

import json

import pytest

from tests.support import write_portraits
from tf_faces.cli import tasks
from tf_faces.cli.main import main
from tf_faces.models.wiring import parts_of
from tf_faces.runtime.loading import resolve
from tf_faces.training import run


def described(name, describe):
    task = tasks.load(name)
    return {label: describe(task.model.from_recipe("small", **row())) for label, row in task.comparison.rows.items()}


def terms(model):
    return {term for term, weight in model.term_weights.items() if weight}


def test_fsrs_rows():
    def describe(model):
        priors = [term in terms(model) and "parsing" in model.generator.output for term in ("parsing", "attribute")]
        return [*priors, "discriminator" in model.players]

    assert described("fsr", describe) == {
        "plain residual network": [False, False, False],
        "no parsing supervision": [False, True, False],
        "no attribute supervision": [True, False, False],
        "fsr with the GAN": [True, True, True],
        "fsr": [True, True, False],
    }


def test_hqgms_rows_share_one_generator():
    def describe(model):
        assert model.encoder.output["z"].shape == (None, 50)
        return model.adversary, terms(model) - {"pixel", "adversarial"}

    assert described("hqgm", describe) == {
        "L2 + GAN": ("gan", set()),
        "L2 + BEGAN": ("began", set()),
        "L2 + BEGAN + Lf": ("began", {"feature"}),
        "L2 + BEGAN + Lgdl": ("began", {"gradient"}),
        "CAAE": ("gan", {"code", "variation"}),
        "HQGM": ("began", {"feature", "gradient"}),
    }


def test_ipgans_rows():
    rows = described("ipgan", terms)
    assert (rows["IPGAN"] ^ rows["no Lfeat"], rows["IPGAN"] ^ rows["no Limage"]) == ({"feature"}, {"image"})


def test_inpaints_rows():
    rows = described("inpaint", lambda model: (model.adversary, [p.count_params() for p in parts_of(model.generator)]))
    coarse, refiner = rows["cascade"][1]
    assert (rows["one stage, plain GAN"], rows["one stage, WGAN-GP"]) == (("gan", [coarse]), ("wgan-gp", [coarse]))
    assert rows["cascade, not dense"][1][0] < coarse
    assert rows["cascade, not dense"][1][1] < refiner


def test_tgans_rows():
    def describe(model):
        sees = "sketch" in model.discriminator.input
        return sees, "pixel" in terms(model), bool(model.text_encoder), model.matching_aware, model.earlier_stage(None)

    assert described("tgan", describe) == {
        "GAN": (False, False, False, False, None),
        "cGAN": (True, False, False, False, None),
        "pix2pix": (True, True, False, False, None),
        "T-GAN, not matching-aware": (True, True, True, False, None),
        "T-GAN": (True, True, True, True, None),
    }


@pytest.mark.parametrize(
    ("name", "baseline", "score"),
    [("fsr", "bicubic", "Bic psnr"), ("inpaint", "Telea", "M4 psnr"), ("hqgm", None, "psnr"), ("tgan", None, "ssim")],
)
def test_a_preset_beats_the_baseline_or_an_untrained_row(name, baseline, score, folder):
    task = tasks.load(name)
    comparison, first_row = task.comparison(folder, 2), next(iter(task.comparison.rows.values()))
    untrained, trained = comparison.untrained(), comparison.result(resolve(task.model, None))
    rival = untrained[baseline] if baseline else comparison.result(task.model.from_recipe("small", **first_row()))
    assert trained.scores[score] > rival.scores[score]
    assert len(trained.pictures) == len(untrained["original"].pictures) >= max(1, len(comparison.columns))
    assert "no attribute supervision" not in comparison.rows


def test_the_command_runs_ipgans_two_experiments(folder, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(run, "train", lambda *_: None)
    monkeypatch.setattr(tasks.load("ipgan").comparison, "rows", {"IPGAN": dict})
    for person in "ab":
        write_portraits(tmp_path / "people" / person, 5)
    options = ["--data", str(folder), "--people", str(tmp_path / "people"), "-o", str(tmp_path / "out"), "--seeds", "1"]
    assert main(["reproduce", "ipgan", *options]) == 0
    scores = json.loads((tmp_path / "out/scores.json").read_text())
    assert list(scores) == ["real faces", "a guess", "shifted copies", "the preset", "IPGAN"]
    assert scores["real faces"][f"recognition, {tmp_path / 'people'}"] <= 0.7  # The two people have the same photos.
    assert (
        scores["IPGAN"]["identity distance"] < 0.02 < scores["the preset"]["identity distance"]
    )  # It starts a copier.
    assert "do not beat the baseline: IPGAN" in (tmp_path / "out/table.md").read_text()
    assert main(["reproduce", "fsr", *options]) == 1
    assert "--people is for another model" in capsys.readouterr().err


def test_the_paper_rows_are_the_small_ones_at_full_size():
    for name in tasks.TASKS:
        comparison = tasks.load(name).comparison
        assert comparison.rows.keys() - comparison.paper_rows.keys() <= {"plain residual network"}
        assert comparison.repeated in comparison.paper_rows
    assert not tasks.load("tgan").comparison.paper_rows["GAN"]()["trunk"].input.keys() - {"photo"}
