"""Rerunning a paper's comparison: each row is one model, trained for the same length and scored on the same faces."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.evaluation.scores import Scores, as_markdown
from tf_faces.photos import io
from tf_faces.photos.sheet import labelled, sheet
from tf_faces.storage.files import replacing
from tf_faces.training import run
from tf_faces.training.adversarial import AdversarialModel

SHOWN = 8
_REPORTS = ("table.md", "scores.json", "sheet.png")
LEAD = "lead over the baseline"
MEAN, RANGE = "mean over the seeds", "range over the seeds"


class Result(NamedTuple):
    """A row of the table and of the sheet. Either part may be empty. Pictures are of range 0–1."""

    scores: dict[str, float]
    pictures: Any = ()


class Comparison:
    """A paper's table. A subclass is made from the data's `path` and a `limit`, and loads up to that many test `faces`.

    Attributes:
        rows, paper_rows: What each row changes in the `small` recipe, and in `paper`.
        baseline: The label of an `untrained` row, and the score in which a row that has learnt its task beats it.
        repeated: The row that is also run with other seeds, to show the noise.
        steps: The default length of each row's training.
        data_options: For the task's `dataset`.
        columns: What each column of the sheet shows.
    """

    rows: Mapping[str, Callable[[], dict[str, Any]]]
    paper_rows: Mapping[str, Callable[[], dict[str, Any]]]
    baseline: tuple[str, str]
    repeated: str
    steps: int
    data_options: Mapping[str, Any] = {}
    recipe = "small"  # Whose rows are being run.
    faces: int
    columns: Sequence[str] = ()

    def __init__(self, path: Path, limit: int) -> None:
        raise NotImplementedError

    def untrained(self) -> dict[str, Result]:
        """The rows that need no training, such as the input and bicubic."""
        raise NotImplementedError

    def result(self, model: Any) -> Result:
        raise NotImplementedError


def rerun(
    comparison: Comparison,
    kind: type[AdversarialModel],
    dataset: Callable[..., tf.data.Dataset],
    folder: Path,
    steps: int | None,
    minutes: float | None,
    seeds: int,
    recipe: str = "small",
) -> Scores:
    """Train or resume each row in a folder of its own, then write `table.md`, `scores.json` and `sheet.png`."""
    if not any(folder.glob("*/run.json")) and (foreign := [name for name in _REPORTS if (folder / name).exists()]):
        raise InputError(f"{folder}: holds a {foreign[0]} that is of no run of ours; give -o a new folder")
    comparison.recipe = recipe
    defaults, rows = kind.recipes[recipe], comparison.paper_rows if recipe == "paper" else comparison.rows
    steps = steps or (None if minutes else defaults.steps if recipe == "paper" else comparison.steps)
    settings = {"steps": steps, "minutes": minutes}  # So that rows of different lengths never share a table.
    options = {"batch_size": defaults.batch_size, **defaults.data_options, **comparison.data_options}
    training = cache(lambda seed: dataset(seed=seed, **options))
    plan = [(row, row, 0) for row in rows]
    plan += [(f"{comparison.repeated}, seed {seed}", comparison.repeated, seed) for seed in range(1, seeds)]
    for arguments in rows.values():  # A download that fails should not wait for its row.
        model = kind.from_recipe(recipe, **arguments())
        for name in model.loss_networks:
            model.loss_network(name)
    results, repeats = comparison.untrained(), []
    for number, (label, row, seed) in enumerate(plan, 1):
        print(f"Row {number} of {len(plan)}: {label}", flush=True)
        keras.backend.clear_session()
        keras.utils.set_random_seed(seed)
        model = kind.from_recipe(recipe, seed=seed, **rows[row]())
        run.train(model, training(seed), None, folder / re.sub(r"\W+", "-", label.lower()), settings, steps, minutes)
        scores, pictures = comparison.result(model)
        trivial, measure = comparison.baseline
        counts = {"steps": int(model.step.numpy()), "faces": comparison.faces}
        lead = {LEAD: scores[measure] - results[trivial].scores[measure]}
        results[label] = Result(counts | scores | lead, pictures)
        if row == comparison.repeated:
            repeats.append(scores)
    if len(repeats) > 1:
        by_seed = {name: [each[name] for each in repeats] for name in repeats[0]}
        results[MEAN] = Result({name: float(np.mean(values)) for name, values in by_seed.items()})
        results[RANGE] = Result({name: max(values) - min(values) for name, values in by_seed.items()})
    return _write(results, comparison.columns, folder)


def standing(scores: Scores) -> str:
    """Whether the table can say anything of the paper's claims."""
    if behind := [label for label, row in scores.items() if not row.get(LEAD, 1) > 0]:
        return f"No verdict can be drawn, since these rows do not beat the baseline: {'; '.join(behind)}. Train longer."
    return "Every row beats the baseline, so their differences can be held against the paper's claims."


def _write(results: Mapping[str, Result], columns: Sequence[str], folder: Path) -> Scores:
    scores = {label: result.scores for label, result in results.items() if result.scores}
    for name, text in (
        ("table.md", f"{as_markdown(scores)}\n{standing(scores)}\n"),
        ("scores.json", json.dumps(scores, indent=2) + "\n"),
    ):
        with replacing(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    rows = labelled({label: result.pictures for label, result in results.items()})
    for place, column in enumerate(columns):
        caption, picture = rows[0][place]
        rows[0][place] = f"{caption}: {column}".removeprefix(": "), picture
    io.write(io.Photo(sheet(rows, side=128)), folder / "sheet.png")
    return scores
