"""What every model is made of: the base class, loss terms, layers, and ways to join networks."""

from tf_faces.models.recipe import Recipe
from tf_faces.models.terms import LossTerm, Step

__all__ = ["LossTerm", "Recipe", "Step"]
