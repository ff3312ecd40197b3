"""Joining networks. Each takes a dictionary, and asks by name for what it needs."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor

from tf_faces.errors import InputError

Tensors = dict[str, tf.Tensor]
Shape = tuple[int | None, ...]


def named_inputs(**shapes: Shape) -> dict[str, KerasTensor]:
    return {name: keras.Input(shape, name=name) for name, shape in shapes.items()}


def call_by_name(network: keras.Model, known: Mapping[str, Any], training: bool = False) -> Any:
    """Call a network that takes a dictionary on the entries that it names."""
    return network({name: known[name] for name in network.input}, training=training)


def inputs_of(network: keras.Model) -> Any:
    """A dictionary or a list of its symbolic inputs, or None if it has none yet. A Sequential lacks `input`."""
    own = getattr(network, "input", None)
    return own if isinstance(own, dict) else getattr(network, "inputs", None)


def by_name(
    network: keras.Model, role: str, takes: Mapping[str, Shape], returns: Mapping[str, Shape], needed: int = 0
) -> keras.Model:
    """Any Keras model, as a network that takes a dictionary. Refuses one that does not fit its `role`.

    A plain model is given `takes` in order, as many as it has inputs, and at least the first `needed`. Its result is
    the one entry of `returns`, if there is one. In a shape, None stands for any length.
    """
    wanted = f"{role} must take {_described(takes)}" + f", and return {_described(returns)}" * bool(returns)
    if not isinstance(network, keras.Model):
        raise InputError(f"{wanted}, as a keras.Model; got a {type(network).__name__}")
    own = inputs_of(network)
    if not isinstance(own, dict):
        shapes = [each.shape[1:] for each in keras.tree.flatten(own) if each is not None]
        if not shapes or None in sum(shapes, ()):
            shapes = list(takes.values())[: len(shapes) or needed or 1]
        inputs = dict(zip(takes, shapes, strict=False))
        if len(shapes) < needed or len(shapes) > len(takes) or not all(map(_fits, shapes, takes.values())):
            raise InputError(f"{wanted}; it takes {' and '.join(map(str, shapes))}")
        try:
            given = named_inputs(**inputs)
            made = network(list(given.values()) if len(given) > 1 else next(iter(given.values())))
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"{wanted}; calling it on those fails") from error
        made = dict.fromkeys(returns, made) if returns and not isinstance(made, dict) else made
        network = keras.Model(given, made, name=role)
    outputs = network.output if isinstance(network.output, dict) else {"an unnamed tensor": network.output}
    got = {name: each.shape[1:] for name, each in outputs.items() if isinstance(each, KerasTensor)}
    if not all(name in got and _fits(got[name], shape) for name, shape in returns.items()):
        raise InputError(f"{wanted}; it returns {_described(got)}")
    return network


def _fits(shape: Shape, wanted: Shape) -> bool:
    return not wanted or (len(shape) == len(wanted) and all(b in (a, None) for a, b in zip(shape, wanted, strict=True)))


def _described(shapes: Mapping[str, Shape]) -> str:
    return " and ".join(f"{name} {shape or ''}".strip() for name, shape in shapes.items())


def chain(*parts: keras.Model, outputs: Sequence[str], given: Collection[str] | None = None) -> keras.Model:
    """Networks in a row, each given by name what earlier ones returned.

    Whatever else they ask for is an input, and must be among `given`, if that is not None.
    """
    inputs, known = {}, {}
    for part in parts:
        for name, tensor in part.input.items():
            if name not in known and (given is None or name in given):
                inputs[name] = known[name] = keras.Input(tensor.shape[1:], name=name)
        asked = {name: tensor.shape[1:] for name, tensor in part.input.items()}
        offered = {name: tensor.shape[1:] for name, tensor in known.items()}
        if not all(name in offered and _fits(offered[name], shape) for name, shape in asked.items()):
            raise InputError(
                f"the network {part.name!r} takes {_described(asked)}, but those before it give {_described(offered)}; "
                "return what it needs in a dictionary, or replace it too"
            )
        known |= part({name: known[name] for name in part.input})
    arguments = inputs if len(inputs) > 1 else next(iter(inputs.values()))
    return keras.Model(arguments, {name: known[name] for name in outputs}, name="generator")


def parts_of(chained: keras.Model) -> list[keras.Model]:
    """The parts of a `chain`."""
    return [layer for layer in chained.layers if isinstance(layer, keras.Model)]


def frozen(network: keras.Model) -> keras.Model:
    """`trainable=False` in a model's constructor does not reach its layers, nor does setting it to False again."""
    network.trainable = True
    network.trainable = False
    return network
