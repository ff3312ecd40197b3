"""The `paper` and `small` recipes of both models, and IPGAN's `large` one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras

from tf_faces.aging import networks
from tf_faces.aging.groups import TEN_GROUPS
from tf_faces.portraits import critics
from tf_faces.portraits.pretrained import from_restorer
from tf_faces.portraits.recipe import large_recipe
from tf_faces.priors import backbones
from tf_faces.training.adversarial import Recipe
from tf_faces.training.muon import ConvMuon, matmul_dtype_for

Arguments = dict[str, Any]
UNGUIDED = {f"{term}_weight": 0.0 for term in ("age", "keeping", "greying", "sagging", "parsing")}
NARROW = 16  # A quarter of the paper's width.
_RATE = 2e-4


def _paper_hqgm() -> Arguments:
    return {
        "encoder": networks.paper_encoder(),
        "decoder": networks.paper_decoder(),
        "discriminator": networks.paper_autoencoder(),
    }


def _paper_hqgm_optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
    return keras.optimizers.Adam(_RATE, beta_1=0.5)


def _paper_ipgan() -> Arguments:
    return {
        "encoder": partial(backbones.resnet18),  # No download for those who bring their own.
        "decoder": networks.paper_decoder(code=512, groups=5, normalised=True),
        "discriminator": networks.paper_discriminator(groups=5),
    }


def _paper_ipgan_optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
    # Keras multiplies the decay by the learning rate, where tensorflow-addons did not.
    return keras.optimizers.Adam(_RATE, beta_1=0.5, weight_decay=1e-5 / _RATE)


def _small() -> Arguments:
    return {
        "encoder": networks.small_encoder(),
        "decoder": partial(networks.small_decoder),
        "groups": TEN_GROUPS,
        "blend": True,
        "keeping_weight": 10.0,
        "greying_weight": 12.0,
        "sagging_weight": 2.0,
        "parsing_weight": 0.3,
    }


def _small_hqgm() -> Arguments:
    return _small() | {
        "discriminator": networks.small_autoencoder(),
        "features": "imagenet",
        "feature_layers": ("conv1_2", "conv2_2"),
        "feature_size": 64,
        "other_ages": True,
        "gamma": 1.1,
        "k_rate": 0.05,
        "generator_steps": 2,
        "pixel_weight": 0.02,
        "feature_weight": 0.005,
        "gradient_weight": 1e-4,
        "adversarial_weight": 5e-5,  # Any more washes out contrast, which is hard to rebuild.
        "age_weight": 0.02,
    }


def _small_ipgan() -> Arguments:
    return _small() | {
        "discriminator": networks.small_discriminator(),
        "feature_weight": 0.0007,
        "image_weight": 0.003,
        "age_weight": 0.003,
        "smoothness": 0.15,
        "jitter": 2,
        "lazy_period": 4,
    }


def _small_optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
    rate, momentum = (6e-4, 0.7) if player == "generator" else (1.2e-3, 0.5)
    return ConvMuon(rate, matmul_dtype_for(compute_dtype), momentum, beta_1=0.0, beta_2=0.99, weight_decay=0.1)


def _large_ipgan() -> Arguments:
    return {
        "encoder": partial(networks.large_encoder),
        "decoder": partial(from_restorer, networks.large_decoder),
        "discriminator": partial(critics.discriminator, groups=len(TEN_GROUPS) + 1),
        "groups": TEN_GROUPS,
        "blend": True,
        "adversarial_weight": 3.6,
        "feature_weight": 0.0002,
        "image_weight": 0.002,
        "keeping_weight": 3.0,
        "hair_weight": 4.0,
        "parsing_weight": 0.05,
        "lazy_period": 4,
    }


def _with_gan(recipe: str) -> Arguments:
    discriminator = networks.paper_discriminator(64 if recipe == "paper" else NARROW)
    # A cross-entropy is about 1, where BEGAN's energy is a sum of thousands.
    return _BEGAN_ALONE | {"adversary": "gan", "discriminator": discriminator, "adversarial_weight": 0.1}


def bottleneck(width: int) -> Arguments:
    """The paper's generator, which draws a face from a narrow `z`, with none of the terms that guide `small`'s."""
    parts = {"encoder": networks.paper_encoder(width), "decoder": networks.paper_decoder(width)}
    return parts | UNGUIDED | {"other_ages": False, "pixel_weight": 1.0}


def _caae(recipe: str) -> Arguments:
    """CAAE is defined by its narrow `z`, so even `small` takes the paper's networks."""
    prior = {"code_discriminator": networks.code_discriminator(), "code_weight": 0.1, "variation_weight": 1e-4}
    return _with_gan(recipe) | bottleneck(64 if recipe == "paper" else NARROW) | prior | {"generator_steps": 1}


HQGM_RECIPES = {
    "paper": Recipe(_paper_hqgm, _paper_hqgm_optimizer, batch_size=100, steps=21_000),
    "small": Recipe(_small_hqgm, _small_optimizer, batch_size=16, steps=20_000, anneal=True),
}
IPGAN_RECIPES = {
    "paper": Recipe(_paper_ipgan, _paper_ipgan_optimizer, 64, steps=100_000, data_options={"older_partners": True}),
    "small": Recipe(_small_ipgan, _small_optimizer, batch_size=16, steps=30_000, anneal=True),
    "large": large_recipe(_large_ipgan, steps=30_000, momentum=0.7),
}

# The six rows of HQGM's table 1, each as what it changes in a recipe.
_BEGAN_ALONE: Arguments = {"feature_weight": 0.0, "gradient_weight": 0.0}
HQGM_VARIANTS: dict[str, Callable[[str], Arguments]] = {
    "gan": _with_gan,
    "began": lambda recipe: _BEGAN_ALONE,
    "began+feature": lambda recipe: {"gradient_weight": 0.0},
    "began+gradient": lambda recipe: {"feature_weight": 0.0},
    "caae": _caae,
    "hqgm": lambda recipe: {},
}
