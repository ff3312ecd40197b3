"""The paper's protocol, which is MSE, SSIM and PSNR given the true caption, and tests of whether the text decides."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import tensorflow as tf

from tf_faces.errors import NoFaceError
from tf_faces.evaluation.candidates import Candidate
from tf_faces.evaluation.perceptual import of_batches
from tf_faces.evaluation.scores import Scores
from tf_faces.models import metrics
from tf_faces.models.resample import resize
from tf_faces.models.wiring import Tensors
from tf_faces.priors import parser, vgg
from tf_faces.sketch2face.colours import SKIN, Colouring, measure
from tf_faces.sketch2face.data import from_examples
from tf_faces.sketch2face.embedding import mismatches
from tf_faces.sketch2face.examples import Examples
from tf_faces.sketch2face.losses import compatibility
from tf_faces.sketch2face.model import TGAN
from tf_faces.sketch2face.portraits import Portrait, load_portraits
from tf_faces.sketch2face.sketches import STYLES
from tf_faces.storage.files import PathLike
from tf_faces.training.losses import l1

Columns = dict[str, np.ndarray]
HAIR_ASKED = ("black", "blond", "brown", "grey")
_BATCH, _RIVALS = 50, 10
_VGG_LAYERS = ("conv1_2", "conv2_2", "conv3_3", "conv4_3")
_TINT = (0.88, 0.68, 0.58)
_GROUPS: dict[str, Callable[[Portrait], bool]] = {
    "frontal": lambda portrait: not _is_turned(portrait),
    "turned": lambda portrait: _is_turned(portrait),
    "well lit": lambda portrait: portrait.look.highlight >= 75,
    "dim": lambda portrait: portrait.look.highlight < 75,
    "hat": lambda portrait: portrait.traits.get("hat") == "hat",
    "glasses": lambda portrait: portrait.traits.get("glasses") == "glasses",
} | {
    f"{word} skin": partial(lambda tone, portrait: portrait.traits.get("skin") == tone, tone)
    for tone, word in zip(SKIN, ("dark", "brown", "tan", "light", "pale"), strict=True)
}


def evaluate(
    path: PathLike, model: Any = None, split: str = "test", limit: int | None = 1000, perceptual: bool = False
) -> Scores:
    """Mean scores over the first `limit` faces of a split, then for groups of them, then for training samples.

    Where the sketches are artists', ImageNet's VGG-16 is downloaded once. `model` may be any Keras model or function
    from a dictionary of `sketch` and `text` to photos. `perceptual` adds `evaluation.perceptual.scores`.
    """
    network, portraits = Candidate.of(model, TGAN), load_portraits(path, split, limit)
    table = score(network, portraits)
    scores = {split: means(table)}
    if perceptual:
        batches = in_batches(network, portraits)
        scores[split] |= of_batches(
            [(each["photo"], _drawn(network, each["sketch"], each["text"])) for each in batches]
        )
    for name, belongs in _GROUPS.items():
        if any(chosen := [belongs(portrait) for portrait in portraits]):
            scores[name] = means({column: values[chosen] for column, values in table.items()})
    try:
        seen = load_portraits(path, "train", limit)
    except NoFaceError:
        return scores
    return scores | {"training samples": means(gathered(network, seen, [fidelity]))}


def score(model: Candidate, portraits: Sequence[Portrait]) -> Columns:
    """Each score for each face, or NaN where it does not apply."""
    tests = [fidelity, obedience, *[_likeness] * all(each.sketch for each in portraits)]
    return gathered(model, portraits, tests) | _retrieval(model, portraits)


def means(table: Columns) -> dict[str, float]:
    row = {name: float(np.nanmean(values)) for name, values in table.items() if not np.isnan(values).all()}
    ratios = [row.pop(layer) / row.pop(f"tinted_{layer}") for layer in _VGG_LAYERS if layer in row]
    return {"faces": len(table["psnr"]), **row} | ({"vgg_gain": 1 - float(np.mean(ratios))} if ratios else {})


def in_batches(model: Candidate, portraits: Sequence[Portrait], as_trained: bool = False) -> tf.data.Dataset:
    """Photos keep their own backgrounds, unless `as_trained`."""
    return for_recipe(model.ours.recipe if model.ours else "small", model.size, portraits, as_trained)


def for_recipe(recipe: str, size: int, portraits: Sequence[Portrait], as_trained: bool) -> tf.data.Dataset:
    options = TGAN.recipes[recipe].data_options
    studio = as_trained and options.get("studio", True)
    return from_examples(Examples(portraits, False, size, options.get("styles", [*STYLES]), studio), _BATCH)


def gathered(
    model: Candidate, portraits: Sequence[Portrait], tests: Sequence[Callable[..., Columns]], as_trained: bool = False
) -> Columns:
    rows = []
    for number, batch in enumerate(in_batches(model, portraits, as_trained)):
        chosen, result = portraits[number * _BATCH :][:_BATCH], _drawn(model, batch["sketch"], batch["text"])
        rows.append({name: each for test in tests for name, each in test(model, chosen, batch, result).items()})
    return {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}


def _drawn(model: Candidate, sketches: tf.Tensor, texts: tf.Tensor) -> tf.Tensor:
    return model({"sketch": sketches, "text": texts})


def fidelity(model: Candidate, portraits: Sequence[Portrait], batch: Tensors, result: tf.Tensor) -> Columns:
    real = metrics.quantised(batch["photo"])
    error = np.mean(np.square(255 * (real - result)), axis=(1, 2, 3))
    return {"psnr": metrics.psnr(real, result), "ssim": metrics.ssim(real, result), "mse": error}


def obedience(model: Candidate, portraits: Sequence[Portrait], batch: Tensors, result: tf.Tensor) -> Columns:
    """Whether asking for a colour gives it. `*_against` counts only requests that contradict the photo.

    `lightening` is how much lighter the skin is under the true caption than in the photo.
    """

    def asked(wish: str) -> list[Colouring]:
        texts = [f"a {portrait.traits.get('sex', 'person')} with {wish}" for portrait in portraits]
        return looks_of(_drawn(model, batch["sketch"], tf.constant(texts)))

    obeyed = {name: np.array([look.hair_name == name for look in asked(f"{name} hair")]) for name in HAIR_ASKED}
    hair = np.stack(list(obeyed.values()), axis=1)
    own = np.array([each.traits.get("hair") or each.look.hair_name or "" for each in portraits])
    shows = np.where([each.look.hair_name is not None for each in portraits] & (own != "bald"), 1, np.nan)
    contrary = own[:, None] != HAIR_ASKED
    light, dark = (np.array([look.skin[0] for look in asked(f"{name} skin")]) for name in ("light", "dark"))
    tone = np.array([portrait.look.skin[0] for portrait in portraits])
    return {
        "hair": shows * hair.mean(axis=1),
        "hair_against": shows * np.average(hair, axis=1, weights=contrary),
        **{name: shows * each for name, each in obeyed.items()},
        "skin": 1.0 * (light > dark),
        "skin_against": 1.0 * np.where(tone < SKIN["dusky"], light > tone, dark < tone),
        "lightening": np.array([look.skin[0] for look in looks_of(result)]) - tone,
    }


@cache
def _parser() -> Callable[[tf.Tensor], tf.Tensor]:
    return tf.function(partial(parser.parse_heads, parser.pretrained()), reduce_retracing=True)


def looks_of(heads: tf.Tensor) -> list[Colouring]:
    """The colours of results, of range 0–1, under the parser's masks."""
    pixels = np.rint(255 * np.asarray(heads)).astype(np.uint8)
    return list(map(measure, pixels, np.asarray(_parser()(heads))))


@cache
def _vgg() -> Callable[[tf.Tensor], Tensors]:
    return tf.function(vgg.features("imagenet", _VGG_LAYERS), reduce_retracing=True)


def _likeness(model: Candidate, portraits: Sequence[Portrait], batch: Tensors, result: tf.Tensor) -> Columns:
    """The mean absolute difference from the photo's VGG-16 maps, of the result and of the tinted sketch."""
    real, *rivals = (_vgg()(resize(each, 128)) for each in (batch["photo"], result, batch["sketch"] * _TINT))
    named = zip(("", "tinted_"), rivals, strict=True)
    return {prefix + layer: l1(real[layer], maps[layer]) for prefix, maps in named for layer in real}


def _retrieval(model: Candidate, portraits: Sequence[Portrait]) -> Columns:
    """Whether a photo prefers its own caption to those of ten other faces, each of which is false of it."""
    ours = model.ours
    if not (ours and ours.text_encoder and ours.image_encoder):
        return {}
    hits, random = [], np.random.default_rng(0)
    for batch in in_batches(model, portraits, as_trained=True):
        scores = compatibility(
            tf.cast(ours.image_encoder(batch["photo"]), tf.float32), ours.text_encoder(batch["text"])
        )
        for own, (row, wrong) in enumerate(zip(scores.numpy(), mismatches(batch)[0].numpy(), strict=True)):
            rivals = random.permutation(row[wrong])[:_RIVALS]
            hits.append(row[own] > rivals.max() if len(rivals) == _RIVALS else np.nan)
    return {"retrieval": np.array(hits, float)}


def _is_turned(portrait: Portrait) -> bool:
    left, right, nose = portrait.crop.landmarks[:3, 0]
    return bool(abs(nose - (left + right) / 2) > 0.25 * (right - left))
