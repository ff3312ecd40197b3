"""The commands that turn photos into photos."""

import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from tf_faces.cli import tasks
from tf_faces.errors import InputError
from tf_faces.photos.regions import REGIONS

PATH = click.Path(path_type=Path, readable=False)
_YEARS = click.FloatRange(0, 120)
_YEARS.name = "number of years"


def _edit_each(task: str, inputs: Sequence[Path], out: str, also_read: Sequence[Path] = (), **options: Any) -> None:
    from tf_faces.photos import batch

    targets, done = batch.plan(inputs, out, also_read), 0

    def load_editor(cores_are_busy: bool) -> batch.Editor:
        tasks.start_tensorflow(cores_are_busy)
        return pkgutil.resolve_name(f"tf_faces.{task}.apply:editor")(**options)

    for outcome in batch.edit_each(targets, load_editor, options.get("scale", 1) or 4):
        failed = isinstance(outcome, InputError)
        click.echo(f"Error: {outcome}" if failed else outcome, err=failed)
        done += not failed
    if len(targets) > 1:
        click.echo(f"Wrote {done} of {len(targets)} photos.")
    if done < len(targets):
        raise click.exceptions.Exit(1)


def _on_photos(command: Callable[..., None]) -> Callable[..., None]:
    for parameter in (
        click.option(
            "--min-face",
            type=click.IntRange(min=8),
            metavar="PIXELS",
            help="[default: 3% of the short side, or 6% of a drawing's]",
        ),
        click.option("--aligned", is_flag=True, help="Each photo is already a face crop: skip detection."),
        click.option("-o", "--out", required=True, metavar="OUT", help="A file for one photo; otherwise a folder."),
        click.argument("inputs", metavar="IN...", nargs=-1, required=True, type=PATH),
    ):
        command = parameter(command)
    return command


@click.command()
@_on_photos
@click.option("--scale", type=click.IntRange(min=1), help="[default: the largest of 4, 2, 1 that stays under 24 MP]")
@click.option("--detail", type=click.FloatRange(0, 1), help="0 is most faithful, 1 most lifelike.  [default: 0.5]")
@click.option("--unfade", is_flag=True, help="Correct the levels and colour cast of a faded print.")
@click.option("--model", metavar="PRESET|FILE", help="fsr-large (the default), fsr, fsr-benchmark, or a .keras file.")
def restore(inputs: Sequence[Path], out: str, **options: Any) -> None:
    """Enlarge and clean photos, and restore every face in them.

    IN is photos, or folders of photos.
    """
    _edit_each("fsr", inputs, out, **options)


@click.command()
@_on_photos
@click.option("--to", "age", type=_YEARS, metavar="AGE", help="0 to 120.  [default: a sheet of every age group]")
@click.option("--from", "from_age", type=_YEARS, metavar="AGE", help="The present age.  [default: estimated]")
@click.option("--model", metavar="PRESET|FILE", help="ipgan-large (the default), ipgan, hqgm, or a .keras file.")
def age(inputs: Sequence[Path], out: str, **options: Any) -> None:
    """Make every face in photos older or younger.

    IN is photos, or folders of photos.
    """
    _edit_each("aging", inputs, out, **options)


@click.command()
@_on_photos
@click.option("--mask", type=PATH, metavar="FILE", help="Of the photo's size: white or transparent where to fill.")
@click.option("--region", type=click.Choice(list(REGIONS)), metavar="NAME", help=f"Of each face: {', '.join(REGIONS)}.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Each number gives another fill.")
@click.option("--model", metavar="PRESET|FILE", help="inpaint-large (the default), inpaint, or a .keras file.")
def inpaint(inputs: Sequence[Path], out: str, mask: Path | None, **options: Any) -> None:
    """Fill a hole in photos, drawing the faces that it hides.

    IN is photos, or folders of photos. With no --mask or --region, the hole is where each is transparent.
    """
    from tf_faces.photos import holes

    if mask and options["region"]:
        raise click.UsageError("give --mask or --region, and not both")
    _edit_each("inpaint", inputs, out, [mask] if mask else [], mask=holes.read(mask) if mask else None, **options)


@click.command()
@_on_photos
@click.option("--text", required=True, help='Such as "an older man with grey hair and dark skin".')
@click.option("--on-drawing", is_flag=True, help="Give the result the drawing's own frame and size.")
@click.option("--model", metavar="PRESET|FILE", help="tgan (the default), or a .keras file.")
def sketch2face(inputs: Sequence[Path], out: str, **options: Any) -> None:
    """Turn drawings of a head into colour portraits that follow a text.

    IN is scans or photos of drawings, or folders of them.
    """
    _edit_each("sketch2face", inputs, out, **options)


@click.command()
@click.option("-o", "--out", default="demo.png", show_default=True, type=PATH, help="The picture to write.")
def demo(out: Path) -> None:
    """Run every task on a bundled portrait, and draw the results on one sheet."""
    from skimage.data import astronaut

    from tf_faces.photos import io
    from tf_faces.photos.sheet import sheet

    io.file_format(out)
    demos = dict.fromkeys(tasks.load(name).demo for name in tasks.TASKS)  # A task's models share one.
    rows = [row for draw in demos for row in draw(astronaut())]
    io.write(io.Photo(sheet(rows)), out)
    click.echo(f"Wrote {out}")
