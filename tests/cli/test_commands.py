import json
import subprocess
import sys
from dataclasses import replace

import keras
import numpy as np
import pytest
from PIL import Image

from tests.aging.tiny import tiny
from tests.inpaint import tiny as tiny_inpaint
from tests.sketch2face import tiny as tiny_tgan
from tests.support import portrait, same, shrunk, state, tiny_fsr
from tf_faces import aging, fsr, inpaint, sketch2face
from tf_faces.aging.recipes import IPGAN_RECIPES
from tf_faces.cli.main import main
from tf_faces.fsr.recipes import RECIPES
from tf_faces.inpaint.recipes import RECIPES as INPAINT_RECIPES
from tf_faces.sketch2face.recipes import RECIPES as TGAN_RECIPES
from tf_faces.training.callbacks import Budget


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tiny_recipe(monkeypatch):
    def arguments():
        return keras.saving.deserialize_keras_object(tiny_fsr().get_config())

    monkeypatch.setitem(RECIPES, "small", replace(RECIPES["small"], arguments=arguments, batch_size=2))


def in_a_new_process(*arguments):
    script = (
        "import sys; from tf_faces.cli.main import main; s = main(); print('tensorflow' in sys.modules); sys.exit(s)"
    )
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    "arguments",
    [
        "restore a.jpg -o b.jpg",
        "restore a.jpg -o b.jpg --scale 0",
        "age a.jpg -o b.jpg --to 200",
        "train",
        "reproduce fsr --data . -o out --steps 5 --minutes 5",
        "demo -o x",
        "inpaint a.jpg -o b.jpg --region ears",
        "inpaint a.jpg -o b.jpg --mask m.png",
        "sketch2face a.jpg -o b.jpg",
    ],
)
def test_a_mistake_is_one_line_and_does_not_wait_for_tensorflow(arguments):
    result = in_a_new_process(*arguments.split())
    assert result.returncode
    assert result.stdout == "False\n"
    assert result.stderr.startswith("Error: ")
    assert result.stderr.count("\n") == 1


def test_the_demo_draws_a_sheet_without_start_up_noise(tmp_path):
    result = in_a_new_process("demo")
    assert (result.returncode, result.stderr) == (0, "")
    assert np.asarray(Image.open(tmp_path / "demo.png")).std() > 40


def test_a_batch_goes_on_past_bad_files_and_fails_at_the_end(tmp_path, capsys):
    (photos := tmp_path / "in").mkdir()
    small = shrunk(portrait(), 48)
    Image.new("RGB", (40, 40)).save(photos / "a wall.png")
    (photos / "broken.jpg").write_text("text")
    Image.fromarray(small).save(photos / "é.PNG")
    Image.fromarray(np.hstack([small, small])).save(photos / "pair.jpg", quality=95)
    assert main(["restore", "in", "missing.jpg", "-o", "out"]) == 1
    printed = capsys.readouterr()
    assert "pair.jpg: 2 faces" in printed.out
    assert [line.split(": ")[1] for line in printed.err.splitlines()] == [
        "in/a wall.png",
        "in/broken.jpg",
        "missing.jpg",
    ]
    assert {file.name: Image.open(file).format for file in (tmp_path / "out").iterdir()} == {
        "é.PNG": "PNG",
        "pair.jpg": "JPEG",
    }
    assert np.array_equal(Image.open(tmp_path / "out/é.PNG"), fsr.restore(small))


def test_train_resumes_exactly_and_its_model_restores_and_evaluates(tiny_recipe, folder, tmp_path, capsys, monkeypatch):
    def train(out, *more):
        return main(["train", "fsr", "--data", str(folder), "-o", out, "--steps", "8", *more])

    def interrupt(self, batch, logs=None):
        if self.model.step == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr("tf_faces.training.run.STEPS_PER_REPORT", 3)
    assert train("whole") == 0
    with monkeypatch.context() as patch:
        patch.setattr(Budget, "on_train_batch_end", interrupt)
        assert train("broken") == 130
    assert train("broken") == train("broken", "--partition", "official") == 0
    whole, resumed = (keras.saving.load_model(f"{run}/model.keras") for run in ("whole", "broken"))
    assert whole.step == 8
    assert float(whole.optimizer.learning_rate) == pytest.approx(1e-4)
    assert whole.compute_dtype == whole.generator.layers[1].layers[2].compute_dtype == "float32"
    assert same(state(whole), state(resumed))
    assert {"recipe", "seed", "data_fingerprint"} <= json.loads((tmp_path / "whole/run.json").read_text()).keys()
    assert len(list(tmp_path.glob("whole/samples/*.png"))) == 3
    assert len(list(tmp_path.glob("whole/logs/*/events*"))) == 2

    capsys.readouterr()
    assert train("whole", "--seed", "1") == 1
    assert "another seed" in capsys.readouterr().err
    assert (
        main(["evaluate", "fsr", "--data", str(folder), "--model", "whole/model.keras", "--split", "all", "--json"])
        == 0
    )
    assert {name: row["faces"] for name, row in json.loads(capsys.readouterr().out).items()} == {
        "Bic": 8,
        "BicN": 8,
        "BBicN": 8,
    }
    assert main(["restore", str(folder / "1.jpg"), "-o", "one.png", "--model", "whole/model.keras"]) == 0


def test_evaluate_prints_a_table(folder, capsys):
    assert main(["evaluate", "fsr", "--data", str(folder), "--degradation", "BicN"]) == 0
    header, row = (line.split() for line in capsys.readouterr().out.splitlines())
    scores = dict(zip(header, map(float, row[1:]), strict=True))
    assert scores["psnr_gain"] == pytest.approx(scores["psnr"] - scores["bicubic_psnr"], abs=0.002)
    assert scores["psnr_gain"] > 1


@pytest.mark.parametrize(("weight", "message"), [("colour=1", "parsing, attribute"), ("parsing=-1", "0 or more")])
def test_a_bad_loss_weight(weight, message, folder, capsys):
    assert main(["train", "fsr", "--data", str(folder), "-o", "run", "--weight", weight])
    assert message in capsys.readouterr().err


def test_age_writes_a_photo_or_a_sheet(folder, capsys):
    assert main(["age", str(folder / "1.jpg"), "--to", "70", "--from", "35", "--model", "hqgm", "-o", "old.png"]) == 0
    assert np.array_equal(Image.open("old.png"), aging.reage(folder / "1.jpg", 70, from_age=35, model="hqgm"))
    assert main(["age", str(folder / "1.jpg"), "-o", "sheet.jpg"]) == 0
    assert Image.open("sheet.jpg").width > 1500
    assert capsys.readouterr().out.count("1 face\n") == 2


def test_an_aging_model_trains_and_is_scored_on_a_folder_with_a_csv(folder, capsys, monkeypatch):
    def arguments():
        return keras.saving.deserialize_keras_object(tiny(aging.IPGAN).get_config())

    monkeypatch.setitem(IPGAN_RECIPES, "paper", replace(IPGAN_RECIPES["paper"], arguments=arguments))
    (folder / "ages.csv").write_text("file;age\n" + "".join(f"{n}.jpg;{20 + 6 * n}\n" for n in range(1, 9)))
    assert main(["train", "ipgan", "--recipe", "paper", "--data", str(folder), "-o", "run", "--steps", "2"]) == 0

    def raw_scores(*options):
        capsys.readouterr()
        assert main(["evaluate", "ipgan", "--data", str(folder), "--split", "all", "--limit", "3", *options]) == 0
        header, row = capsys.readouterr().out.splitlines()[:2]
        return dict(zip(header.split(), row.partition("raw, own age")[2].split(), strict=True))

    untrained, preset = raw_scores("--model", "run/model.keras"), raw_scores()
    assert (untrained["same_person"], preset["same_person"]) == ("0.000", "1.000")
    assert float(untrained["psnr"]) < 15 < float(preset["psnr"])


def test_inpaint_fills_tells_and_spares_the_mask(capsys):
    mask = np.zeros((256, 256), bool)
    mask[90:115, 95:165] = mask[235:, :30] = True
    Image.fromarray(portrait()).save("me.png")
    Image.fromarray(mask).save("mask.png")
    assert main(["inpaint", "me.png", "--mask", "mask.png", "-o", "out.png"]) == 0
    assert "1 face (" in capsys.readouterr().out
    assert np.array_equal(Image.open("out.png"), inpaint.fill_photo(portrait(), mask).photo.pixels)
    assert main(["inpaint", "me.png", "--mask", "mask.png", "-o", "mask.png"]) == 1
    assert "would overwrite the input mask.png" in capsys.readouterr().err


def test_an_inpainting_model_trains_resumes_and_is_scored(folder, capsys, monkeypatch):
    def arguments():
        return keras.saving.deserialize_keras_object(tiny_inpaint.tiny(adversarial_weight=0).get_config())

    monkeypatch.setitem(INPAINT_RECIPES, "paper", replace(INPAINT_RECIPES["paper"], arguments=arguments))
    for steps in "12":
        assert (
            main(["train", "inpaint", "--recipe", "paper", "--data", str(folder), "-o", "run", "--steps", steps]) == 0
        )
    assert "from step 1" in capsys.readouterr().out

    def scores(*options):
        assert main(["evaluate", "inpaint", "--data", str(folder), "--masks", "centre, M2", "--json", *options]) == 0
        return json.loads(capsys.readouterr().out)

    untrained, preset = scores("--model", "run/model.keras"), scores()
    assert untrained["M2"]["psnr_gain"] < 0 < preset["M2"]["psnr_gain"]
    assert preset["centre"]["hole_psnr"] == pytest.approx(preset["centre"]["psnr"] - 6.0206, abs=1e-3)


@pytest.mark.parametrize("arguments", ["evaluate hqgm --degradation Bic", "train ipgan -o run --features imagenet"])
def test_another_models_option_is_refused(arguments, folder, capsys):
    assert main([*arguments.split(), "--data", str(folder)]) == 1
    assert "is for another model" in capsys.readouterr().err


def test_tgan_trains_both_stages_learns_the_users_words_and_is_used(folder, tmp_path, monkeypatch, capsys):
    def arguments():
        return tiny_tgan.parts() | {"adversarial_weight": 0}

    monkeypatch.setitem(TGAN_RECIPES, "small", replace(TGAN_RECIPES["small"], arguments=arguments, batch_size=2))
    (folder / "captions.csv").write_text("file,caption\n" + "".join(f"{n}.jpg,freckles {n}\n" for n in range(1, 9)))
    assert main(["train", "tgan", "--data", str(folder), "-o", "run", "--steps", "2"]) == 0
    first, model = (keras.saving.load_model(f"run/{stage}model.keras") for stage in ("pretraining/", ""))
    assert isinstance(model, sketch2face.TGAN)
    assert first.step.numpy() == model.step.numpy() == 2
    assert same(first.text_encoder.get_weights(), model.text_encoder.get_weights())

    capsys.readouterr()
    options = ["--model", "run/model.keras"]
    assert main(["evaluate", "tgan", "--data", str(folder), "--json", *options]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["test"]["psnr"] == pytest.approx(10 * np.log10(255**2 / scores["test"]["mse"]), abs=0.01)
    assert scores["training samples"]["faces"] == 6
    assert main(["sketch2face", str(folder), "-o", "out", "--aligned", "--text", "Freckles, dimples", *options]) == 0
    assert "1 face (the model does not know these words: dimples)" in capsys.readouterr().out
    assert len(list((tmp_path / "out").iterdir())) == 8


def test_a_preset_is_fine_tuned_and_exported_as_the_next_version(folder, tmp_path, capsys):
    command = ["train", "fsr", "--data", str(folder), "--model", "fsr", "-o", "run", "--steps", "1"]
    assert main([*command, "--recipe", "paper"]) == 1
    assert main(command) == 0
    assert "on 1 CPU, in" in capsys.readouterr().out
    tuned, preset = keras.saving.load_model("run/model.keras"), fsr.MultiPriorFSR.from_preset()
    change = max(
        np.abs(a - b).max() for a, b in zip(*(m.generator.get_weights() for m in (tuned, preset)), strict=True)
    )
    assert 0 < change < 0.01

    (tmp_path / "serving/9").mkdir(parents=True)
    assert main(["export", "fsr", "-o", "serving", "--model", "run/model.keras"]) == 0
    assert sorted(each.name for each in (tmp_path / "serving").iterdir()) == ["10", "9"]
    assert main(["export", "fsr", "-o", "serving/10"]) == 1
    assert "this version exists" in capsys.readouterr().err


@pytest.mark.parametrize("config", ["{", '{"cluster": {"worker": ["a:1"]}, "task": {"type": "worker", "index": 1}}'])
def test_a_bad_cluster_is_refused(config, folder, monkeypatch, capsys):
    monkeypatch.setenv("TF_CONFIG", config)
    assert main(["train", "fsr", "--data", str(folder), "-o", "run"]) == 1
    assert "TF_CONFIG must list" in capsys.readouterr().err
