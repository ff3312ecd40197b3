"""The networks of the `large` recipe, on the portrait U-Net."""

import keras

from tf_faces.models.layers import AddChange
from tf_faces.models.wiring import named_inputs
from tf_faces.portraits import network as portrait
from tf_faces.portraits.layers import Conditions


def large_coarse(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    """The portrait network as far as 64×64. The `detail` steers every block, here and in the later stages."""
    inputs = named_inputs(face=(portrait.SIZE, portrait.SIZE, 3), detail=())
    known = portrait.coarse_stage([inputs["face"]], Conditions("restore"), {"detail": inputs["detail"]}, design)
    coarse = AddChange()([inputs["face"], portrait.damped(known["draft"])])
    return keras.Model(inputs, known | {"coarse": coarse}, name="coarse")


def large_parsing(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    inputs = portrait.handed_on(design, "prior")
    return keras.Model(inputs, {"parsing": portrait.parsing_stage(inputs)}, name="parsing")


def large_reconstruction(design: portrait.Design = portrait.STANDARD) -> keras.Model:
    """The fine stage, which reads the coarse face and the parsing map."""
    inputs = portrait.handed_on(design, "face", "draft", "parsing", "features", "skip", "style")
    restored = AddChange()([inputs["face"], portrait.fine_stage(inputs)])
    return keras.Model(inputs, {"restored": restored}, name="reconstruction")
