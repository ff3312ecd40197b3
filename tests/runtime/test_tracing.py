import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf

from tf_faces.runtime.tracing import traced


def test_a_graph_takes_one_bounded_batch_at_a_time_from_any_thread():
    events = []

    def doubled(values):
        events.append(len(values))
        time.sleep(0.01)
        events.append("done")
        return 2 * values

    run = traced(lambda x: tf.numpy_function(doubled, [x], tf.int64), tf.TensorSpec((None,), tf.int64), batch_size=3)
    inputs = np.arange(20).reshape(4, 5)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(run, inputs)), 2 * inputs)
    assert events == [3, "done", 2, "done"] * 4
