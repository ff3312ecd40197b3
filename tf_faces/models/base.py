"""What a model is: its players, its loss terms, and how it is made from a recipe, a preset or a saved config."""

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import keras

from tf_faces import presets
from tf_faces.errors import InputError
from tf_faces.models import migration
from tf_faces.models.keras_hooks import HookedModel
from tf_faces.models.recipe import Recipe
from tf_faces.models.terms import LossTerm
from tf_faces.runtime.precision import set_precision


class BaseModel(HookedModel):
    """Networks, and the terms of their losses.

    Args:
        term_weights: The weights of the paper's own terms, which a subclass takes as `{term}_weight`.
        extra_terms: More terms: see `LossTerm`. `{term}_weight` also sets the weight of one of these, or adds one that
            any of the class's recipes has.
        recipe: The name of the recipe whose optimizers `compile()` takes.
        fine_tuning: Start those optimizers at a tenth of their rate, which trained weights survive.
        seed: Keys the randomness of a step.
    """

    recipes: ClassVar[Mapping[str, Recipe]] = {}
    preset_names: ClassVar[Sequence[str]] = ()
    # What a preset holds: some of `given_networks`, the options that those depend on, and state from `add_state`.
    preset_networks: ClassVar[Sequence[str]] = ()
    preset_options: ClassVar[Sequence[str]] = ()
    preset_state: ClassVar[Sequence[str]] = ()
    options: ClassVar[Sequence[str]] = ()  # The constructor's other arguments, each kept under its own name.
    train_function: Any
    test_function: Any
    predict_function: Any
    optional_terms: ClassVar[Sequence[LossTerm]] = ()  # In no recipe, but `{term}_weight` adds them.

    def __init__(
        self,
        term_weights: Mapping[str, float] | None = None,
        extra_terms: Sequence[LossTerm] = (),
        recipe: str = "paper",
        fine_tuning: bool = False,
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        own = dict(term_weights or {})
        weights = {name: kwargs.pop(name) for name in list(kwargs) if name.endswith("_weight")}
        super().__init__(autocast=False, **kwargs)  # Each network decides when its input is rounded to 16 bits.
        self.extra_terms = self._reweighted(extra_terms, weights, own)
        self.term_weights = own | {term.name: term.weight for term in self.extra_terms if term.name not in own}
        self._own_terms = frozenset(own)
        if self.term_weights and not any(self.term_weights.values()):
            raise InputError("every term of the loss has a weight of 0; give one a weight")
        self.recipe, self.fine_tuning, self.seed = recipe, fine_tuning, seed
        self._loss_networks: dict[tuple[str, str], Callable[..., Any]] = {}
        self.built = True

    @classmethod
    def known_terms(cls) -> dict[str, LossTerm]:
        """By name, the terms that `{term}_weight` can add."""
        listed = [*cls.optional_terms, *(term for recipe in cls.recipes.values() for term in recipe.extra_terms)]
        return {term.name: term for term in reversed(listed)}

    def _reweighted(
        self, terms: Sequence[LossTerm], weights: Mapping[str, float], own: Mapping[str, float]
    ) -> tuple[LossTerm, ...]:
        if not isinstance(terms, Sequence) or not all(isinstance(term, LossTerm) for term in terms):
            raise InputError("extra_terms must be a list of instances of subclasses of tf_faces.models.LossTerm")
        chosen = {term.name: copy.copy(term) for term in terms}
        if len(chosen) < len(terms):
            raise InputError(f"two of the terms {[term.name for term in terms]} have one name; set each one's `name`")
        known = self.known_terms() | chosen
        for argument, weight in weights.items():
            name = argument.removesuffix("_weight")
            if name not in known:
                raise InputError(f"{argument}: no term named {name!r}; choose from {', '.join({**own, **known})}")
            chosen[name] = copy.copy(known[name])
            chosen[name].weight = weight
        return tuple(term for term in chosen.values() if term.weight or term.name in own)

    @property
    def active_terms(self) -> list[LossTerm]:
        """The extra terms that have a weight."""
        return [term for term in self.extra_terms if term.weight and self.term_weights[term.name]]

    def check_terms(self) -> None:
        """For the end of a subclass's constructor."""
        for term in self.active_terms:
            if term.player not in self.players and term.name not in self.known_terms():
                raise InputError(f"{term.name}: no player named {term.player!r}; choose from {', '.join(self.players)}")
            term.check(self)

    @property
    def players(self) -> dict[str, keras.Layer]:
        """The networks that train, by name. The first is the one that makes the results."""
        raise NotImplementedError

    def given_networks(self) -> dict[str, keras.Layer | None]:
        """The networks that the constructor takes. No property, since Keras would store the weights under its name."""
        return {}

    @property
    def loss_networks(self) -> dict[str, Callable[[], keras.Model]]:
        """How to build each frozen network that a loss needs. No file of this model holds a copy of one."""
        return {name: build for term in self.active_terms for name, build in term.networks(self).items()}

    def loss_network(self, name: str) -> Callable[..., Any]:
        """One of `loss_networks`, built on first use, so that inference never needs its weights."""
        key = name, self.dtype_policy.name
        if key not in self._loss_networks:
            with self.distribute_strategy.scope():
                network = self.loss_networks[name]()
            set_precision(network, self.dtype_policy.name)
            self._loss_networks[key] = network.__call__  # Keras would track the network itself.
        return self._loss_networks[key]

    def add_state(self, name: str, value: float, dtype: str = "float32") -> keras.Variable:
        """A saved scalar that no optimizer moves. Assign it only values that all devices agree on."""
        start = keras.initializers.Constant(value)
        options = {"trainable": False, "autocast": False, "aggregation": "only_first_replica"}
        return self.add_weight((), start, dtype, name=name, **options)

    def set_precision(self, policy: str) -> None:
        """Compute in "float32", "mixed_bfloat16" or "mixed_float16" from now on. Compile afterwards."""
        set_precision(self, policy)
        self.train_function = self.test_function = self.predict_function = None

    @classmethod
    def from_recipe(
        cls, name: str, *, extra_terms: Sequence[LossTerm] = (), without: Collection[str] = (), **overrides: Any
    ) -> Self:
        """An untrained model.

        Args:
            extra_terms: They join the recipe's own.
            without: The names of those of the recipe's own to leave out. One that stood in for a paper's term gives way
                to it again.
            overrides: They replace the recipe's other arguments to the constructor.
        """
        if name not in cls.recipes:
            raise InputError(f"no recipe named {name!r}; choose from {', '.join(cls.recipes)}")
        own = {term.name: term for term in cls.recipes[name].extra_terms}
        if unknown := set(without) - own.keys():
            raise InputError(f"without: the recipe has no term {min(unknown)!r}; it has {', '.join(own) or 'none'}")
        added = keras.tree.flatten(extra_terms)
        dropped = {*without, *(getattr(term, "name", None) for term in added)}
        terms = [*(term for term in own.values() if term.name not in dropped), *added]
        arguments: dict[str, Any] = {**cls.recipes[name].arguments(), "recipe": name, **overrides}
        arguments |= {"extra_terms": terms} if terms else {}
        return cls(**{name: value() if isinstance(value, partial) else value for name, value in arguments.items()})

    @classmethod
    def from_preset(cls, name: str | None = None, **overrides: Any) -> Self:
        """A shipped, trained model. Its discriminator, if it has one, is new."""
        name = name or cls.preset_names[0]
        if name not in cls.preset_names:
            raise InputError(f"no preset named {name!r}; choose from {', '.join(cls.preset_names)}")
        networks, settings = presets.load(name)
        if trained := networks.keys() & overrides.keys():
            raise InputError(f"the preset {name!r} brings its own {min(trained)}; use from_recipe to change a network")
        arguments = networks | settings["arguments"] | {"fine_tuning": True} | overrides
        model = cls.from_recipe(settings["recipe"], **arguments)
        for state, value in settings["state"].items():
            getattr(model, state).assign(value)
        return model

    def save_preset(self, file: Path) -> None:
        """Write what `from_preset` reads."""
        networks = {name: each for name, each in self.given_networks().items() if each and name in self.preset_networks}
        arguments = {name: getattr(self, name) for name in self.preset_options}
        state = {name: float(getattr(self, name).numpy()) for name in self.preset_state}
        presets.save(file, networks, recipe=self.recipe, arguments=arguments, state=state)

    def get_config(self) -> dict[str, Any]:
        config = {name: getattr(self, name) for name in ("name", "recipe", "fine_tuning", "seed")}
        config |= {f"{term}_weight": weight for term, weight in self.term_weights.items() if term in self._own_terms}
        config |= {"extra_terms": [term.get_config() for term in self.extra_terms], "dtype": self.dtype_policy.name}
        own = self.given_networks() | {name: getattr(self, name) for name in self.options}
        return config | keras.saving.serialize_keras_object(own)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        config = dict(migration.upgraded(cls.__name__, config))
        terms = [LossTerm.from_config(each) for each in config.pop("extra_terms")]
        return cls(**keras.saving.deserialize_keras_object(config) | ({"extra_terms": terms} if terms else {}))
