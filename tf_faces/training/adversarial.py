"""The class that each paper subclasses, with what it uses inside a step."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.models.metrics import rgb_scores
from tf_faces.models.terms import Step, TermValue
from tf_faces.models.wiring import Tensors
from tf_faces.training import replicas
from tf_faces.training.loop import Logs, LoopingModel

DISCRIMINATOR_WARM_UP_STEPS = 200


class Update(NamedTuple):
    """One player's gradients, ready to apply."""

    player: str
    gradients: list[tf.Tensor]


class AdversarialModel(LoopingModel):
    """Networks that train against each other, each player with its own optimizer.

    A subclass defines `players`, `call` and `unpacked`; its paper's `loss_terms`, with `weighted_losses`; and a
    `train_step`, with `update` and `report`. Losses stay one value per example until they are handed over, so that any
    number of devices reaches the same weights. The classes that this one extends describe its arguments.
    """

    truth: ClassVar[str] = "face"  # The entry of a batch that the result is scored against.

    def unpacked(self, data: Any) -> Tensors:
        """A batch as one dictionary, checked, with its pictures as floats."""
        raise NotImplementedError

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        """For each example of what is `unpacked`: `loss`, its terms and the other players' losses. Also the result."""
        raise NotImplementedError

    def scores(self, truth: tf.Tensor, result: tf.Tensor) -> Tensors:
        return rgb_scores(truth, result)

    def test_step(self, data: Any) -> Logs:
        batch = self.unpacked(data)
        terms, result = self.loss_terms(batch)
        return self.report(**terms, **self.scores(batch[self.truth], result))

    def preview(self, data: Any) -> dict[str, tf.Tensor]:
        """Named batches of pictures, of range 0–1, that show how training goes."""
        raise NotImplementedError

    def weighted_losses(self, step: Step, **paper_terms: Callable[[], TermValue]) -> Tensors:
        """The paper's terms and the extra ones, weighted, and each player's sum. The generator's is `loss`.

        A term that has no weight, or is not due, is not computed. Each returns what `LossTerm.__call__` does.
        """
        extra, logs, totals = {term.name: term for term in self.extra_terms}, {}, dict[str, tf.Tensor]()
        for name, weight in self.term_weights.items():
            player, compute = "generator", paper_terms.get(name)
            if name in extra:
                player, compute = extra[name].player, partial(extra[name], step)
                weight *= extra[name].weight if name in paper_terms else 1
            # The adversarial term also holds the other players' losses, which go on while the generator rests.
            is_due = self.due(name) and (self.due(player) or name == "adversarial") and player in self.players
            if not (weight and compute and is_due) or (value := compute()) is None:
                continue
            values = dict(value) if isinstance(value, Mapping) else {player: value}
            if (own := values.pop(player, None)) is not None and self.due(player):
                weight *= self.adversary_ready() if name == "adversarial" else 1
                logs[f"{name}_loss"] = values[player] = weight * _per_example(name, own)
            for key, each in values.items():
                if key in self.players:
                    totals[key] = totals.get(key, 0) + each
                else:
                    logs[key] = each
        if self.due("generator") and self.loss is not None:
            logs["compiled_loss"] = self.weighted_compiled_loss(step.truth, step.result)
            totals["generator"] = totals.get("generator", 0) + logs["compiled_loss"]
        if self.due("generator") and self.logbook.compiled:
            self.logbook.compare(step.truth, step.result)
        return {_loss_of(player): total for player, total in totals.items()} | logs

    def adversary_ready(self) -> tf.Tensor:
        """A factor for the generator's adversarial term: 0 while a new discriminator catches up in fine-tuning."""
        return tf.cast(self.step.value >= (DISCRIMINATOR_WARM_UP_STEPS if self.fine_tuning else 0), tf.float32)

    def update(self, tape: tf.GradientTape, losses: Tensors, *players: str, gates: Tensors | None = None) -> None:
        """Move each of these players that is `due`, by its entry in `weighted_losses`, unless its gate is false."""
        moving = [name for name in players if name in self.players and self.due(name)]
        for update in [self.gradients(name, tape, losses[_loss_of(name)]) for name in moving]:
            self.apply(update, (gates or {}).get(update.player))

    def gradients(self, player: str, tape: tf.GradientTape, losses: tf.Tensor) -> Update:
        """The gradients of the whole batch's mean loss, from this device's loss per example."""
        weight = self.optimizers[player].scale_loss(1 / replicas.global_count(losses))
        variables = [variable.value for variable in self.players[player].trainable_weights]
        shares = weight * tf.sequence_mask(tf.size(replicas.counted(losses)), tf.size(losses), tf.float32)
        gradients = tape.gradient(losses, variables, shares, tf.UnconnectedGradients.ZERO)
        gradients = list(map(tf.convert_to_tensor, gradients))  # An embedding's is sparse.
        if isinstance(self.optimizers[player], keras.optimizers.LossScaleOptimizer):
            gradients = replicas.overflowing_together(gradients)
        return Update(player, gradients)

    def apply(self, update: Update, when: tf.Tensor | None = None) -> None:
        """Move a player. If `when` is false, the player and its optimizer stay as they were."""
        optimizer, variables = self.optimizers[update.player], self.players[update.player].trainable_weights
        state = [] if when is None else [*variables, *optimizer.variables]
        before = [tf.identity(variable.value) for variable in state]
        optimizer.apply(update.gradients, variables)
        if state:  # tf.cond cannot hold an update under MirroredStrategy, so undo it instead.
            kept = [tf.where(when, variable.value, old) for variable, old in zip(state, before, strict=True)]
            replicas.assign([variable.value for variable in state], kept)

    def random_uniform(self, examples: tf.Tensor, shape: Sequence[int] = (), draw: int = 0) -> tf.Tensor:
        """Values in [0, 1) of `shape` for each example, keyed by the seed, the step, the example and `draw`."""
        count = tf.cast(replicas.global_count(examples), tf.int32)
        values = tf.random.stateless_uniform([count, *shape], tf.stack([(self.seed << 16) + draw, self.step.value]))
        return tf.gather(values, replicas.global_rows(examples))

    def report(self, **per_example: tf.Tensor) -> Logs:
        """Add values to the running means, and return those."""
        return self.logbook.add(per_example)


def _loss_of(player: str) -> str:
    return "loss" if player == "generator" else f"{player}_loss"


def _per_example(name: str, values: tf.Tensor) -> tf.Tensor:
    if values.shape.rank != 1:
        raise InputError(
            f"the term {name!r} must return one value for each example, and returned the shape {values.shape}; "
            "training.losses.example_mean reduces a map to that"
        )
    return tf.cast(values, tf.float32)
