import numpy as np
import pytest

from tests.support import write_portraits
from tf_faces.aging.recognition import Recognition, cross_validated
from tf_faces.errors import InputError

PEOPLE = np.arange(10).repeat(10)


def photos(spread):
    random = np.random.default_rng(0)
    return (random.normal(size=(10, 200))[PEOPLE] + spread * random.normal(size=(100, 200)))[:, None]


def test_people_who_differ_are_told_apart():
    assert cross_validated(photos(0.5), PEOPLE) == 1


def test_exact_copies_change_nothing_so_no_tested_photo_leaks_into_training():
    assert 0.2 < cross_validated(photos(6), PEOPLE) == cross_validated(photos(6).repeat(4, axis=1), PEOPLE) < 0.9


def test_copies_that_show_the_person_better_help():
    assert cross_validated(np.hstack([photos(6), photos(0.5)]), PEOPLE) > cross_validated(photos(6), PEOPLE) + 0.05


def test_one_person_is_refused(tmp_path):
    with pytest.raises(InputError, match="two people with 5 photos each"):
        Recognition(write_portraits(tmp_path, 5), 100)
