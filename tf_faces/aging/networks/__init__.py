"""The networks of both models and every recipe.

Each takes a dictionary, and asks by name for what it needs: the `face`, its age `label`, or anything that the
encoder returned. An encoder returns `z` at least, and a decoder returns `aged` and perhaps `parsing` and `flow`. A
BEGAN discriminator returns a picture. Any other returns maps of logits, with a channel for each age group: one map,
or lists of them under `age` and `realism`, of which only the first are taught to refuse a real face of the wrong age.
The `large` recipe's decoder also returns the face as `moved` by a `shift`. See `portraits.critics` for its verdicts.
"""

from tf_faces.aging.networks.common import SIZE, as_heads
from tf_faces.aging.networks.large import large_decoder, large_encoder
from tf_faces.aging.networks.paper import (
    code_discriminator,
    paper_autoencoder,
    paper_decoder,
    paper_discriminator,
    paper_encoder,
)
from tf_faces.aging.networks.small import small_autoencoder, small_decoder, small_discriminator, small_encoder

__all__ = [
    "SIZE",
    "as_heads",
    "code_discriminator",
    "large_decoder",
    "large_encoder",
    "paper_autoencoder",
    "paper_decoder",
    "paper_discriminator",
    "paper_encoder",
    "small_autoencoder",
    "small_decoder",
    "small_discriminator",
    "small_encoder",
]
