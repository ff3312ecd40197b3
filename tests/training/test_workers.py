import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.support import assert_close, state
from tests.training.games import GAMES, examples


def test_two_workers_reach_the_state_of_one_device(tmp_path):
    """Also pins the private Keras hook `_maybe_symbolic_build`, without which `fit` fails on a cluster."""
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
    workers = [
        subprocess.Popen(
            [sys.executable, "-m", "tests.training.worker", tmp_path / f"{index}.npz"],
            cwd=Path(__file__).parents[2],
            env=os.environ
            | {"TF_CONFIG": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})},
        )
        for index in range(2)
    ]
    try:
        assert [worker.wait(timeout=240) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    alone = []
    for game in GAMES:
        model = game()
        model.compile()
        model.fit(examples(), epochs=2, verbose=0)
        alone += state(model)
    for index in range(2):
        with np.load(tmp_path / f"{index}.npz") as states:
            assert_close(states.values(), alone)
