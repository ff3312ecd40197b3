"""Pictures, curves and charts to display in a notebook. Needs the `notebooks` extra."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import keras
import numpy as np
import PIL.Image
from IPython.display import Image
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tf_faces.photos.sheet import labelled, sheet

_MOST = 6
_IN_A_ROW = 4


def pictures(captioned: Mapping[Any, Any], side: int = 192) -> Image:
    """Square pictures side by side, each under its key."""
    return _picture(sheet([[(str(caption), picture) for caption, picture in captioned.items()]], side))


def batches(named: Mapping[str, Any]) -> Image:
    """A row for each batch, of its first few pictures."""
    return _picture(sheet(labelled({name: batch[:_MOST] for name, batch in named.items()}), 128))


def parts(maps: Any) -> np.ndarray:
    """A batch of parsing maps, of class numbers or of logits, in a colour for each class."""
    classes = np.asarray(maps).argmax(axis=-1) if np.ndim(maps) == 4 else np.asarray(maps)
    return colormaps["tab20"](classes, bytes=True)[..., :3]


def curves(history: keras.callbacks.History, *names: str) -> Image:
    """A plot of each of these metrics by epoch, with its validation value if there is one."""
    rows, columns = -(-len(names) // _IN_A_ROW), min(len(names), _IN_A_ROW)
    figure = Figure((2.6 * columns, 0.3 + 2.1 * rows), layout="constrained")
    for place, name in enumerate(names, 1):
        plot = figure.add_subplot(rows, columns, place, title=name, xlabel="epoch")
        plot.xaxis.set_major_locator(MaxNLocator(integer=True))
        for key, label, colour in ((name, "training", "C0"), (f"val_{name}", "validation", "C1")):
            if values := history.history.get(key):
                plot.plot(np.add(history.epoch[-len(values) :], 1), values, ".-", color=colour, label=label)
    figure.legend(handles=figure.axes[0].lines, loc="outside upper center", ncols=2, frameon=False)
    return _chart(figure)


def bars(names: Sequence[str], values: Any, most: int = 8) -> Image:
    """The largest few values."""
    order = np.argsort(values)[-most:]
    figure = Figure((5, 0.5 + 0.25 * len(order)), layout="constrained")
    figure.add_subplot().barh(np.asarray(names)[order], np.asarray(values)[order])
    return _chart(figure)


def _picture(pixels: np.ndarray) -> Image:
    PIL.Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=92, subsampling=0)
    return Image(file.getvalue())


def _chart(figure: Figure) -> Image:
    figure.savefig(file := BytesIO(), format="png", dpi=80)
    return Image(file.getvalue())
