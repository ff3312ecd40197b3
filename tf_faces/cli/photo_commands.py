"""The commands that turn photos into photos."""

import re
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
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


def _box(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\s*-?\d+\s*(,\s*-?\d+\s*){3}", text):
        raise ValueError(f"{text!r} is not four whole numbers, such as 120,80,260,140")
    return tuple(map(int, text.split(",")))


def _edit_each(
    task: str,
    inputs: Sequence[Path],
    out: str,
    overwrite: bool,
    recursive: bool,
    mask: Path | None = None,
    **options: Any,
) -> None:
    from tf_faces.photos import batch, holes, io

    options["face"] = options["face"] or None
    also_read, suffix = [mask] if mask else [], ".webp" if options.get("animated") else ""
    hole = {"mask": holes.checked(mask)} if mask else {}
    targets = batch.plan(inputs, out, also_read, recursive, suffix)
    for target in targets.values() if suffix else ():
        io.check_animated(target)
    if not overwrite:
        batch.check_replaceable({target: None if target == Path(out) else source for source, target in targets.items()})
    if not recursive and (passed := batch.sub_folders(inputs, out)):
        which = f"1 sub-folder, {passed[0]}" if len(passed) == 1 else f"{len(passed)} sub-folders, such as {passed[0]}"
        click.echo(f"Passing over {which}; --recursive takes sub-folders too.", err=True)
    files = [file for file in (*also_read, Path(options["model"] or "")) if file.is_file()]
    job = repr((task, sorted(options.items()), [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]))

    def load_editor(cores_are_busy: bool) -> batch.Editor:
        from tf_faces.runtime import litert

        if cores_are_busy:
            litert.use_one_thread()
        litert.load("pnet")  # Here, since starting LiteRT hides what other threads write to stderr.
        apply = import_module(f"tf_faces.{task}.apply")
        return apply.editor(**options | hole | {"model": apply.MODELS.for_command(options["model"], len(targets))})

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
        click.option(
            "--face",
            type=click.IntRange(min=1),
            multiple=True,
            metavar="N",
            help="Only this one, from the left. Repeat it for several.",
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
@click.option("--animate", "animated", is_flag=True, help="Make a .gif or .webp that goes through the ages.")
@click.option("--model", metavar="PRESET|FILE", help="ipgan-large (the default), ipgan, hqgm, or a .keras file.")
def age(inputs: Sequence[Path], out: str, **options: Any) -> None:
    """Make every face in photos older or younger.

    IN is photos, or folders of photos.
    """
    if options["animated"] and options["age"] is not None:
        raise click.UsageError("give --to or --animate, and not both")
    _edit_each("aging", inputs, out, **options)


@click.command()
@_on_photos
@click.option("--mask", type=PATH, metavar="FILE", help="White or transparent where to fill, or a painted copy.")
@click.option("--box", type=_box, metavar="L,T,R,B", help="The hole's left, top, right and bottom, in pixels.")
@click.option("--region", type=click.Choice(list(REGIONS)), metavar="NAME", help=f"Of each face: {', '.join(REGIONS)}.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Each number gives another fill.")
@click.option("--model", metavar="PRESET|FILE", help="inpaint (the default), or a .keras file.")
def inpaint(inputs: Sequence[Path], out: str, mask: Path | None, **options: Any) -> None:
    """Fill a hole in photos, drawing the faces that it hides.

    IN is photos, or folders of photos. With no --mask, --region or --box, the hole is where each is transparent.
    """
    if sum(map(bool, (mask, options["region"], options["box"]))) > 1:
        raise click.UsageError("give --mask or --region or --box, and only one of them")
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
    batch.check_replaceable({} if overwrite else {out: None})
    demos = dict.fromkeys(tasks.load(name).demo for name in tasks.TASKS)  # A task's models share one.
    rows = [row for draw in demos for row in draw(astronaut())]
    io.write(io.Photo(sheet(rows)), out)
    click.echo(f"Wrote {out}")


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="[default: the first that is free from 7860]")
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def app(port: int | None, no_browser: bool) -> None:
    """Open all four tasks on a page that only this computer can reach."""
    if not find_spec("gradio"):
        raise InputError('the page needs Gradio: install the `app` extra, as in pip install ".[app]"')
    from tf_faces.app.server import serve

    serve(port, not no_browser)
