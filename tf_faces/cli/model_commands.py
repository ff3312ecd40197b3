"""The commands that train, score, compare and export a model, and the one for their cache."""

import json
import math
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from tf_faces.cli import tasks
from tf_faces.datasets.cache_folder import cache_folder
from tf_faces.evaluation.scores import as_text

_COUNT = click.IntRange(min=1)
_MINUTES = click.FloatRange(min=0, min_open=True)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_NEW_FOLDER = click.Path(file_okay=False, path_type=Path)
_DATA = click.option("--data", required=True, type=_FOLDER, help="A public dataset, or any folder of photos.")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _on_a_dataset(command: Callable[..., None]) -> Callable[..., None]:
    degradations = click.Choice(["photo", "Bic", "BicN", "BBicN"])
    for parameter in (
        click.option("--degradation", type=degradations, help="For fsr: how faces are spoilt."),
        click.option(
            "--partition", type=click.Choice(["official", "paper"]), help="For fsr: CelebA's.  [default: official]"
        ),
        click.option("--masks", metavar="KIND,...", type=_names, help="For inpaint: M1 to M4, half, strokes and more."),
        _DATA,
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
@click.option("-o", "--out", required=True, type=_NEW_FOLDER, help="The run's folder.")
@click.option("--recipe", type=click.Choice(["small", "large", "paper"]), help="[default: small]")
@click.option("--model", "start", metavar="PRESET|FILE", help="Fine-tune this, in place of a new model.")
@click.option("--minutes", type=_MINUTES, help="Train for this long in all.")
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
@click.option("-o", "--out", required=True, type=_NEW_FOLDER, help="Gets 1, 2 and so on.")
@click.option("--model", metavar="PRESET|FILE", help="[default: the model's first preset]")
@click.option(
    "--format", "kind", type=click.Choice(["saved_model", "litert", "onnx"]), default="saved_model", show_default=True
)
def export(name: str, out: Path, model: str | None, kind: str) -> None:
    """Write a model's next version: a SavedModel for TF Serving, or a file for phones and browsers."""
    click.echo(f"Wrote {tasks.load(name).export(model, out, kind)}")


@click.command()
@_on_a_dataset
@click.option("--model", metavar="PRESET|FILE", help="[default: the model's first preset]")
@click.option("--split", type=click.Choice(["test", "validation", "all"]), default="test", show_default=True)
@click.option("--limit", type=_COUNT, default=1000, show_default=True, help="Score this many faces at most.")
@click.option("--perceptual", is_flag=True, help="Add measures by DINOv2, which is downloaded once, and by dlib.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def evaluate(name: str, data: Path, as_json: bool, **options: Any) -> None:
    """Score a model by its paper's protocol."""
    scores = tasks.load(name).score(data, **_given(options))
    click.echo(json.dumps(scores, indent=2) if as_json else as_text(scores))


@click.command()
@click.argument("name", type=click.Choice(list(tasks.TASKS)))
@_DATA
@click.option("-o", "--out", required=True, type=_NEW_FOLDER, help="Gets the table, the sheet and each row's run.")
@click.option("--recipe", type=click.Choice(["small", "paper"]), default="small", help="`paper` needs a GPU.")
@click.option("--steps", type=_COUNT, help="Train each row for this many.  [default: five minutes' worth, or paper's]")
@click.option("--minutes", type=_MINUTES, help="Or train each row for this long.")
@click.option("--seeds", type=_COUNT, default=3, show_default=True, help="Train one row this many times.")
@click.option("--limit", type=_COUNT, default=500, show_default=True, help="Score this many faces at most.")
@click.option("--people", type=_FOLDER, multiple=True, help="For ipgan: a dataset for the recognition experiment.")
def reproduce(name: str, data: Path, out: Path, people: Sequence[Path], **options: Any) -> None:
    """Rerun a paper's comparison, at an equal budget for each row. Run the same command again to resume it."""
    if options["steps"] and options["minutes"]:
        raise click.UsageError("give --steps or --minutes, and not both")
    scores = tasks.load(name).reproduce(data, out, **options, **_given({"people": people or None}))
    from tf_faces.training.comparison import standing

    click.echo(f"{as_text(scores)}\n{standing(scores)}\nWrote {out / 'table.md'} and {out / 'sheet.png'}")


@click.command()
@click.option("--clear", is_flag=True, help="Delete it. Training makes again what it needs.")
def cache(clear: bool) -> None:
    """Show where the faces cropped for training are kept, and how much room they take."""
    folder = cache_folder()
    sizes = [file.stat().st_size for file in folder.rglob("*") if file.is_file()]
    if clear and folder.exists():
        shutil.rmtree(folder)
    click.echo(f"{'Deleted ' * clear}{folder}: {len(sizes):,} files, {sum(sizes) / 1e6:,.1f} MB")
