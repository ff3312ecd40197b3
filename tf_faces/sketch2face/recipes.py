"""The `paper` and `small` recipes, of the joint embedding and of the GAN."""

from functools import partial
from typing import Any

import keras

from tf_faces.models.recipe import Recipe
from tf_faces.sketch2face import networks
from tf_faces.sketch2face.terms import GeneratorParsing, PatchesToo, StressedFeatures, StressedL1
from tf_faces.sketch2face.text import TextEncoder
from tf_faces.training.losses import Sharpness
from tf_faces.training.muon import ConvMuon, matmul_dtype_for

_PAPER_DATA = {"size": networks.PAPER_SIZE, "styles": ["filter"], "studio": False}


def _paper_encoders() -> dict[str, Any]:
    return {"text_encoder": TextEncoder(networks.PAPER_TEXT), "image_encoder": networks.paper_image_encoder()}


def _paper() -> dict[str, Any]:
    return _paper_encoders() | {
        "generator": networks.paper_generator(),
        "trunk": networks.paper_trunk(),
        "matcher": networks.paper_matcher(),
    }


def _paper_optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
    return keras.optimizers.Adam(2e-4, beta_1=0.5)


def _small_encoders() -> dict[str, Any]:
    return {
        "text_encoder": partial(TextEncoder, networks.SMALL_TEXT, width=96, capacity=2000),
        "image_encoder": partial(networks.small_image_encoder),
    }


def _small() -> dict[str, Any]:
    return _small_encoders() | {
        "generator": partial(networks.small_generator),
        "trunk": networks.small_trunk(),
        "matcher": networks.small_matcher(),
        "pixel_weight": 1.0,
        "adversarial_weight": 0.03,
    }


def _small_optimizer(player: str, compute_dtype: str) -> keras.Optimizer:
    matmul_dtype = matmul_dtype_for(compute_dtype)
    if player == "discriminator":
        return ConvMuon(1e-3, matmul_dtype, 0.5, beta_1=0.5, beta_2=0.99, weight_decay=0.1)
    rate = 1.5e-3 if player == "generator" else 2e-3
    return ConvMuon(rate, matmul_dtype, 0.9, beta_2=0.99, epsilon=1e-9, weight_decay=0.1)


_SMALL_TERMS = StressedL1(), PatchesToo(), GeneratorParsing(0.1), StressedFeatures(0.7), Sharpness(0.7)
EMBEDDING_RECIPES = {
    "paper": Recipe(_paper_encoders, _paper_optimizer, batch_size=64, steps=50_000, data_options=_PAPER_DATA),
    "small": Recipe(_small_encoders, _small_optimizer, batch_size=32, steps=3_000, anneal=True),
}
RECIPES = {
    "paper": Recipe(_paper, _paper_optimizer, batch_size=64, steps=1_000_000, data_options=_PAPER_DATA),
    "small": Recipe(_small, _small_optimizer, batch_size=32, steps=9_000, anneal=True, extra_terms=_SMALL_TERMS),
}
