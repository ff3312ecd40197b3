"""The networks of every recipe.

Each takes a dictionary, and asks by name for what it needs. A coarse network is given the `face`, grey in the hole,
and the `mask`, 1 in the hole, and returns `coarse`. A refiner may also ask for whatever that returned, and returns
`filled`. A critic is given a whole `face` and its `mask`, or a window of them, and returns a score or a map of scores.
The `large` recipe's coarse network also asks for `sizes`, and its critics are in `portraits.critics`.
"""

from tf_faces.inpaint.networks.common import SIZE, WINDOW, ChangeHole, dilated_block, in_colour
from tf_faces.inpaint.networks.large import large_coarse, large_refiner
from tf_faces.inpaint.networks.paper import paper_coarse, paper_critic, paper_refiner
from tf_faces.inpaint.networks.small import small_coarse, small_critic, small_refiner

__all__ = [
    "SIZE",
    "WINDOW",
    "ChangeHole",
    "dilated_block",
    "in_colour",
    "large_coarse",
    "large_refiner",
    "paper_coarse",
    "paper_critic",
    "paper_refiner",
    "small_coarse",
    "small_critic",
    "small_refiner",
]
