import json
from functools import partial

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from tests.training.games import Began
from tf_faces.datasets.stream import Stream
from tf_faces.errors import InputError
from tf_faces.training.comparison import LEAD, MEAN, RANGE, Comparison, Result, rerun


class Toy(Began):
    recipes = {"small": Began.recipes["paper"]}

    def __init__(self, bonus=0.0, **kwargs):
        super().__init__(**kwargs)
        self.bonus = bonus

    def preview(self, data):
        return {"blank": np.zeros((1, 8, 8, 3))}


class Rivals(Comparison):
    steps, repeated, faces, columns = 3, "ours", 2, ("left", "right")
    baseline = "baseline", "score"
    rows = {"A rival, with 10": partial(dict, bonus=10.0), "ours": dict}

    def __init__(self):
        pass

    def untrained(self):
        return {"input": Result({}, np.ones((2, 8, 8, 3))), "baseline": Result({"score": -1.0})}

    def result(self, model):
        return Result({"score": model.bonus + model.seed**2, "weight": float(model(tf.ones((1, 3)))[0, 0])})


def dataset(batch_size, seed):
    def noise(row, seed):
        return tf.random.stateless_normal([3], seed)

    return Stream({"row": tf.range(14)}, noise, batch_size, seed, "noise").shuffled()


def test_rows_get_one_budget_and_one_is_repeated_and_a_rerun_resumes(tmp_path, capsys):
    scores = rerun(Rivals(), Toy, dataset, tmp_path, None, None, seeds=3)
    assert {label: (row.get("steps"), row["score"]) for label, row in scores.items()} == {
        "baseline": (None, -1),
        "A rival, with 10": (3, 10),
        "ours": (3, 0),
        "ours, seed 1": (3, 1),
        "ours, seed 2": (3, 4),
        MEAN: (None, 5 / 3),
        RANGE: (None, 4),
    }
    assert scores["A rival, with 10"]["weight"] == scores["ours"]["weight"] != scores["ours, seed 1"]["weight"]
    assert json.loads((tmp_path / "scores.json").read_text()) == scores
    assert (tmp_path / "table.md").read_text().splitlines()[2].replace(" ", "") == "|baseline|-1.0000|-|-|-|-|"
    assert scores["ours"][LEAD] == 1
    assert "Every row beats" in (tmp_path / "table.md").read_text()
    assert Image.open(tmp_path / "sheet.png").size == (2 * 136 + 8, 160)

    capsys.readouterr()
    assert rerun(Rivals(), Toy, dataset, tmp_path, 3, None, seeds=1)["ours"] == scores["ours"]
    assert "Training" not in capsys.readouterr().out
    with pytest.raises(InputError, match="another steps"):
        rerun(Rivals(), Toy, dataset, tmp_path, 2, None, seeds=1)
