"""Run notebooks from top to bottom, and store their outputs. Needs nbclient."""

import tempfile
import time
from pathlib import Path

import click
import nbformat
from nbclient import NotebookClient


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(files: tuple[Path, ...]) -> None:
    for file in files:
        notebook, started = nbformat.read(file, as_version=4), time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute(cwd=folder)
        for cell in notebook.cells:
            if cell.cell_type == "code":  # Progress bars and notices name this machine's folders.
                cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        nbformat.write(notebook, file)
        print(f"{file}: {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
