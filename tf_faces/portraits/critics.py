"""The `large` recipes' discriminators. Each returns, by kind, maps of logits with a channel for each group."""

import keras
from keras import KerasTensor, layers

from tf_faces.models.layers import FoldPixels, conv
from tf_faces.models.wiring import call_by_name, named_inputs
from tf_faces.portraits.frame import SIZE
from tf_faces.priors import dino


def _layer(x: KerasTensor, width: int, size: int = 3, stride: int = 1) -> KerasTensor:
    return conv(x, width, size, stride, gain=2, activation="leaky_relu")


def _verdict(x: KerasTensor, groups: int, name: str) -> KerasTensor:
    """What the groups share is learnt from every face, however rare its own group is."""
    shared = conv(x, 1, 1, name=f"{name}_head")
    return shared + conv(x, groups, 1, gain=0, name=f"{name}_group_head") if groups > 1 else shared


def pixel_critic(width: int = 64, groups: int = 1) -> keras.Model:
    """Judges patches of four sizes, and so the texture of skin and hair."""
    inputs, verdicts = named_inputs(face=(SIZE, SIZE, 3)), []
    x = _layer(FoldPixels(2)(inputs["face"]), width)
    for level, times in enumerate((2, 3, 4, 4)):
        x = _layer(_layer(x, times * width, 4, stride=2), times * width)
        verdicts.append(_verdict(x, groups, f"pixels{level}"))
    return keras.Model(inputs, {"pixels": verdicts}, name="pixel_critic")


def feature_critic(width: int = 64, groups: int = 1, features: int = dino.WIDTH) -> keras.Model:
    """Judges DINOv2's features, which know already what a face of any age looks like."""
    inputs, verdicts = named_inputs(features=(dino.TAPS, dino.GRID, dino.GRID, features)), []
    for tap in range(dino.TAPS):
        x = _layer(inputs["features"][:, tap], 3 * width, 1)
        verdicts.append(_verdict(layers.add([x, _layer(x, 3 * width)]), groups, f"features{tap}"))
    return keras.Model(inputs, {"features": verdicts}, name="feature_critic")


def discriminator(width: int = 64, groups: int = 1, features: int = dino.WIDTH) -> keras.Model:
    """Both critics, for a paper that has one discriminator."""
    critics = pixel_critic(width, groups), feature_critic(width, groups, features)
    inputs = named_inputs(**{name: each.shape[1:] for critic in critics for name, each in critic.input.items()})
    verdicts = {kind: maps for critic in critics for kind, maps in call_by_name(critic, inputs).items()}
    return keras.Model(inputs, verdicts, name="discriminator")
