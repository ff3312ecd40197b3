"""All five models and T-GAN's first stage, tiny, and one way to train each wherever it runs."""

from functools import partial

import keras
import numpy as np
import tensorflow as tf

from tests.aging import tiny as aging
from tests.inpaint import tiny as inpaint
from tests.sketch2face import tiny as sketch2face
from tests.support import fsr_batch, state, tiny_fsr
from tests.training.games import Overflowing, Shut
from tf_faces.aging import HQGM, IPGAN
from tf_faces.aging.terms import AgeAndRealism, R1Penalty
from tf_faces.datasets.stream import Stream


def embedding():
    return sketch2face.tiny().joint_embedding()


# The paper recipes of fsr, IPGAN and T-GAN have batch normalisation.
MODELS = {
    "fsr": (partial(tiny_fsr, "paper"), fsr_batch),
    "hqgm": (partial(aging.tiny, HQGM, generator_steps=1, gamma=3.0), aging.batch),
    "ipgan": (partial(aging.tiny, IPGAN, extra_terms=[R1Penalty(), AgeAndRealism(jitter=2)]), aging.batch),
    "inpaint": (partial(inpaint.tiny, "small", critic_steps=1), inpaint.batch),
    "tgan": (partial(sketch2face.tiny, "paper", pixel_weight=1.0), partial(sketch2face.batch, side=256)),
    "joint embedding": (embedding, sketch2face.batch),
    "shut gate": (Shut, Overflowing.batch),
    "overflow": (Overflowing, Overflowing.batch),
}


def streamed(examples, batch_size):
    def make(row, seed):
        return tf.nest.map_structure(lambda column: tf.gather(column, row["row"]), examples)

    return Stream({"row": tf.range(5)}, make, batch_size, 0, "five")


def trained(name, strategy):
    """Its state and logs after three steps on batches of five, and a validation whose last batch is of one."""
    build, batch = MODELS[name]
    with strategy.scope():
        model = build()
        # Adam would blow the rounding of a gradient near zero up into a whole step.
        optimizer = keras.optimizers.SGD(1e-4, momentum=0.9)
        if name in ("hqgm", "overflow", "shut gate"):  # Slow to trace on several devices.
            optimizer = keras.optimizers.LossScaleOptimizer(optimizer, dynamic_growth_steps=2)
        model.compile(optimizer)
    validation = streamed(batch(5), 4).in_order()
    logs = model.fit(streamed(batch(5), 5).shuffled(), steps_per_epoch=3, validation_data=validation, verbose=0).history
    return {f"state {index}": value for index, value in enumerate(state(model))} | {
        name: np.array(values) for name, values in logs.items()
    }
