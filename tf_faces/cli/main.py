"""The entry point, which turns every foreseeable failure into one line."""

import sys
import warnings
from collections.abc import Sequence

import click

from tf_faces import __version__
from tf_faces.cli.model_commands import cache, evaluate, export, reproduce, train
from tf_faces.cli.photo_commands import age, app, demo, inpaint, restore, sketch2face
from tf_faces.errors import InputError


@click.group(
    commands=[restore, age, inpaint, sketch2face, app, demo, train, evaluate, reproduce, export, cache],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="tf-faces")
def commands() -> None:
    """Restore, age or fill in faces, or colour a drawing, with trained presets; or train on your own."""


def main(arguments: Sequence[str] | None = None) -> int:
    warnings.filterwarnings("ignore", module=r"PIL\.")  # Of size, for which we have our own limit, and of metadata.
    try:
        return commands(arguments, "tf-faces", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        message, status = " ".join(error.format_message().split()), error.exit_code
    except click.Abort:
        message, status = "interrupted", 130
    except MemoryError:
        message, status = (
            "out of memory; close other programs, or use smaller photos or, to train, a smaller --batch-size",
            1,
        )
    except (InputError, FloatingPointError, OSError) as error:
        message, status = str(error), 1
    click.echo(f"Error: {message}", err=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
