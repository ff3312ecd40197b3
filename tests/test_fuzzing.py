"""Whatever our own parsers are given, they answer or raise `InputError`, in one line."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays, scalar_dtypes

from tf_faces.datasets import ages
from tf_faces.errors import InputError
from tf_faces.photos import holes
from tf_faces.sketch2face import reading
from tf_faces.training import run

PIECES = [
    "file",
    "age",
    "sex",
    "1.jpg",
    "2",
    "30-39",
    "70+",
    "1e9",
    "-",
    ",",
    ";",
    "\t",
    '"',
    "\n",
    "\r",
    "\0",
    "\ufeff",
    "²",
]
WORDS = ["not", "no", "hair", "skin", "is", "red", "dark", "and", "or", "long", "very", ",", ":", "n't", "eyes", "İ"]
JSON = st.recursive(
    st.none() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["data_fingerprint", "seed", "\n"]), inner),
    max_leaves=4,
)


def pieced(pieces, glue=""):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=14).map(glue.join)


def answer(parse, *arguments):
    try:
        return parse(*arguments)
    except InputError as error:
        assert "\n" not in str(error)
        return None


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzed")
    for name in ("1.jpg", "2.jpg", "checkpoint.weights.h5"):
        (folder / name).touch()
    return folder


@settings(max_examples=300)
@given(pieced(WORDS, " "))
def test_a_text_gets_no_colour_that_it_does_not_name_unless_it_refuses_one(text):
    said = reading.read(text)
    if "no" not in text.lower() and "n't" not in text.lower():
        assert all(word in text.lower() for colour in said.colours.values() for word in colour.split())


@settings(max_examples=300)
@given(st.sampled_from(["", "file,age\n", "file;age\n1.jpg;"]), pieced(PIECES))
def test_a_list_of_ages_gives_only_ages_that_people_reach(scratch, header, rows):
    (scratch / "ages.csv").write_text(header + rows, encoding="utf-8")
    for example in answer(ages.list_aged, scratch, "all") or ():
        assert 0 <= example.age[0] <= example.age[1] <= 120


@settings(max_examples=300)
@given(arrays(scalar_dtypes(), array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)))
@pytest.mark.filterwarnings("error")
def test_any_array_is_a_hole_of_its_own_size_or_is_refused(mask):
    hole = answer(holes.read, mask)
    assert hole is None or (hole.dtype, hole.shape, hole.any()) == (np.bool_, mask.shape[:2], True)


@given(st.binary(max_size=20) | JSON.map(lambda value: json.dumps(value).encode()))
def test_a_run_folder_with_other_settings_is_refused_and_left_as_it_is(scratch, record):
    (scratch / "run.json").write_bytes(record)
    settings = {"data_fingerprint": "ours"}
    assert answer(run._claim, scratch, settings, scratch / "checkpoint.weights.h5", scratch / "model.keras") is None
    assert (scratch / "run.json").read_bytes() == record
