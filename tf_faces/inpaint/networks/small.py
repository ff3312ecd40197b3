"""The networks of the `small` recipe."""

import keras
from keras import KerasTensor, layers

from tf_faces.inpaint.networks.common import SIZE, WINDOW, ChangeHole, dilated_block, face_and_mask, folded
from tf_faces.models.layers import AddPlace, EvenPhases, ascend, conv, descend, relu, residual_blocks, upsample
from tf_faces.models.wiring import named_inputs


def _with_mirror_image(x: KerasTensor) -> KerasTensor:
    """Faces are nearly symmetric, so the far side often shows what a hole hides."""
    return layers.add([x, conv(keras.ops.flip(x, 2), x.shape[-1], 1, gain=0.1)])


def small_coarse(width: int = 16, dense: bool = True) -> keras.Model:
    """A residual U-Net from 32×32 down to 4×4, with the dense dilated block at 8×8. It also returns its `features`."""
    inputs = face_and_mask()
    x = conv(folded(inputs["face"], inputs["mask"], 4), 3 * width, 1)
    _, fine, middle, x = descend(x, (5 * width, 8 * width, 10 * width), 1, balanced=True)
    fine, middle = (AddPlace()(_with_mirror_image(level)) for level in (fine, middle))
    x = ascend(residual_blocks(AddPlace()(x), 1, balanced=True), [middle], (1,), balanced=True)
    x = layers.add([x, conv(dilated_block(x, 4 * width, (1, 2, 3, 1), dense, **relu(True)), 8 * width, 1, gain=0.01)])
    x = ascend(residual_blocks(x, 1, balanced=True), [fine], (3,), balanced=True)
    change = upsample(layers.Rescaling(0.4)(x), 3, 8, gain=0, name="picture_head")
    outputs = {"coarse": ChangeHole()([inputs["face"], inputs["mask"], change]), "features": x}
    return keras.Model(inputs, outputs, name="coarse_network")


def small_refiner(width: int = 16, dense: bool = True) -> keras.Model:
    """A plain encoder at 32×32 and a dilated one at 16×16, decoded into a change to the coarse result."""
    inputs = named_inputs(coarse=(SIZE, SIZE, 3), mask=(SIZE, SIZE, 1), features=(16, 16, 5 * width))
    x = AddPlace()(conv(folded(inputs["coarse"], inputs["mask"], 4), 3 * width, 1))
    plain = residual_blocks(x, 1, balanced=True)
    x = layers.add([conv(x, 4 * width, 2, stride=2), conv(inputs["features"], 4 * width, 1, gain=0.1)])
    dilated = upsample(dilated_block(x, 3 * width, (1, 2, 4), dense, **relu(True)), 3 * width)
    x = residual_blocks(conv(layers.concatenate([plain, dilated]), 3 * width, 1), 2, balanced=True)
    x = layers.Rescaling(0.2)(x)
    change = upsample(x, 3, 4, 3, gain=0, name="picture_head", use_bias=False, kernel_constraint=EvenPhases(3))
    return keras.Model(inputs, {"filled": ChangeHole()([inputs["coarse"], inputs["mask"], change])}, name="refiner")


def small_critic(side: int, width: int = 16) -> keras.Model:
    """Scores each patch and the whole, and is shown where the hole is."""
    inputs = face_and_mask(side)

    def layer(x: KerasTensor, times: int, size: int = 3, stride: int = 1) -> KerasTensor:
        return conv(x, times * width, size, stride, gain=2, activation="leaky_relu")

    x = layer(layer(folded(inputs["face"], inputs["mask"], side // 32), 2, 3 if side == WINDOW else 1), 4, 4, 2)
    patches = layer(x, 6, 4, 2)
    whole = layer(layer(patches, 6), 8, 4, 2)
    both = layers.concatenate([layers.GlobalAveragePooling2D()(each) for each in (x, patches, whole)])
    return keras.Model(inputs, layers.Dense(1, name="score_head")(both), name=f"critic_{side}")
