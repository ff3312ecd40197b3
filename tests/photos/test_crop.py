import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tf_faces.photos.crop import Square, cut, enlarge, feather, resize, vignette

PICTURE = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
squares = st.builds(Square, st.integers(-40, 40), st.integers(-40, 40), st.integers(1, 50))


@given(squares)
def test_a_cut_is_a_slice_of_the_edge_padded_picture(square):
    padded = np.pad(PICTURE, ((100, 100), (100, 100), (0, 0)), "edge")
    expected = padded[100 + square.top :, 100 + square.left :][: square.side, : square.side]
    assert np.array_equal(cut(PICTURE, square), expected)


@given(st.integers(1, 20), st.integers(1, 30), st.integers(1, 8))
def test_enlarging_is_pillows_bicubic(height, width, factor):
    picture = PICTURE[:height, :width]
    exact = factor in (1, 2, 4)  # Their weights need no rounding.
    np.testing.assert_allclose(enlarge(picture, factor), resize(picture, width * factor, height * factor), 0, 1 - exact)


def test_a_vignette_is_whole_in_the_middle_and_has_no_step_or_corner():
    weights = vignette(128, 16)[..., 0]
    assert weights[30:98, 30:98].min() == 1
    assert weights[0].max() < 0.01
    assert weights[:12, :12].max() == 0
    assert np.abs(np.diff(weights)).max() < 0.1


@given(st.integers(1, 60), st.floats(0, 30))
def test_feathering_is_positive_and_symmetric(side, width):
    weights = feather(side, width)
    assert 0 < weights.min() <= weights.max() <= 1
    np.testing.assert_allclose(weights, weights[::-1, ::-1])
