"""The networks of the `large` recipe, on the portrait U-Net."""

from collections.abc import Sequence

import keras

from tf_faces.aging.groups import TEN_GROUPS
from tf_faces.aging.networks.common import as_heads
from tf_faces.aging.networks.small import small_encoder
from tf_faces.aging.proportions import Ages, Proportions
from tf_faces.models.layers import AddChange
from tf_faces.models.wiring import frozen, named_inputs
from tf_faces.portraits import network as portrait
from tf_faces.portraits.layers import Conditions
from tf_faces.priors import age

_STRENGTH = 0.6  # What the restorer's `detail` is held at. Training at higher values kept less of the face.


def large_encoder() -> keras.Model:
    """`small_encoder`'s `z` and `reading`, from a portrait."""
    inputs = named_inputs(face=(portrait.SIZE, portrait.SIZE, 3))
    known = small_encoder()({"face": as_heads(inputs["face"])})
    return frozen(keras.Model(inputs, {name: known[name] for name in ("z", "reading")}, name="large_encoder"))


def large_decoder(design: portrait.Design = portrait.STANDARD, groups: Sequence[int] = TEN_GROUPS) -> keras.Model:
    """Gives the head the proportions of the age asked for, and then the portrait network redraws its skin and hair."""
    inputs = named_inputs(face=(portrait.SIZE, portrait.SIZE, 3), label=(len(groups) + 1,), reading=age.KNOTS.shape)
    ages = Ages(groups)([inputs["label"], inputs["reading"]])
    moved, shift = Proportions(name="proportions")([inputs["face"], ages["age"], ages["from_age"]])
    known = portrait.coarse_stage([moved], Conditions("age", _STRENGTH), ages, design)
    parsing = portrait.parsing_stage(known)
    aged = AddChange()([moved, portrait.fine_stage(known | {"parsing": parsing})])
    return keras.Model(inputs, {"aged": aged, "parsing": parsing, "moved": moved, "shift": shift}, name="decoder")
