"""Reading a user's text: which colour is the hair's, which the skin's, and what is said not to be there.

The text encoder ignores punctuation and knows little of negation, so it is given each colour in the plainest words.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tf_faces.sketch2face import captions
from tf_faces.sketch2face.colours import HAIR, SKIN

_NOUNS = dict.fromkeys(("hair", "haired", "locks", "curls"), "hair")
_NOUNS |= dict.fromkeys(("skin", "skinned", "complexion", "face"), "skin")
_KNOWN = {
    "hair": {word: colour for colour in HAIR for word in captions.wordings(colour)},
    "skin": {word: tone for tone in (*SKIN, "yellow", "rosy") for word in captions.wordings(tone)},
}
_COLOURS = {word for known in _KNOWN.values() for words in known for word in words.split()} - {"and"}
_COLOURS |= {"blue", "green", "purple", "violet", "turquoise"}
# What a colour says of a person when it has no noun of its own.
_ALONE = dict.fromkeys(("blond", "blonde", "brunette", "ginger"), "hair")
_ALONE |= dict.fromkeys(("pale", "tan", "tanned", "fair", "white", "black"), "skin")
_PEOPLE = {*captions.wordings("man"), *captions.wordings("woman"), "person"}
_STYLES = {"long", "short", "cropped", "straight", "wavy", "curly", "thick", "thin", "shoulder", "length"}
_LINKS = {"is", "are", "colour", "color", "coloured", "colored", "tone", ":", "that", "which", "a", "quite"}
_DENIALS = {"not", "no", "never", "without", "neither", "nor", "non"}
_VERBS = {"has", "have", "having", "is", "are", "wears", "wear", "wearing", "in", "he", "she", "his", "her"}
_FILLERS = {"a", "an", "any", "or", "the", "be", "very"}
_BREAKS = {",", ";", ".", "but", "and", "with", "who", "whose"}
_ABSENT = {
    **dict.fromkeys(("glasses", "spectacles", "eyeglasses", "sunglasses"), "no glasses"),
    **dict.fromkeys(("beard", "bearded", "moustache", "mustache", "stubble"), "no beard"),
    **dict.fromkeys(("smile", "smiling", "smiles"), "no smile"),
    **dict.fromkeys(("hat", "cap"), "no hat"),
    **dict.fromkeys(("lipstick", "makeup"), "no lipstick"),
    **{"hair": "no hair", "old": "young", "older": "young", "young": "older", "long": "short hair"},
    **{"short": "long hair", "man": "woman", "woman": "man"},
}
_PHRASES = {("red", "lips"), ("red", "lipstick")}
_INSTEAD = {"hair": ("brown", "black", "blond"), "skin": ("tan", "dark", "pale")}


@dataclass
class Reading:
    """`colours` has the words for the "hair" and the "skin", if any. `undrawn` are phrases that cannot be followed."""

    rest: list[str] = field(default_factory=list)
    colours: dict[str, str] = field(default_factory=dict)
    undrawn: list[str] = field(default_factory=list)

    def naming(self, *parts: str) -> str:
        """The text with the colours of these parts alone."""
        phrases = [f"{self.colours[part]} {part}" for part in parts if part in self.colours]
        return " ".join([*self.rest, *(["with"] if self.rest and phrases else []), " and ".join(phrases)]).strip()


def read(text: str) -> Reading:
    words, reading = _words(text), Reading()
    refused: dict[str, set[str]] = {"hair": set(), "skin": set()}
    taken, denied = set[int](), _denied(words)
    for start, end in _colour_spans(words):
        colour, (owner, own_words) = " ".join(words[start:end]), _owner(words, start, end)
        if owner not in _KNOWN:
            if owner and colour not in ("very", "medium") and (colour, owner) not in _PHRASES:
                reading.undrawn.append(f"{colour} {owner}")
                taken |= set(range(start, end))
            continue
        taken |= {*range(start, end), *own_words}
        names = {_KNOWN[owner].get(each) for each in (colour, words[end - 1])} - {None}
        if start in denied:
            refused[owner] |= set(map(str, names))
        elif names:
            reading.colours[owner] = " ".join(filter(None, [reading.colours.get(owner), colour]))
        else:
            reading.undrawn.append(f"{colour} {owner}")
    for part, unwanted in refused.items():
        if unwanted and part not in reading.colours:
            reading.colours[part] = next(
                (each for each in _INSTEAD[part] if _KNOWN[part][each] not in unwanted), "brown"
            )
    understood = {*_ABSENT, *_DENIALS, *_VERBS, *_FILLERS, *_LINKS, *_NOUNS, *_COLOURS, *_BREAKS}
    reading.undrawn += [f"the lack of {words[at]}" for at in sorted(denied - taken) if words[at] not in understood]
    reading.rest = _rest(words, taken, denied)
    return reading


def _words(text: str) -> list[str]:
    text = re.sub(r"n['\u2019]t\b", " not", text.lower()).replace("salt and pepper", "grey")
    text = re.sub(r"[!?()\n]", ".", re.sub(r"\banything but\b", "not", text))
    text = re.sub(r"\bred-?head(ed)?\b", "red haired", text)
    return re.findall(r"[,;:.]|[^\s,;:.\"/-]+", text)


def _denied(words: Sequence[str]) -> set[int]:
    """The places from each word of denial to the end of its clause, or of its list. "Non" denies one word."""
    places, is_denying, has_object = set(), False, False
    for place, word in enumerate(words):
        if word in _DENIALS:
            is_denying, has_object = True, False
        elif word == ",":
            ending = next((each for each in words[place:] if each in {*_BREAKS, *_VERBS, "or", "nor"} - {","}), "")
            is_denying &= ending in ("or", "nor")
        elif word in _BREAKS or (has_object and (word in _VERBS or words[place - 2] == "non")):
            is_denying = False
        else:
            has_object |= word not in _VERBS | _FILLERS
        if is_denying:
            places.add(place)
    return places


def _colour_spans(words: Sequence[str]) -> list[tuple[int, int]]:
    marks = "".join("c" if word in _COLOURS else " " for word in words)
    return [match.span() for match in re.finditer("c+", marks)]


def _owner(words: Sequence[str], start: int, end: int) -> tuple[str, list[int]]:
    """What a colour is said of, and the places of the words that say no more than that."""
    before = start - 1
    while before >= 0 and words[before] in _LINKS | _STYLES | _DENIALS | _COLOURS | {"and", "or", "but"}:
        before -= 1
    is_predicate = before >= 0 and bool({"is", "are", ":", "colour", "color", "tone"} & {*words[before:start]})
    after = end
    while after < len(words) and words[after] in _STYLES | {"coloured", "colored"}:
        after += 1
    following = words[after] if after < len(words) else "."
    if following in ("and", "or", ",", "nor") and not is_predicate:  # As in "black and curly hair".
        further = next((word for word in words[after + 1 :] if word not in _STYLES | _COLOURS), "")
        if (
            further in _NOUNS
            and (words[after + 1] in _STYLES | _COLOURS or following in ("or", "nor"))
            and not (following == "," and words[end - 1] in _ALONE and words[after + 1] in _COLOURS)
        ):
            return _NOUNS[further], []
    if following in _NOUNS and words[after + 1 : after + 2] not in (["is"], [":"]):
        is_styled = _STYLES & {*words[max(0, start - 2) : after]}
        return _NOUNS[following], [] if is_styled else [after]
    if is_predicate or (before == start - 1 >= 0 and words[before] in _NOUNS.keys() - {"haired", "skinned"}):
        is_styled = _STYLES & {*words[before:end]}
        return _NOUNS.get(words[before], words[before]), [] if is_styled else [*range(before, start)]
    if following in _PEOPLE | _BREAKS | _DENIALS | {"or", *captions.wordings("young"), *captions.wordings("older")}:
        return _ALONE.get(words[end - 1], ""), []
    return following, []


def _rest(words: Sequence[str], taken: set[int], denied: set[int]) -> list[str]:
    """What is left, with each denial in the words that the model was taught."""
    rest: list[str] = []
    for place, word in enumerate(words):
        if place in taken or not re.search(r"\w", word):
            continue
        if place not in denied:
            rest += [word] * (word not in ("does", "do"))
        elif word in _ABSENT and not (word in _NOUNS and words[place - 1] in _STYLES | _COLOURS):
            rest += _ABSENT[word].split()
    while rest and rest[-1] in _BREAKS | _LINKS | {"her", "his", "their", "the", "has", "he", "she"}:
        rest.pop()
    return rest
