"""What a caption can say of a face, what is true of each face, and what plainly is not."""

from collections.abc import Iterable, Mapping
from random import Random

import numpy as np

from tf_faces.datasets.celeba import ATTRIBUTES
from tf_faces.sketch2face.colours import HAIR, SKIN, Colouring

Traits = Mapping[str, str]
KINDS = {
    "sex": ("man", "woman"),
    "age": ("young", "older"),
    "hair": (*HAIR, "bald"),
    "length": ("short", "long"),
    "wave": ("straight", "wavy"),
    "skin": tuple(SKIN),
    "tint": ("yellow", "rosy"),
    "glasses": ("glasses", "no glasses"),
    "hat": ("hat", "no hat"),
    "beard": ("beard", "moustache", "no beard"),
    "smile": ("smiling", "unsmiling"),
    "lipstick": ("lipstick", "no lipstick"),
}
KIND_OF = {value: kind for kind, values in KINDS.items() for value in values}

# Either may be said of one face, so neither makes a wrong text for the other.
_NEAR = {("brown", "red"), ("bald", "grey"), ("beard", "moustache"), *zip(SKIN, list(SKIN)[1:], strict=False)}
REFUTED = {
    value: [other for other in KINDS[kind] if other != value and not {(value, other), (other, value)} & _NEAR]
    for value, kind in KIND_OF.items()
}
_PLACES = {value: place for place, value in enumerate(KIND_OF)}
_CELEBA_PAIRS = {
    "Male": ("woman", "man"),
    "Young": ("older", "young"),
    "Eyeglasses": ("no glasses", "glasses"),
    "Wearing_Hat": ("no hat", "hat"),
    "No_Beard": ("beard", "no beard"),
    "Smiling": ("unsmiling", "smiling"),
    "Wearing_Lipstick": ("no lipstick", "lipstick"),
}
_CELEBA_ONES = {
    "Brown_Hair": "brown",
    "Black_Hair": "black",
    "Blond_Hair": "blond",
    "Gray_Hair": "grey",
    "Bald": "bald",
    "Straight_Hair": "straight",
    "Wavy_Hair": "wavy",
    "Mustache": "moustache",
    "Goatee": "beard",
}
_HAIR_SLACK = 6


def celeba_labels(attributes: bytes) -> list[str]:
    """Of two of one kind, the later counts."""
    flags = dict(zip(ATTRIBUTES, attributes, strict=True))
    labels = [pair[flags[name]] for name, pair in _CELEBA_PAIRS.items()]
    return labels + [label for name, label in _CELEBA_ONES.items() if flags[name]]


def traits_of(look: Colouring, labels: Iterable[str] = ()) -> Traits:
    """A dataset's labels, and measurements for the rest. What is in doubt is left out."""
    measured = {
        "glasses": _either(look.glasses, 0.001, 0.008, "no glasses", "glasses"),
        "hat": _either(look.hat, 0.005, 0.05, "no hat", "hat"),
        "length": look.hair_name and _either(look.low_hair, 0.005, 0.08, "short", "long"),
    }
    if look.has_colour:
        measured |= {"hair": look.hair_name, "skin": look.skin_name}
        measured["tint"] = _either(look.hue, 43, 60, "rosy", "yellow") if look.skin[0] > 58 else None
    traits = measured | {KIND_OF[label]: label for label in labels}
    hair, distances = traits.get("hair"), look.hair_distances
    if hair == "bald":
        traits |= {"length": None, "wave": None}
    elif hair == "brown" and look.hair_name == "red":
        traits["hair"] = "red"
    elif hair and distances[hair] > min(distances.values()) + _HAIR_SLACK:  # The light hides the labelled colour.
        traits["hair"] = None
    return {kind: value for kind, value in traits.items() if value}


def _either(amount: float, low: float, high: float, under: str, over: str) -> str | None:
    return under if amount < low else over if amount > high else None


def contradicted(said: Traits, traits: Traits, random: Random) -> Traits:
    """`said`, with a colour or two made plainly false, or now and then something else."""
    colours = [kind for kind in ("hair", "skin") if kind in traits]
    if colours and random.random() < 0.75:
        kinds = random.sample(colours, random.randint(1, len(colours)))
    else:
        kinds = [random.choice(list(traits))]
    return {**said, **{kind: random.choice(REFUTED[traits[kind]]) for kind in kinds}}


def claims(said: Traits) -> np.ndarray:
    """A text mismatches a face where the product of its `claims` and the face's `denials` is not zero."""
    return _marked(said.values())


def denials(traits: Traits) -> np.ndarray:
    return _marked(other for value in traits.values() for other in REFUTED[value])


def _marked(values: Iterable[str]) -> np.ndarray:
    marks = np.zeros(len(_PLACES), np.float32)
    marks[[_PLACES[value] for value in values]] = 1
    return marks
