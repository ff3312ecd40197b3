"""Curves and bar charts."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import keras
import numpy as np
from IPython.display import Image
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_IN_A_ROW = 4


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


def _chart(figure: Figure) -> Image:
    figure.savefig(file := BytesIO(), format="png", dpi=80)
    return Image(file.getvalue())
