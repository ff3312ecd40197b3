"""Time every feature beside its baseline, with peak memory. Run it on an idle Linux machine.

DATA holds the folders celeba and celebamask. By default it runs every part, in about 20 minutes on two cores.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import click
from timing import calls, commands, fitting, page

PARTS = {
    "start": commands.start,
    "photo": commands.photo,
    "folder": commands.folder,
    "long-folder": commands.long_folder,
    "call": calls.call,
    "network": calls.network,
    "arithmetic": calls.arithmetic,
    "page": page.page,
    "predict": calls.predict,
    "cropping": fitting.cropping,
    "pipeline": fitting.pipeline,
    "step": fitting.step,
    "fsr-training": fitting.fsr_training,
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(data: Path, parts: tuple[str, ...]) -> None:
    if len(parts) == 1:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[parts[0]](data, Path(scratch))
        return
    for part in parts or PARTS:  # A process each, so that none inherits another's caches or peak memory.
        subprocess.run([sys.executable, __file__, data, part], check=True)


if __name__ == "__main__":
    main()
