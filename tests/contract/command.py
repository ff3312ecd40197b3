"""`tf-faces` with a tiny fsr recipe and a checkpoint every two steps. The first argument is a step to die at."""

import os
import signal
import sys
from dataclasses import replace

import keras

from tests.support import tiny_fsr, trace_quickly
from tf_faces.cli.main import main
from tf_faces.fsr.recipes import RECIPES
from tf_faces.training import run


def arguments():
    return keras.saving.deserialize_keras_object(tiny_fsr(adversarial_weight=0).get_config())


def adam(player, compute_dtype):
    return keras.optimizers.Adam()


def die(progress, batch, logs):
    if progress.model.step.numpy() == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    trace_quickly()
    RECIPES["small"] = replace(RECIPES["small"], arguments=arguments, optimizer=adam, batch_size=3)
    run.STEPS_PER_REPORT, run.Progress.on_train_batch_end = 2, die
    sys.exit(main(sys.argv[2:]))
