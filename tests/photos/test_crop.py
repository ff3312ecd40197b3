import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tf_faces.photos.crop import Square, cut, enlarge, feather, paste, resize

PICTURE = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
squares = st.builds(Square, st.integers(-40, 40), st.integers(-40, 40), st.integers(1, 50))


@given(squares)
def test_a_cut_is_a_slice_of_the_edge_padded_picture(square):
    padded = np.pad(PICTURE, ((100, 100), (100, 100), (0, 0)), "edge")
    expected = padded[100 + square.top :, 100 + square.left :][: square.side, : square.side]
    assert np.array_equal(cut(PICTURE, square), expected)


@given(squares)
def test_pasting_a_cut_back_changes_nothing(square):
    picture = PICTURE.copy()
    paste(picture, cut(PICTURE, square), square)
    assert np.array_equal(picture, PICTURE)


@given(squares)
def test_an_unfaded_paste_changes_exactly_its_square(square):
    picture = np.zeros_like(PICTURE)
    paste(picture, np.full((square.side, square.side, 3), 255, np.uint8), square, fade=0)
    y, x = np.indices(picture.shape[:2])
    inside = (square.left <= x) & (x < square.left + square.side) & (square.top <= y) & (y < square.top + square.side)
    assert np.array_equal(picture[..., 0], 255 * inside)


@given(st.integers(1, 20), st.integers(1, 30), st.integers(1, 8))
def test_enlarging_is_pillows_bicubic(height, width, factor):
    picture = PICTURE[:height, :width]
    exact = factor in (1, 2, 4)  # Their weights need no rounding.
    np.testing.assert_allclose(enlarge(picture, factor), resize(picture, width * factor, height * factor), 0, 1 - exact)


def test_a_paste_has_no_step_at_its_edge():
    picture = np.zeros((200, 200, 3), np.uint8)
    paste(picture, np.full((128, 128, 3), 20, np.uint8), Square(30, 30, 128))
    assert picture[94, 94, 0] == 20
    assert picture[94, 30, 0] == 0
    assert np.abs(np.diff(picture.astype(int), axis=1)).max() <= 2


@given(st.integers(1, 60), st.floats(0, 30))
def test_feathering_is_positive_and_symmetric(side, width):
    weights = feather(side, width)
    assert 0 < weights.min() <= weights.max() <= 1
    np.testing.assert_allclose(weights, weights[::-1, ::-1])
