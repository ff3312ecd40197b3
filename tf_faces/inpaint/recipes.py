"""The `paper`, `small` and `large` recipes."""

from functools import partial
from typing import Any

import keras

from tf_faces.inpaint import networks
from tf_faces.inpaint.masks import PUBLISHED
from tf_faces.inpaint.terms import EncoderFeatures, Outline, Squared
from tf_faces.models.recipe import Recipe
from tf_faces.portraits import critics
from tf_faces.portraits.losses import Perceptual, PortraitHinge
from tf_faces.portraits.pretrained import from_restorer
from tf_faces.portraits.recipe import large_recipe
from tf_faces.training.losses import Sharpness
from tf_faces.training.muon import ConvMuon, matmul_dtype_for


def _paper() -> dict[str, Any]:
    return {
        "coarse": networks.paper_coarse(),
        "refiner": networks.paper_refiner(),
        "local_critic": networks.paper_critic(networks.WINDOW),
        "global_critic": networks.paper_critic(networks.SIZE),
    }


def _paper_optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
    return keras.optimizers.Adam(1e-4, beta_1=0.5, beta_2=0.9)


def _small() -> dict[str, Any]:
    return {
        "coarse": partial(networks.small_coarse),
        "refiner": partial(networks.small_refiner),
        "local_critic": networks.small_critic(networks.WINDOW),
        "global_critic": networks.small_critic(networks.SIZE),
        "pixel_weight": 0.4,
        "adversarial_weight": 1.2e-3,
        "critic_steps": 1,
    }


def _small_optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
    if player == "generator":
        return ConvMuon(1e-3, matmul_dtype_for(compute_dtype), 0.9, beta_2=0.99, epsilon=1e-9, weight_decay=0.1)
    return ConvMuon(1e-3, matmul_dtype_for(compute_dtype), 0.5, beta_1=0.5, beta_2=0.99, weight_decay=0.1)


def _large() -> dict[str, Any]:
    return {
        "coarse": partial(from_restorer, networks.large_coarse),
        "refiner": partial(from_restorer, networks.large_refiner),
        "local_critic": partial(critics.pixel_critic),
        "global_critic": partial(critics.feature_critic),
        "critic_steps": 1,
        "pixel_weight": 0.0,
        "adversarial_weight": 0.3,
    }


_SMALL_TERMS = Squared(1.3), Outline(1.5), EncoderFeatures(0.12), Sharpness(2.0)
RECIPES = {
    "paper": Recipe(_paper, _paper_optimizer, batch_size=16, steps=500_000, data_options={"masks": list(PUBLISHED)}),
    "small": Recipe(_small, _small_optimizer, batch_size=32, steps=20_000, anneal=True, extra_terms=_SMALL_TERMS),
    "large": large_recipe(_large, 40_000, [Squared(1.0), Perceptual(0.7), PortraitHinge()]),
}
