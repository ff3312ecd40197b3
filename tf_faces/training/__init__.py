"""What all the models train with: the adversarial base class, losses, optimizers and callbacks."""

from tf_faces.models.recipe import Recipe
from tf_faces.runtime.precision import fastest_precision, set_precision
from tf_faces.training.adversarial import AdversarialModel
from tf_faces.training.callbacks import Budget, Checkpoint, DivergedError
from tf_faces.training.cluster import choose_strategy

__all__ = [
    "AdversarialModel",
    "Budget",
    "Checkpoint",
    "DivergedError",
    "Recipe",
    "choose_strategy",
    "fastest_precision",
    "set_precision",
]
