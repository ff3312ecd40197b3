"""How to build and train one size of a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import keras

from tf_faces.models.terms import LossTerm


@dataclass(frozen=True)
class Recipe:
    """`batch_size`, `steps`, `anneal` and `data_options` are the defaults of `tf-faces train`.

    Attributes:
        arguments: Makes the constructor's arguments. One that is a `partial` is called unless it is overridden.
        optimizer: Makes a player's optimizer from its name and the model's compute dtype.
        extra_terms: What the recipe adds to the paper's losses, or puts in their place.
    """

    arguments: Callable[[], dict[str, Any]]
    optimizer: Callable[[str, str], keras.Optimizer]
    batch_size: int
    steps: int
    anneal: bool = False
    data_options: Mapping[str, Any] = field(default_factory=dict)
    extra_terms: Sequence[LossTerm] = ()
