"""The commands that train, score and export a model."""

import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from tf_faces.cli import tasks

_COUNT = click.IntRange(min=1)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _on_a_dataset(command: Callable[..., None]) -> Callable[..., None]:
    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    degradations = click.Choice(["photo", "Bic", "BicN", "BBicN"])
    for parameter in (
        click.option("--degradation", type=degradations, help="For fsr: how faces are spoilt."),
        click.option(
            "--partition", type=click.Choice(["official", "paper"]), help="For fsr: CelebA's.  [default: official]"
        ),
        click.option("--masks", metavar="KIND,...", type=_names, help="For inpaint: M1 to M4, half, strokes and more."),
        click.option("--data", required=True, type=folder, help="A public dataset, or any folder of photos."),
        click.argument("name", type=click.Choice(list(tasks.TASKS))),
    ):
        command = parameter(command)
    return command


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _loss_weight(text: str) -> tuple[str, float]:
    term, _, value = text.partition("=")
    try:
        if 0 <= float(value) < math.inf:
            return term, float(value)
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a term and a weight of 0 or more, such as parsing=0.5")


@click.command()
@_on_a_dataset
@click.option("-o", "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The run's folder.")
@click.option("--recipe", type=click.Choice(["small", "paper"]), help="[default: small]")
@click.option("--model", "start", metavar="PRESET|FILE", help="Fine-tune this, in place of a new model.")
@click.option("--minutes", type=click.FloatRange(min=0, min_open=True), help="Train for this long in all.")
@click.option("--steps", type=_COUNT, help="Train for this many steps in all.  [default: the recipe's]")
@click.option("--batch-size", type=_COUNT, help="[default: the recipe's]")
@click.option("--weight", "weights", type=_loss_weight, multiple=True, metavar="TERM=N", help="0 turns a loss off.")
@click.option(
    "--features", metavar="vggface|imagenet|FILE", help="For hqgm: VGG-16's weights.  [default: the recipe's]"
)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
def train(
    name: str,
    data: Path,
    out: Path,
    weights: Sequence[tuple[str, float]],
    degradation: str | None,
    partition: str | None,
    masks: list[str] | None,
    features: str | None,
    **options: Any,
) -> None:
    """Train a model, on every GPU or on the cluster in TF_CONFIG. Run the same command again to resume it."""
    options["data_options"] = _given({"degradation": degradation, "partition": partition, "masks": masks})
    options["model_options"] = _given({"features": features})
    file = tasks.load(name).train(data, out, weights=dict(weights), **options)
    click.echo(f"Wrote {file}" if file else "Done. The chief has written the model.")


@click.command()
@click.argument("name", type=click.Choice(list(tasks.TASKS)))
@click.option(
    "-o", "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="Gets 1, 2 and so on."
)
@click.option("--model", metavar="PRESET|FILE", help="[default: the model's first preset]")
def export(name: str, out: Path, model: str | None) -> None:
    """Write a model's next version as a SavedModel for TF Serving."""
    click.echo(f"Wrote {tasks.load(name).export(model, out)}")


@click.command()
@_on_a_dataset
@click.option("--model", metavar="PRESET|FILE", help="[default: the model's first preset]")
@click.option("--split", type=click.Choice(["test", "validation", "all"]), default="test", show_default=True)
@click.option("--limit", type=_COUNT, default=1000, show_default=True, help="Score this many faces at most.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def evaluate(name: str, data: Path, as_json: bool, **options: Any) -> None:
    """Score a model by its paper's protocol."""
    scores = tasks.load(name).score(data, **_given(options))
    if as_json:
        click.echo(json.dumps(scores, indent=2))
        return
    columns = list(dict.fromkeys(column for row in scores.values() for column in row))
    table = [["", *columns]]
    for label, row in scores.items():
        values = (row.get(column, "-") for column in columns)
        table.append([label, *(f"{value:.3f}" if isinstance(value, float) else str(value) for value in values)])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        click.echo("  ".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)))
