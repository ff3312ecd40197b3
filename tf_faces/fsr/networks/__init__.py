"""The networks of every recipe.

Each takes and returns a dictionary, and may ask by name for anything that an earlier one was given or returned.
The first is given `face`, and the `detail` if it asks for that. Between them they return `coarse` and
`restored`, and any of `parsing` and `attributes`.
"""

from tf_faces.fsr.networks.common import COARSE, LARGEST, SIZE, TINY
from tf_faces.fsr.networks.large import large_coarse, large_parsing, large_reconstruction
from tf_faces.fsr.networks.paper import paper_coarse, paper_discriminator, paper_parsing, paper_reconstruction
from tf_faces.fsr.networks.small import (
    small_coarse,
    small_discriminator,
    small_parsing,
    small_reconstruction,
    small_residual,
)

__all__ = [
    "COARSE",
    "LARGEST",
    "SIZE",
    "TINY",
    "large_coarse",
    "large_parsing",
    "large_reconstruction",
    "paper_coarse",
    "paper_discriminator",
    "paper_parsing",
    "paper_reconstruction",
    "small_coarse",
    "small_discriminator",
    "small_parsing",
    "small_reconstruction",
    "small_residual",
]
