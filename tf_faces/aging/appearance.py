"""Losses on how the parts of a head should look at another age. Neither paper has them."""

import tensorflow as tf

from tf_faces.datasets.celebamask import CLASSES
from tf_faces.training.losses import example_mean

_SURROUNDINGS = [float(name in ("background", "hat", "cloth")) for name in CLASSES]
_SKIN = [float(name in ("skin", "nose")) for name in CLASSES]
_HAIR = [float(name in ("hair", "brows")) for name in CLASSES]
_EDITABLE = [float(name not in ("background", "glasses", "hair", "hat", "cloth")) for name in CLASSES]
_SILVER, _TOE = 0.46, 0.012  # The toe keeps black black, or dark hair would turn to fog.
_BROWN = (0.15, -0.015, -0.135)
_BARE = [float(name in ("skin", "nose", "ears", "neck")) for name in CLASSES]


def keeping_loss(face: tf.Tensor, aged: tf.Tensor, parsing: tf.Tensor) -> tf.Tensor:
    """The mean change to the surroundings, plus the change to the skin's mean colour."""
    block = face.shape[1] // parsing.shape[1]  # The map is at most half the face's size.
    change = tf.nn.space_to_depth(aged - face, block)
    surroundings, skin = (tf.gather(table, tf.cast(parsing, tf.int32)) for table in (_SURROUNDINGS, _SKIN))
    tint = tf.einsum("bhwc,bhw->bc", change, skin / (1 + tf.reduce_sum(skin, (1, 2), keepdims=True)))
    tint = tf.reduce_mean(tf.reshape(tint, (-1, block**2, 3)), axis=1)
    return example_mean(surroundings * tf.reduce_mean(tf.abs(change), axis=-1)) + example_mean(tf.abs(tint))


def greying_loss(
    face: tf.Tensor, aged: tf.Tensor, parsing: tf.Tensor, age: tf.Tensor, other_age: tf.Tensor
) -> tf.Tensor:
    """The colour that hair keeps beyond its due, which falls to none from the age of 40 to 68.

    Many old people in photos dye their hair, so a discriminator does not ask for this. So that the grey stays in
    the hair, the colour that skin loses beyond a fifth counts too.
    """
    block = face.shape[1] // parsing.shape[1]
    before, after = (tf.nn.avg_pool2d(each, block, block, "VALID") for each in (face, aged))
    before, after = (tf.reduce_max(each, axis=-1) - tf.reduce_min(each, axis=-1) for each in (before, after))
    now, then = (
        tf.clip_by_value((68 - tf.cast(each, tf.float32)) / 28, 0, 1)[:, None, None] for each in (age, other_age)
    )
    excess = tf.nn.relu(after - before * tf.minimum(1.0, then / tf.maximum(now, 0.01)))
    is_hair = tf.cast(tf.cast(parsing, tf.int32) == CLASSES.index("hair"), tf.float32)
    spilt = tf.gather(_BARE, tf.cast(parsing, tf.int32)) * tf.nn.relu(0.8 * before - after)
    return example_mean(is_hair * tf.cast(then < now, tf.float32) * excess + spilt)


def hair_loss(face: tf.Tensor, aged: tf.Tensor, parsing: tf.Tensor, age: tf.Tensor, other_age: tf.Tensor) -> tf.Tensor:
    """How far hair and brows are from `hair_at`. A discriminator would rather cut the hair short."""
    hair = tf.image.resize(tf.gather(_HAIR, tf.cast(parsing, tf.int32))[..., None], face.shape[1:3])
    return example_mean(hair * tf.abs(aged - hair_at(face, hair, age, other_age)))


def hair_at(face: tf.Tensor, hair: tf.Tensor, age: tf.Tensor, other_age: tf.Tensor) -> tf.Tensor:
    """The photo's own strands through a tone curve: silver from 45 on, and brown again in youth."""
    spans = other_age - tf.maximum(age, 45), tf.minimum(age, 72) - tf.maximum(other_age, 38)
    older, younger = (tf.clip_by_value(years / 28, 0, 1)[:, None, None, None] for years in spans)
    light = tf.maximum(tf.reduce_mean(face, -1, keepdims=True), 0.002)
    total, area = (tf.reduce_sum(each, (1, 2), keepdims=True) for each in (light * hair, hair))
    mean = tf.minimum((total + 5) / (area + 10), 0.9)
    wanted = mean + older * tf.nn.relu(_SILVER - 0.65 * mean) - younger * tf.nn.relu(mean - 0.23)
    power = tf.clip_by_value(tf.math.log(wanted) / tf.math.log(mean), 0.3, 3.5)
    curved = ((light + _TOE) ** power - _TOE**power) / ((1 + _TOE) ** power - _TOE**power)
    colour = (face - light) * (1 - 0.85 * older) * tf.minimum(curved / light, 1)
    return curved + colour + younger * curved * (1 - curved) * _BROWN


def bare_skin(parsing: tf.Tensor, side: int) -> tf.Tensor:
    """Where a discriminator may change a head: on its skin and features, and not on hair, glasses or clothes."""
    return tf.image.resize(tf.gather(_EDITABLE, tf.cast(parsing, tf.int32))[..., None], (side, side))
