"""What all the models train with: the adversarial base class, losses, optimizers and callbacks."""

from tf_faces.precision import fastest_precision, set_precision
from tf_faces.training.adversarial import AdversarialModel, Recipe
from tf_faces.training.callbacks import Budget, Checkpoint, DivergedError

__all__ = ["AdversarialModel", "Budget", "Checkpoint", "DivergedError", "Recipe", "fastest_precision", "set_precision"]
