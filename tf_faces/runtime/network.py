"""What the photo path knows of a network, whichever runtime runs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Network:
    """A function from named batches to named batches, which any thread may call. `facts` describe it."""

    run: Callable[[Arrays], Arrays]
    facts: Mapping[str, Any]

    def __call__(self, **batches: np.ndarray) -> Arrays:
        return self.run(batches)

    @property
    def size(self) -> int:
        """The side of the pictures that it draws."""
        return self.facts["size"]
