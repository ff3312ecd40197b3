"""The networks of the `large` recipe, on the portrait U-Net."""

import keras

from tf_faces.inpaint.networks.common import ChangeHole, face_and_mask
from tf_faces.models.layers import AddChange
from tf_faces.portraits import network as portrait
from tf_faces.portraits.frame import SIZED_PARTS
from tf_faces.portraits.layers import Conditions

_DETAIL = 0.6  # What the restorer's `detail` is held at.


def large_coarse(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    """The portrait network as far as 64×64. `sizes` asks for larger or smaller features than the likeliest, at 0."""
    inputs = face_and_mask(portrait.SIZE, sizes=(len(SIZED_PARTS),))
    pictures, conditions = [inputs["face"], inputs["mask"]], Conditions("fill", _DETAIL)
    known = portrait.coarse_stage(pictures, conditions, {"sizes": inputs["sizes"]}, design)
    coarse = AddChange()([inputs["face"], portrait.damped(known["draft"])])
    return keras.Model(inputs, known | {"coarse": coarse}, name="coarse_network")


def large_refiner(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    inputs = portrait.handed_on(design, "face", "mask", "draft", "prior", "features", "skip", "style")
    change = portrait.fine_stage(inputs | {"parsing": portrait.parsing_stage(inputs)})
    return keras.Model(inputs, {"filled": ChangeHole()([inputs["face"], inputs["mask"], change])}, name="refiner")
