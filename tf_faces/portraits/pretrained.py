"""Starting a portrait network from the shipped restorer's weights."""

from collections.abc import Callable

import keras

from tf_faces import presets
from tf_faces.portraits.restorer import RESTORER


def from_restorer(build: Callable[[], keras.Model]) -> keras.Model:
    """A new portrait network, with the weights of the restorer's layers of the same names, which know faces already."""
    networks = presets.load(RESTORER).networks.values()
    trained = {tuple(weight.path.split("/")[-2:]): weight for network in networks for weight in network.weights}
    network = build()
    for weight in network.trainable_weights:
        weight.assign(trained[tuple(weight.path.split("/")[-2:])])
    return network
