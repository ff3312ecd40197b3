"""The commands that turn photos into photos."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tf_faces.cli import tasks
from tf_faces.errors import InputError
from tf_faces.photos.regions import REGIONS

if TYPE_CHECKING:
    from tf_faces.photos.io import Edit, Photo

PATH = click.Path(path_type=Path, readable=False)
_YEARS = click.FloatRange(0, 120)
_YEARS.name = "number of years"


def _edit_each(
    inputs: Sequence[Path],
    out: str,
    load_editor: Callable[[], Callable[["Photo"], "Edit"]],
    also_read: Sequence[Path] = (),
) -> None:
    """A photo that fails does not stop the rest. The editor is loaded when the first photo has been read."""
    from tf_faces.photos import batch, io

    def attempt(action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except InputError as error:
            click.echo(f"Error: {error}", err=True)
            return None

    def edit_and_write(editor: Callable[["Photo"], "Edit"], photo: "Photo", target: Path) -> bool:
        edit = editor(photo)
        io.write(edit.photo, target)
        note = f" ({edit.note})" if edit.note else ""
        click.echo(f"{photo.name} -> {target}: {edit.faces} face{'s' * (edit.faces != 1)}{note}")
        return True

    load_editor = cache(load_editor)
    targets, done = batch.plan(inputs, out, also_read), 0
    for source, target in targets.items():
        if photo := attempt(io.read, source):
            done += bool(attempt(edit_and_write, load_editor(), photo, target))
    if len(targets) > 1:
        click.echo(f"Wrote {done} of {len(targets)} photos.")
    if done < len(targets):
        raise click.exceptions.Exit(1)


def _on_photos(command: Callable[..., None]) -> Callable[..., None]:
    for parameter in (
        click.option(
            "--min-face", type=click.IntRange(min=8), metavar="PIXELS", help="[default: 3% of the short side]"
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
@click.option("--model", metavar="PRESET|FILE", help="fsr (the default), fsr-benchmark, or a .keras file.")
def restore(inputs: Sequence[Path], out: str, model: str | None, **options: Any) -> None:
    """Enlarge photos and restore every face in them.

    IN is photos, or folders of photos.
    """

    def load_editor() -> Callable[["Photo"], "Edit"]:
        tasks.start_tensorflow()
        from tf_faces import fsr
        from tf_faces.training.loading import resolve

        network = resolve(fsr.MultiPriorFSR, model)
        return lambda photo: fsr.restore_photo(photo, model=network, **options)

    _edit_each(inputs, out, load_editor)


@click.command()
@_on_photos
@click.option("--to", "age", type=_YEARS, metavar="AGE", help="0 to 120.  [default: a sheet of every age group]")
@click.option("--from", "from_age", type=_YEARS, metavar="AGE", help="The present age.  [default: estimated]")
@click.option("--model", metavar="PRESET|FILE", help="ipgan (the default), hqgm, or a .keras file.")
def age(inputs: Sequence[Path], out: str, model: str | None, **options: Any) -> None:
    """Make every face in photos older or younger.

    IN is photos, or folders of photos.
    """

    def load_editor() -> Callable[["Photo"], "Edit"]:
        tasks.start_tensorflow()
        from tf_faces.aging.apply import MODELS, reage_photo
        from tf_faces.training.loading import resolve

        network = resolve(MODELS, model)
        return lambda photo: reage_photo(photo, model=network, **options)

    _edit_each(inputs, out, load_editor)


@click.command()
@_on_photos
@click.option("--mask", type=PATH, metavar="FILE", help="Of the photo's size: white or transparent where to fill.")
@click.option("--region", type=click.Choice(list(REGIONS)), metavar="NAME", help=f"Of each face: {', '.join(REGIONS)}.")
@click.option("--model", metavar="PRESET|FILE", help="inpaint (the default), or a .keras file.")
def inpaint(inputs: Sequence[Path], out: str, mask: Path | None, model: str | None, **options: Any) -> None:
    """Fill a hole in photos, drawing the faces that it hides.

    IN is photos, or folders of photos. With no --mask or --region, the hole is where each is transparent.
    """
    from tf_faces.photos import holes

    if mask and options["region"]:
        raise click.UsageError("give --mask or --region, and not both")
    hole = holes.read(mask) if mask else None

    def load_editor() -> Callable[["Photo"], "Edit"]:
        tasks.start_tensorflow()
        from tf_faces.inpaint import CascadeGAN, fill_photo
        from tf_faces.training.loading import resolve

        network = resolve(CascadeGAN, model)
        return lambda photo: fill_photo(photo, hole, model=network, **options)

    _edit_each(inputs, out, load_editor, [mask] if mask else [])


@click.command()
@_on_photos
@click.option("--text", required=True, help='Such as "an older man with grey hair and dark skin".')
@click.option("--model", metavar="PRESET|FILE", help="tgan (the default), or a .keras file.")
def sketch2face(inputs: Sequence[Path], out: str, text: str, model: str | None, **options: Any) -> None:
    """Turn drawings of a head into colour portraits that follow a text.

    IN is scans or photos of drawings, or folders of them.
    """

    def load_editor() -> Callable[["Photo"], "Edit"]:
        tasks.start_tensorflow()
        from tf_faces.sketch2face.apply import TGAN, render_photo, unknown_words
        from tf_faces.training.loading import resolve

        network = resolve(TGAN, model)
        unknown_words(network, text)  # So that too long a text is one error, and not one for each file.
        return lambda photo: render_photo(photo, text, model=network, **options)

    _edit_each(inputs, out, load_editor)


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
