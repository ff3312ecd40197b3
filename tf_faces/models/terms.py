"""Loss terms that a recipe, or a user, adds to those of a paper."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.models.wiring import Tensors

TermValue: TypeAlias = tf.Tensor | Mapping[str, tf.Tensor] | None
_KINDS: dict[str, type["LossTerm"]] = {}


def _kind(cls: type) -> str:
    """Its name in a saved file, under which a user's class cannot be taken for one of ours."""
    return cls.__name__ if cls.__module__.startswith("tf_faces.") else f"custom {cls.__name__}"


@dataclass
class Step:
    """What a loss term is given.

    Attributes:
        batch: The inputs and their labels, by name. Pictures are floats of range 0–1.
        truth, result: The real picture, and the generator's attempt at it, which is not clipped.
        outputs: All that the generator returned, by name. In aging, that is the face at the other age.
    """

    model: Any
    batch: Tensors
    training: bool
    generate: Callable[[], Tensors]
    attempt: Callable[[], tf.Tensor] | None = None
    _shared: dict[str, Any] = field(default_factory=dict)

    # No `cached_property`: in Python 3.11 all instances share its lock, on which two devices' threads would deadlock.
    @property
    def outputs(self) -> Tensors:
        return self.shared("outputs", self.generate)

    @property
    def truth(self) -> tf.Tensor:
        return self.batch[self.model.truth]

    @property
    def result(self) -> tf.Tensor:
        return self.shared("result", self.attempt) if self.attempt else self.outputs[self.model.serving_output]

    def shared(self, name: str, make: Callable[[], Any]) -> Any:
        """Work that several terms need, done once for each step."""
        if name not in self._shared:
            self._shared[name] = make()
        return self._shared[name]


class LossTerm:
    """One term of a player's loss. Pass it to a model in `extra_terms`.

        class Smooth(LossTerm):
            name = "smooth"

            def __call__(self, step):
                return tf.image.total_variation(step.outputs["aged"])

        model = IPGAN.from_recipe("small", extra_terms=[Smooth(weight=1e-4)])

    It is logged as `{name}_loss`, and `{name}_weight=` sets its weight. With the name of one of the paper's own terms,
    it takes that term's place, and its weight multiplies that term's. Its attributes are saved with the model.

    Attributes:
        player: Whose loss it is added to.
    """

    name: str
    weight: float = 1.0
    player: ClassVar[str] = "generator"

    def __init__(self, weight: float = 1.0) -> None:
        self.weight = weight

    def __init_subclass__(cls) -> None:
        _KINDS[_kind(cls)] = cls
        if "name" not in vars(cls):
            cls.name = cls.__name__.lower()

    def __call__(self, step: Step) -> TermValue:
        """One value for each example, or None if the batch lacks what it needs.

        An adversarial term returns a dictionary, with a loss for each player. Only its own player's is weighted.
        """
        raise NotImplementedError

    def networks(self, model: Any) -> Mapping[str, Callable[[], keras.Model]]:
        """How to build each frozen network that it calls as `step.model.loss_network(name)`."""
        return {}

    def check(self, model: Any) -> None:
        """Raises `InputError` if it cannot work with this model."""

    def get_config(self) -> dict[str, Any]:
        attributes = keras.saving.serialize_keras_object(vars(self))
        return {"kind": _kind(type(self)), "term": self.name, "attributes": attributes}

    @staticmethod
    def from_config(config: Mapping[str, Any]) -> "LossTerm":
        if config["kind"] not in _KINDS:
            return _Undefined(config)
        term = object.__new__(_KINDS[config["kind"]])
        vars(term).update(keras.saving.deserialize_keras_object(dict(config["attributes"])))
        return term


class _Undefined(LossTerm):
    """Keeps the place of a user's term, so that their model runs in a program that lacks its class."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__(config["attributes"].get("weight", 1.0))
        self.name, self.config = config["term"], dict(config)

    def __call__(self, step: Step) -> TermValue:
        raise InputError(f"this model's loss has a {self.config['kind']}; define that class before loading it")

    def get_config(self) -> dict[str, Any]:
        return self.config
