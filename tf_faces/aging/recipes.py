"""The `paper` and `small` recipes of both models, and IPGAN's `large` one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras

from tf_faces.aging import networks, terms
from tf_faces.aging.groups import TEN_GROUPS
from tf_faces.models.recipe import Recipe
from tf_faces.portraits import critics
from tf_faces.portraits.pretrained import from_restorer
from tf_faces.portraits.recipe import large_recipe
from tf_faces.priors import backbones
from tf_faces.training.muon import ConvMuon, matmul_dtype_for

Arguments = dict[str, Any]
PAPER_TERMS_ALONE = {f"{term}_weight": 0.0 for term in ("age", "keeping", "greying", "sagging", "parsing")}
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
    }


def _small_hqgm() -> Arguments:
    return _small() | {
        "discriminator": networks.small_autoencoder(),
        "features": "imagenet",
        "feature_layers": ("conv1_2", "conv2_2"),
        "gamma": 1.1,
        "k_rate": 0.05,
        "generator_steps": 2,
        "pixel_weight": 0.02,
        "feature_weight": 0.005,
        "gradient_weight": 1e-4,
        "adversarial_weight": 5e-5,  # Any more washes out contrast, which is hard to rebuild.
    }


def _small_ipgan() -> Arguments:
    return _small() | {
        "discriminator": networks.small_discriminator(),
        "feature_weight": 0.0007,
        "image_weight": 0.003,
        "periods": dict.fromkeys(("image", "smoothness"), 4),  # Each needs a pass of its own.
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
        "periods": {"image": 4},
    }


def _with_gan(recipe: str) -> Arguments:
    discriminator = networks.paper_discriminator(64 if recipe == "paper" else NARROW)
    # A cross-entropy is about 1, where BEGAN's energy is a sum of thousands.
    return _BEGAN_ALONE | {"adversary": "gan", "discriminator": discriminator, "adversarial_weight": 0.1}


def bottleneck(width: int, recipe: str = "small") -> Arguments:
    """The paper's generator, which draws a face from a narrow `z`, with none of the terms that `small` adds."""
    parts = {"encoder": networks.paper_encoder(width), "decoder": networks.paper_decoder(width)}
    return parts | PAPER_TERMS_ALONE | {"without": ["adversarial"] * (recipe == "small"), "pixel_weight": 1.0}


def _caae(recipe: str) -> Arguments:
    """CAAE is defined by its narrow `z`, so even `small` takes the paper's networks."""
    prior = {"code_discriminator": networks.code_discriminator(), "code_weight": 0.1, "variation_weight": 1e-4}
    return _with_gan(recipe) | bottleneck(64 if recipe == "paper" else NARROW, recipe) | prior | {"generator_steps": 1}


_SMALL_TERMS = terms.KeepSurroundings(10), terms.GreyHair(12), terms.Sagging(2), terms.DecoderParsing(0.3)
_HQGM_TERMS = *_SMALL_TERMS, terms.EstimatedAge(0.02), terms.AtOtherAge(), terms.ShrunkFeatures(size=64)
_IPGAN_TERMS = *_SMALL_TERMS, terms.EstimatedAge(0.003), terms.AgeAndRealism(jitter=2), terms.R1Penalty(0.15)
_LARGE_TERMS = terms.KeepSurroundings(3), terms.HairTone(4), terms.DecoderParsing(0.05), terms.AgeHinge()
HQGM_RECIPES = {
    "paper": Recipe(_paper_hqgm, _paper_hqgm_optimizer, batch_size=100, steps=21_000),
    "small": Recipe(_small_hqgm, _small_optimizer, batch_size=16, steps=20_000, anneal=True, extra_terms=_HQGM_TERMS),
}
IPGAN_RECIPES = {
    "paper": Recipe(_paper_ipgan, _paper_ipgan_optimizer, 64, steps=100_000, data_options={"older_partners": True}),
    "small": Recipe(_small_ipgan, _small_optimizer, batch_size=16, steps=30_000, anneal=True, extra_terms=_IPGAN_TERMS),
    "large": large_recipe(_large_ipgan, 30_000, _LARGE_TERMS, momentum=0.7),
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
