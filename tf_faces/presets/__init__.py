"""Shipped networks: each file holds their configs and, by name, their weights in float16. A card lies beside it.

Keras is imported only on use, since LiteRT reads these files too.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tf_faces.errors import InputError
from tf_faces.storage.files import replacing

if TYPE_CHECKING:
    import keras

FOLDER = Path(__file__).parent
_UNCOMPILED = {"compile_config": None}


class Preset(NamedTuple):
    networks: dict[str, "keras.Layer"]
    settings: dict[str, Any]


def opened(name: str) -> np.lib.npyio.NpzFile:
    file = FOLDER / f"{name}.npz"
    if not file.exists():
        raise InputError(f"{file}: the preset's weights are missing; install tf-faces again")
    return np.load(file, allow_pickle=False)


def load(name: str) -> Preset:
    """The networks as they were trained, whatever the code that built them has become."""
    import keras

    with opened(name) as archive:
        config = json.loads(archive["config"].tobytes())
        networks = keras.saving.deserialize_keras_object(config["networks"], safe_mode=True)
        for key, weight in named_weights(networks).items():
            weight.assign(archive[key].astype(weight.dtype))
    return Preset(networks, config["settings"])


def network(name: str) -> "keras.Model":
    """The frozen network of a preset that has only one."""
    (only,) = load(name).networks.values()
    only.trainable = False
    return only


def save(file: Path, networks: Mapping[str, "keras.Layer"], **settings: Any) -> None:
    import keras

    uncompiled = {name: keras.saving.serialize_keras_object(each) | _UNCOMPILED for name, each in networks.items()}
    config = {"networks": _in_float32(uncompiled), "settings": settings}
    arrays: dict[str, Any] = {key: each.numpy().astype(np.float16) for key, each in named_weights(networks).items()}
    with replacing(file) as scratch:
        np.savez_compressed(scratch, config=np.frombuffer(json.dumps(config).encode(), np.uint8), **arrays)


def named_weights(networks: Mapping[str, "keras.Layer"]) -> dict[str, "keras.Variable"]:
    """Each weight under `network/layer/weight`."""
    weights = [(name, weight) for name, each in networks.items() for weight in each.weights]
    named = {"/".join([name, *weight.path.split("/")[-2:]]): weight for name, weight in weights}
    if len(named) < len(weights):
        raise InputError("two layers of one network have the same name; give each its own")
    return named


def _in_float32(config: Any) -> Any:
    """The precision that suited the training machine may be slow on another."""
    text = json.dumps(config)
    for policy in ("mixed_bfloat16", "mixed_float16", "bfloat16", "float16"):
        text = text.replace(f'"{policy}"', '"float32"')
    return json.loads(text)
