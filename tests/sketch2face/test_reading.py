import pytest
from hypothesis import given
from hypothesis import strategies as st

from tf_faces.sketch2face import captions
from tf_faces.sketch2face.reading import read


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("an older man with grey hair and dark skin", "an older man with grey hair and dark skin"),
        ("her hair is black and her skin is pale", "black hair and pale skin"),
        ("Hair: dark, skin: fair", "dark hair and fair skin"),
        ("a red-haired, dark-skinned girl", "a girl with red hair and dark skin"),
        ("very pale skin, light brown hair", "light brown hair and very pale skin"),
        ("fair-skinned brunette", "brunette hair and fair skin"),
        ("a blonde woman", "a woman with blonde hair"),
        ("a man who does not have blond hair", "a man with brown hair"),
        ("neither blond nor brown hair", "black hair"),
        ("his hair isn\u2019t grey but black", "black hair"),
        ("he doesn't wear glasses, red lipstick", "he no glasses red lipstick"),
        ("a man with no hair", "a man with no hair"),
        ("No glasses! Blond hair.", "no glasses with blond hair"),
        ("a woman who isn't smiling has blond hair", "a woman who is no smile with blond hair"),
        ("a man without glasses wearing a hat", "a man no glasses wearing a hat"),
        ("no glasses, beard or hat", "no glasses no beard no hat"),
        ("a man with black and white hair", "a man with black white hair"),
        ("a non-blond man", "a man with brown hair"),
        ("anything but blond hair", "brown hair"),
    ],
)
def test_each_colour_goes_to_its_own_part(text, plain):
    said = read(text)
    assert (said.naming("hair", "skin"), said.undrawn) == (plain, [])


def test_a_colour_that_cannot_be_drawn_is_named_and_tints_nothing():
    said = read("pink hair, a white beard, and her eyes are brown")
    assert (said.colours, said.undrawn) == ({}, ["pink hair", "white beard", "brown eyes"])
    assert not {"pink", "white", "brown"} & set(said.rest)


def test_a_denial_that_cannot_be_followed_is_named():
    assert read("a man with no bangs").undrawn == ["the lack of bangs"]


@given(st.lists(st.sampled_from([*captions.vocabulary(), ",", ":", "not", "blue"]) | st.text(max_size=4), max_size=12))
def test_any_text_is_read_and_names_only_the_colours_asked_for(words):
    said = read(" ".join(words))
    assert said.naming() == " ".join(said.rest)
    assert said.colours.keys() <= {"hair", "skin"}
    for part, colour in said.colours.items():
        assert said.naming(part).endswith(f"{colour} {part}")
