"""The commands that turn photos into photos."""

import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from tf_faces.cli import tasks
from tf_faces.errors import InputError, NoFaceError
from tf_faces.photos.regions import REGIONS

PATH = click.Path(path_type=Path, readable=False)
_YEARS = click.FloatRange(0, 120)
_YEARS.name = "number of years"
_OVERWRITE = click.option("--overwrite", is_flag=True, help="Replace even files that are no earlier results.")


def _edit_each(
    task: str,
    inputs: Sequence[Path],
    out: str,
    overwrite: bool,
    recursive: bool,
    mask: Path | None = None,
    **options: Any,
) -> None:
    from tf_faces.photos import batch, holes

    also_read = [mask] if mask else []
    hole = {"mask": holes.read(mask)} if mask else {}
    targets = batch.plan(inputs, out, also_read, recursive)
    if not overwrite:
        batch.check_replaceable(targets.values())
        batch.check_same_sources({source: target for source, target in targets.items() if target != Path(out)})
    if not recursive and (passed := batch.sub_folders(inputs, out)):
        which = f"1 sub-folder, {passed[0]}" if len(passed) == 1 else f"{len(passed)} sub-folders, such as {passed[0]}"
        click.echo(f"Passing over {which}; --recursive takes sub-folders too.", err=True)
    files = [file for file in (*also_read, Path(options["model"] or "")) if file.is_file()]
    job = repr((task, sorted(options.items()), [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]))

    def load_editor(cores_are_busy: bool) -> batch.Editor:
        tasks.start_tensorflow(cores_are_busy)
        return pkgutil.resolve_name(f"tf_faces.{task}.apply:editor")(**options, **hole)

    counts = dict.fromkeys(("done", "with no face", "failed"), 0)
    resumes = len(targets) > 1 and not overwrite
    try:
        for outcome in batch.edit_each(targets, load_editor, options.get("scale", 1) or 4, job, resumes):
            failed = isinstance(outcome, InputError)
            click.echo(f"Error: {outcome}" if failed else outcome, err=failed)
            counts["with no face" if isinstance(outcome, NoFaceError) else "failed" if failed else "done"] += 1
    finally:
        if len(targets) > 1 and any(counts.values()):
            click.echo(f"Of {len(targets)} photos: {', '.join(f'{count} {name}' for name, count in counts.items())}.")
    if counts["done"] < len(targets):
        raise click.exceptions.Exit(1)


def _on_photos(command: Callable[..., None]) -> Callable[..., None]:
    for parameter in (
        _OVERWRITE,
        click.option("--recursive", is_flag=True, help="Take the photos in sub-folders too, and keep their layout."),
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
@click.option("--detail", type=click.FloatRange(0, 1), help="0 is most faithful, 1 most lifelike.  [default: 0.75]")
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
@click.option("--model", metavar="PRESET|FILE", help="ipgan (the default), hqgm, or a .keras file.")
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
@click.option("--model", metavar="PRESET|FILE", help="inpaint (the default), or a .keras file.")
def inpaint(inputs: Sequence[Path], out: str, mask: Path | None, **options: Any) -> None:
    """Fill a hole in photos, drawing the faces that it hides.

    IN is photos, or folders of photos. With no --mask or --region, the hole is where each is transparent.
    """
    if mask and options["region"]:
        raise click.UsageError("give --mask or --region, and not both")
    _edit_each("inpaint", inputs, out, mask=mask, **options)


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
@_OVERWRITE
def demo(out: Path, overwrite: bool) -> None:
    """Run every task on a bundled portrait, and draw the results on one sheet."""
    from skimage.data import astronaut

    from tf_faces.photos import batch, io
    from tf_faces.photos.sheet import sheet

    io.file_format(out)
    batch.check_replaceable([] if overwrite else [out])
    demos = dict.fromkeys(tasks.load(name).demo for name in tasks.TASKS)  # A task's models share one.
    rows = [row for draw in demos for row in draw(astronaut())]
    io.write(io.Photo(sheet(rows)), out)
    click.echo(f"Wrote {out}")
