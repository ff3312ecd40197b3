"""How every `large` recipe trains."""

from collections.abc import Callable, Sequence
from typing import Any

import keras

from tf_faces.models.recipe import Recipe
from tf_faces.models.terms import LossTerm
from tf_faces.portraits.frame import SIZE
from tf_faces.training.muon import ConvMuon, matmul_dtype_for


def large_recipe(
    arguments: Callable[[], dict[str, Any]], steps: int, extra_terms: Sequence[LossTerm], momentum: float = 0.9
) -> Recipe:
    def optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
        if player != "generator":
            return keras.optimizers.AdamW(3e-4, weight_decay=0.5, beta_1=0.5, beta_2=0.99)
        options = {"adam_share": 0.3, "beta_2": 0.99, "epsilon": 1e-9, "weight_decay": 0.1}
        return ConvMuon(8e-4, matmul_dtype_for(compute_dtype), momentum, **options)

    return Recipe(
        arguments,
        optimizer,
        batch_size=8,
        steps=steps,
        anneal=True,
        data_options={"size": SIZE},
        extra_terms=extra_terms,
    )
