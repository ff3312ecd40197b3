"""Convert the shipped networks into the graphs that LiteRT runs. Run it after changing a preset or a `photo_graph`."""

import pkgutil
from collections.abc import Callable
from functools import partial

import click

from tf_faces.aging import apply as aging
from tf_faces.fsr import apply as fsr
from tf_faces.fsr.networks import cleaner
from tf_faces.inpaint import apply as inpaint
from tf_faces.priors import age, age_reading, locator, mtcnn
from tf_faces.runtime import litert
from tf_faces.runtime.converting import write_graph
from tf_faces.runtime.loading import resolve
from tf_faces.runtime.tracing import Graph
from tf_faces.sketch2face import apply as sketch2face


def _of_preset(kind: str, name: str) -> Graph:
    return resolve(pkgutil.resolve_name(kind), name).photo_graph()


GRAPHS: dict[str, Callable[[], Graph]] = {
    **{
        name: partial(_of_preset, kind, name)
        for task in (fsr, aging, inpaint, sketch2face)
        for kind, names in task.MODELS.presets.items()
        for name in names
    },
    **{name: partial(mtcnn.graph, name) for name in litert.MTCNN_STAGES},
    **{name: partial(age.graph, name) for name in (age_reading.ESTIMATOR, age_reading.JUDGE)},
    "cleaner": cleaner.graph,
    "locator": locator.graph,
}
# The presets whose weights a graph uses besides its own.
BORROWED = dict.fromkeys(("ipgan", "hqgm"), ("encoder",))


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(GRAPHS)))
def main(names: tuple[str, ...]) -> None:
    for name in names or GRAPHS:
        file, batch_size = litert.GRAPHS / f"{name}.npz", None if name in litert.MTCNN_STAGES else 1
        write_graph(GRAPHS[name](), [name, *BORROWED.get(name, ())], file, batch_size)
        click.echo(f"Wrote {file}: {file.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
