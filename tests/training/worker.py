"""One worker of the cluster in TF_CONFIG: trains every game, and saves the states to the file named."""

import sys

import numpy as np
import tensorflow as tf

if __name__ == "__main__":
    strategy = tf.distribute.MultiWorkerMirroredStrategy()  # Must come before TensorFlow's first operation.

    from tests.support import state
    from tests.training.games import GAMES, examples

    states = []
    for game in GAMES:
        with strategy.scope():
            model = game()
            model.compile()
        model.fit(examples(), epochs=2, verbose=0)
        states += state(model)
    np.savez(sys.argv[1], *states)
