"""A task's package imports each of its names on first use, so that editing a photo never waits for TensorFlow."""

import pkgutil
import sys
from collections.abc import Iterable
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

import lazy_loader
import wrapt


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        # Importing `fsr.evaluate`, the module, would otherwise hide `fsr.evaluate`, the function.
        super().__setattr__(name, getattr(value, name, value) if isinstance(value, ModuleType) else value)


def export_lazily(name: str, classes: Iterable[str]) -> None:
    """Give the package the names in its `__init__.pyi`. Keras can load these of its `classes` before they are used."""
    package = sys.modules[name]
    lookup, listing, names = lazy_loader.attach_stub(name, str(package.__file__))
    vars(package).update(__getattr__=lookup, __dir__=listing, __all__=names)
    package.__class__ = _Package
    wrapt.register_post_import_hook(partial(_announce, list(classes)), "keras")


def _announce(classes: Iterable[str], keras: ModuleType) -> None:
    """Each stand-in imports its class, which then registers itself in the stand-in's place."""
    for path in classes:
        stand_in = SimpleNamespace(from_config=lambda config, path=path: pkgutil.resolve_name(path).from_config(config))
        keras.saving.get_custom_objects().setdefault(f"tf_faces>{path.partition(':')[2]}", stand_in)
