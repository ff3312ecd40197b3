"""Face completion by a cascaded GAN."""

from typing import Any

import keras
import tensorflow as tf

from tf_faces.errors import InputError
from tf_faces.inpaint import losses
from tf_faces.inpaint.base import InpaintingModel
from tf_faces.models.wiring import Tensors, call_by_name
from tf_faces.training.loop import Logs
from tf_faces.training.losses import example_mean, judged_fake, judged_real, l1, shrunk_like


@keras.saving.register_keras_serializable("tf_faces")
class CascadeGAN(InpaintingModel):
    """Fills a hole coarsely and then refines it, under a critic of the hole and one of the whole face.

    Args:
        coarse, refiner, local_critic, global_critic: See `inpaint.networks`. All but the first may be None.
        pixel_weight, adversarial_weight: α and β of equation 9, for L1 and the critics.
        penalty: The gradient penalty's λ.
        critic_steps: The critics' updates for each of the generator's.
        adversary: "wgan-gp", or the plain "gan" that the paper compares with.
    """

    options = ("penalty", "critic_steps", "adversary")

    def __init__(
        self,
        coarse: keras.Model,
        refiner: keras.Model | None = None,
        local_critic: keras.Model | None = None,
        global_critic: keras.Model | None = None,
        pixel_weight: float = 0.965,
        adversarial_weight: float = 0.035,
        penalty: float = 10.0,
        critic_steps: int = 5,
        adversary: str = "wgan-gp",
        **kwargs: Any,
    ) -> None:
        if adversary not in ("wgan-gp", "gan"):
            raise InputError(f"no adversary named {adversary!r}; choose from wgan-gp, gan")
        if not isinstance(critic_steps, int) or critic_steps < 1:
            raise InputError(f"critic_steps must be a whole number of 1 or more, got {critic_steps!r}")
        given = {"local_critic": local_critic, "global_critic": global_critic}
        critics = {name: critic for name, critic in given.items() if critic and adversarial_weight}
        weights = {"pixel": pixel_weight, "adversarial": adversarial_weight * bool(critics)}
        periods = {"generator": critic_steps} if critics else {}
        super().__init__(coarse, refiner, critics, term_weights=weights, periods=periods, **kwargs)
        self.penalty, self.critic_steps, self.adversary = penalty, critic_steps, adversary

    def train_step(self, data: Any) -> Logs:
        with tf.GradientTape(persistent=True) as tape:
            terms, _ = self.loss_terms(self.unpacked(data), training=True)
        self.update(tape, terms, "local_critic", "global_critic", "generator")
        return self.report(**terms)

    def loss_terms(self, batch: Tensors, training: bool = False) -> tuple[Tensors, tf.Tensor]:
        """Equation 9."""
        step = self.forward(batch, training)
        real, coarse, filled = step.truth, step.outputs["coarse"], step.result

        def adversarial() -> Tensors:
            verdicts = {name: self._criticise(name, real, filled, batch["mask"], training) for name in self.critics}
            return {name: verdict["critic"] for name, verdict in verdicts.items()} | {
                "generator": tf.add_n([verdict["generator"] for verdict in verdicts.values()]),
                "wasserstein": tf.add_n([verdict["gap"] for verdict in verdicts.values()]),
            }

        def reconstruction() -> tf.Tensor:
            """Equation 6, for both stages."""
            return (l1(shrunk_like(coarse, real), coarse) + l1(real, filled)) / 2

        return self.weighted_losses(step, pixel=reconstruction, adversarial=adversarial), filled

    def _criticise(self, name: str, real: tf.Tensor, fake: tf.Tensor, mask: tf.Tensor, training: bool) -> Tensors:
        """Equation 8 for one critic: its own loss, the generator's, and the gap between its two scores."""
        critic = self.critics[name]
        if (side := critic.input["face"].shape[1]) < self.size:
            real, fake, mask = map(losses.window_on(mask, side), (real, fake, mask))

        def score(faces: tf.Tensor) -> tf.Tensor:
            return call_by_name(critic, {"face": faces, "mask": mask}, training)

        on_real, on_fake = score(real), score(fake)
        gap = example_mean(on_real) - example_mean(on_fake)
        if self.adversary == "gan":
            return {
                "critic": judged_real(on_real) + judged_fake(on_fake),
                "generator": judged_real(on_fake),
                "gap": gap,
            }
        penalty = losses.gradient_penalty(score, real, fake, self.random_uniform(real, draw=side))
        # The real score moves no weight of the generator's. It is there so that the logged term does not drift.
        return {"critic": self.penalty * penalty - gap, "generator": gap, "gap": gap}
