"""From what a user calls a model to the model."""

import os
import zipfile
from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import keras

from tf_faces.errors import InputError
from tf_faces.storage.files import PathLike

Model = TypeVar("Model", bound=keras.Model)


def resolve(kind: type[Model] | tuple[type[Model], ...], model: Model | PathLike | None, default: str = "") -> Model:
    """The model itself, a preset or a `.keras` file, ready for inference. None is `default`, or the first."""
    kinds = kind if isinstance(kind, tuple) else (kind,)
    wanted = " or ".join(each.__name__ for each in kinds)
    presets = {name: each for each in kinds for name in each.preset_names}
    if isinstance(model, kind):
        return model
    if not isinstance(model, str | os.PathLike | None):
        raise InputError(f"the model must be of the class {wanted}, not {type(model).__name__}")
    if model is None or model in presets:
        name = str(model or default or next(iter(presets)))
        return _preset(cast(Hashable, presets[name]), name)
    file = Path(model)
    # Only this format is loaded in Keras's safe mode.
    if file.suffix != ".keras" or not zipfile.is_zipfile(file):
        raise InputError(f"{file}: not a model; give a .keras file or one of {', '.join(presets)}")
    try:
        loaded = keras.saving.load_model(file, compile=False, safe_mode=True)
    except (OSError, ValueError, TypeError, KeyError, zipfile.BadZipFile) as error:
        reason = str(error).strip().partition("\n")[0][:120]
        raise InputError(f"{file}: cannot be loaded ({reason}); save it again with model.save") from error
    if not isinstance(loaded, kind):
        raise InputError(f"{file}: holds a model of the class {type(loaded).__name__}; give one of {wanted}")
    loaded.set_precision("float32")
    return loaded


@cache
def _preset(kind: Any, name: str) -> Any:
    model = kind.from_preset(name)
    model.set_precision("float32")
    return model
