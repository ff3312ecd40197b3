"""The `paper`, `small` and `large` recipes."""

from functools import partial
from typing import Any

import keras

from tf_faces.fsr import networks
from tf_faces.fsr.terms import CoarseRMSE, RestoredRMSE
from tf_faces.models.recipe import Recipe
from tf_faces.portraits import critics
from tf_faces.portraits.losses import Perceptual, PortraitHinge
from tf_faces.portraits.recipe import large_recipe
from tf_faces.training.muon import ConvMuon, matmul_dtype_for


def _paper() -> dict[str, Any]:
    return {
        "coarse": networks.paper_coarse(),
        "parsing": networks.paper_parsing(),
        "reconstruction": networks.paper_reconstruction(),
        "discriminator": networks.paper_discriminator(),
    }


def _paper_optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
    return keras.optimizers.Adam(1e-4, beta_1=0.5, beta_2=0.99)


def _small() -> dict[str, Any]:
    return {
        "coarse": partial(networks.small_coarse),
        "parsing": partial(networks.small_parsing),
        "reconstruction": partial(networks.small_reconstruction),
        "discriminator": networks.small_discriminator(),
        "parsing_weight": 0.005,
        "attribute_weight": 0.005,
        "adversarial_weight": 0.0,
        "coarse_weight": 0.05,
    }


def _small_optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
    if player == "discriminator":
        return keras.optimizers.Adam(2e-3, beta_1=0.5, beta_2=0.99)
    return ConvMuon(1e-3, matmul_dtype_for(compute_dtype), beta_2=0.99, epsilon=1e-9, weight_decay=0.1)


def _large() -> dict[str, Any]:
    return {
        "coarse": partial(networks.large_coarse),
        "parsing": partial(networks.large_parsing),
        "reconstruction": partial(networks.large_reconstruction),
        "discriminator": partial(critics.discriminator),
        "parsing_weight": 0.007,
        "attribute_weight": 0.0,
        "coarse_weight": 0.15,
        "adversarial_weight": 3.0,
    }


_RMSE = RestoredRMSE(), CoarseRMSE()
RECIPES = {
    "paper": Recipe(_paper, _paper_optimizer, batch_size=16, steps=225_000, data_options={"degradation": "Bic"}),
    "small": Recipe(_small, _small_optimizer, batch_size=32, steps=40_000, anneal=True, extra_terms=_RMSE),
    "large": large_recipe(_large, 80_000, [*_RMSE, Perceptual(weight=3.8), PortraitHinge()]),
}
