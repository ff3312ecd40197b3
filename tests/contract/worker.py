"""One worker of the cluster in TF_CONFIG: trains every model, and saves the results in the folder named."""

import sys

import numpy as np

from tests.support import trace_quickly
from tf_faces.training import choose_strategy

if __name__ == "__main__":
    trace_quickly()
    strategy = choose_strategy()

    from tests.contract.models import MODELS, trained

    for name in sys.argv[2:] or MODELS:
        np.savez(f"{sys.argv[1]}/{name}.npz", **trained(name, strategy))
