"""Generated captions, varied in wording, order and completeness."""

import re
from random import Random

from tf_faces.sketch2face.traits import KINDS, REFUTED, Traits


def _choices(**wordings: str) -> dict[str, list[str]]:
    return {name.replace("_", " "): text.split("|") for name, text in wordings.items()}


_WORDS = _choices(
    man="man|man|man|male|guy|gentleman|boy",
    woman="woman|woman|woman|female|lady|girl",
    young="young|young|youthful|younger|young adult|teenage",
    older="older|older|old|middle-aged|elderly|mature|senior",
    black="black|black|black|black|black-colored|dark|jet black|raven|blackish|darker",
    brown="brown|brown|brown|brown|brown-coloured|brunette|chestnut|brownish|dark brown|light brown",
    blond="blond|blond|blond|blonde|blonde|fair|golden|yellow|light|sandy|platinum blonde|light blond|dark blonde"
    "|blondish|lighter",
    grey="grey|grey|grey|gray|gray|gray|silver|white|greying|graying|light grey|dark gray|salt and pepper"
    "|greyish|grayish",
    red="red|red|ginger|auburn|reddish|copper|orange|dark red",
    short="short|short|cropped",
    long="long|long|shoulder-length",
    straight="straight",
    wavy="wavy|curly",
    pale="pale|pale|very fair|very light|very pale|porcelain|white",
    light="light|light|fair|fair|white|lighter",
    medium="medium|tan|tanned|olive|light brown",
    dusky="brown|brown|brownish|darker|bronze|dusky|medium brown",
    dark="dark|dark|dark|black|dark brown|very dark|darker|deep brown",
    yellow="yellow|yellow|yellowish|golden|warm",
    rosy="rosy|pink|ruddy|pinkish",
)
_THINGS = _choices(
    bald="no hair|a bald head|a shaved head",
    glasses="glasses|glasses|eyeglasses|spectacles|sunglasses|a pair of glasses",
    no_glasses="no glasses|no spectacles",
    hat="a hat|a hat|a cap|a beanie",
    no_hat="no hat|no cap",
    beard="a beard|a beard|a goatee|stubble|facial hair|a beard and moustache",
    moustache="a moustache|a mustache",
    no_beard="no beard|no facial hair|a clean-shaven face",
    smiling="a smile|a grin|a happy expression",
    unsmiling="no smile|a serious expression|a neutral expression",
    lipstick="lipstick|lipstick|red lipstick|red lips|makeup|make-up",
    no_lipstick="no lipstick|no makeup",
)
_ADJECTIVES = _choices(
    black="black-haired|dark-haired",
    brown="brunette|brunette|brown-haired",
    blond="blond|blonde|blonde|fair-haired|blond-haired|blonde-haired",
    grey="grey-haired|gray-haired|white-haired|silver-haired",
    red="redhead|red-haired|ginger|redheaded|red-headed",
    bald="bald|bald|balding",
    pale="pale|pale-skinned",
    light="light-skinned|fair-skinned|fair|white",
    medium="tanned|tan|olive-skinned",
    dusky="brown-skinned",
    dark="dark-skinned|dark-skinned|black",
    beard="bearded",
    no_beard="clean-shaven",
    smiling="smiling|happy",
    unsmiling="serious|not smiling",
)
_FRAMES = _choices(
    hair="{} hair|{} hair|{} hair|{} hair|{} hair|{} locks|{} curls",
    skin="{} skin|{} skin|{} skin|{} skin|a {} complexion|a {} skin tone|a {} face",
    hair_sentence="{their} hair is {}|hair: {}|hair colour: {}|hair color {}|the hair is {}"
    "|whose hair is {}|and {their} hair is {}",
    skin_sentence="{their} skin is {}|and {their} skin is {}|skin: {}|skin tone: {}|skin color {}"
    "|skin colour is {}|{their} complexion is {}",
    opening="a photo of|a portrait of|a picture of|this is|it's|the face of|a colour photo of|an image of|please draw",
    link="with|with|with|with|who has|that has|having|{they} has|{they}'s got",
    wearing="wearing|in|wears|who is wearing",
    stray="{their} {1} are {0}|and {their} {1} are {0}|whose {1} are {0}|{1}: {0}|the {1} is {0}|{1} colour {0}"
    "|{unknown} years old|{unknown} {unknown} {unknown}|in {their} {unknown}|on a {0} {1}",
    lacking="without|not wearing",
)
# These stay out of the vocabulary, so that the model learns that the colour before an unknown word is not the hair's.
UNSEEN = ("eyes", "shirt", "jacket", "background", "lovely")
_STRAY_COLOURS = ("black", "brown", "dark", "grey", "gray", "white", "red", "light", "yellow", "pink", "lovely")
_LINKS = "year a an and person someone he she they his her their also but"
_MENTIONS = {"sex": 0.8, "age": 0.5, "hair": 0.85, "skin": 0.8, "tint": 0.3, "length": 0.25, "wave": 0.25}


def vocabulary() -> list[str]:
    """Every word that a caption can hold, but for `UNSEEN`."""
    wordings = [text for table in (_WORDS, _THINGS, _ADJECTIVES, _FRAMES) for texts in table.values() for text in texts]
    return sorted(set(re.findall("[a-z]+", re.sub("{.*?}", "", " ".join([*wordings, _LINKS])))))


def wordings(trait: str) -> list[str]:
    """The words in which a caption gives a sex, an age or a colour."""
    return _WORDS[trait]


def mentioned(traits: Traits, random: Random) -> Traits:
    """Some of the traits, as a person would give them: most often the colours, and seldom what is absent."""
    keenness = random.choice((0.5, 1, 1, 1, 1.5, 2.5, 20))

    def chance(kind: str, value: str) -> float:
        return keenness * _MENTIONS.get(kind, 0.06 if value.startswith(("no ", "un")) else 0.45)

    return {kind: value for kind, value in traits.items() if random.random() < chance(kind, value)}


def write(said: Traits, random: Random, noisy: bool = False) -> str:
    """A caption that says exactly this. A `noisy` one also has words that tell the model nothing."""
    pick, rest = random.choice, dict(said)
    sex, adjectives, things, sentences = rest.pop("sex", ""), list[str](), list[str](), list[str]()
    they, their = {"man": ("he", "his"), "woman": ("she", "her")}.get(sex, ("they", "their"))
    if age := rest.pop("age", ""):
        adjectives.append(pick(_WORDS[age]))
    for kind, value in list(rest.items()):
        if value in _ADJECTIVES and random.random() < (0.6 if value == "bald" else 0.22):
            adjectives.append(pick(_ADJECTIVES[rest.pop(kind)]))
    for part, kinds in (("hair", ("length", "wave", "hair")), ("skin", ("skin", "tint"))):
        if words := [pick(_WORDS[rest.pop(kind)]) for kind in kinds if rest.get(kind) in _WORDS]:
            if noisy and random.random() < 0.12:
                words.insert(random.randint(0, len(words)), UNSEEN[-1])
            frame, place = (f"{part} sentence", sentences) if random.random() < 0.18 else (part, things)
            place.append(pick(_FRAMES[frame]).format(" ".join(words), their=their))
    for kind, value in rest.items():
        thing = pick(_THINGS[value])
        if noisy and value in ("glasses", "hat", "beard", "moustache") and random.random() < 0.25:
            thing = re.sub("^(a )?", rf"\1{pick(_STRAY_COLOURS)} ", thing)
        if kind in ("glasses", "hat", "lipstick", "beard") and random.random() < 0.4:
            frame = "lacking" if thing.startswith("no ") else "wearing"
            sentences.append(f"{pick(_FRAMES[frame])} {thing.removeprefix('no ')}")
        else:
            things.append(thing)
    if noisy:
        _add_noise(said, their, random, adjectives, things, sentences)
    for words in (adjectives, things, sentences):
        random.shuffle(words)

    noun = pick(_WORDS[sex]) if sex else pick(("person", "") if adjectives else ("person", "someone", "", ""))
    subject = " ".join(filter(None, [*adjectives, noun]))
    if noun not in ("", "someone") and random.random() < 0.7:
        subject = f"{'an' if subject[0] in 'aeiou' else 'a'} {subject}"
        subject = f"{pick(_FRAMES['opening'])} {subject}" if random.random() < 0.15 else subject
    listed = pick((" and ",) * 6 + (", ",) * 3 + (" but ", " and also "))
    listed = listed.join(filter(None, [", ".join(things[:-1]), *things[-1:]]))
    if subject and listed and random.random() < 0.75:
        subject, listed = f"{subject} {pick(_FRAMES['link']).format(they=they)} {listed}", ""
    parts = [subject, listed, *sentences]
    if random.random() < 0.25:
        random.shuffle(parts)
    return ", ".join(filter(None, parts))


def _add_noise(
    said: Traits, their: str, random: Random, adjectives: list[str], things: list[str], sentences: list[str]
) -> None:
    """Phrases that look like traits, and say nothing of any."""
    pick, (*nouns, unknown) = random.choice, UNSEEN
    while random.random() < 0.35 and len(things) + len(sentences) < 8:
        colour, noun = pick(_STRAY_COLOURS), pick(nouns)
        if random.random() < 0.6:
            pick((things, things, sentences)).append(f"{pick(('', '', 'a '))}{colour} {noun}")
        else:
            sentences.append(pick(_FRAMES["stray"]).format(colour, noun, their=their, unknown=unknown))
    for part in ("hair", "skin"):
        if part not in said and random.random() < 0.15:
            things.append(f"{unknown} {part}")
    if random.random() < 0.07:
        other = pick(REFUTED[said["hair"]] if "hair" in said else KINDS["hair"])
        sentences.append(f"not {pick(_ADJECTIVES[other])}")
    if random.random() < 0.15:
        adjectives.append(pick((unknown, unknown, f"{unknown}-year-old")))
