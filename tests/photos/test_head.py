import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.support import portrait, psnr
from tf_faces.photos.detect import detect
from tf_faces.photos.head import Head

places = st.floats(-5, 105)


@given(places, places, st.floats(20, 150), st.floats(-1, 1))
def test_a_change_lands_where_the_cut_came_from(x, y, side, tilt):
    head = Head(np.array([x, y]), side, tilt)
    ramps = np.dstack([*np.meshgrid(2 * np.arange(100), 2 * np.arange(100)), np.full((100, 100), 100)]).astype(np.uint8)
    canvas = np.zeros_like(ramps)
    head.add(canvas, head.cut(ramps, 64).astype(np.float32))
    rows, columns = np.mgrid[:100, :100]
    inside = np.hypot(columns - x, rows - y) < 0.4 * side - 2
    assert inside.any() or side < 40
    assert np.abs(canvas.astype(int) - ramps)[inside].max(initial=0) <= 3
    assert not canvas[np.hypot(columns - x, rows - y) > 0.8 * side + 4].any()


def test_a_tilted_head_is_cut_upright():
    tilted = np.array(Image.fromarray(portrait()).rotate(20, Image.Resampling.BICUBIC))
    upright, turned = (Head.of(detect([photo])[0][0]) for photo in (portrait(), tilted))
    assert abs(np.degrees(upright.tilt - turned.tilt) - 20) < 6
    assert psnr(upright.cut(portrait(), 32), turned.cut(tilted, 32)) > 16


def test_overlapping_heads_share_each_pixel():
    pair = [Head(np.array([x, 50.0]), 100, 0) for x in (50, 90)]
    canvas = np.zeros((100, 140, 3), np.uint8)
    for head in pair:
        head.add(canvas, np.full((100, 100, 3), 100, np.float32) * head.share(pair, 100))
    assert np.abs(canvas[40:60, 10:130].astype(int) - 100).max() <= 1


def test_a_point_of_a_cut_is_placed_where_its_pixel_came_from():
    ramps = np.dstack([*np.indices((250, 250))[::-1], np.zeros((250, 250))]).astype(np.uint8)
    head, shares = Head(np.array([120.0, 130.0]), 150, 0.4), (np.dstack(np.indices((32, 32))[::-1]) + 0.5) / 32
    assert np.abs(head.place(shares) - 0.5 - head.cut(ramps, 32)[..., :2]).mean() < 0.4


def test_a_flow_moves_the_pictures_own_pixels_along_the_heads_axes():
    picture = np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8)
    moved = picture.copy()
    Head(np.array([50.0, 50.0]), 64, np.pi / 2).move(moved, np.tile([1.5, 0.0], (32, 32, 1)))
    assert np.array_equal(moved[25:75, 25:75], picture[28:78, 25:75])
    assert np.array_equal(moved[:15], picture[:15])


@given(places, places, st.floats(20, 150), st.floats(-3, 3))
def test_locating_undoes_placing(x, y, side, tilt):
    head, shares = Head(np.array([x, y]), side, tilt), np.array([[0.1, 0.7], [1.2, -0.3]])
    np.testing.assert_allclose(head.locate(head.place(shares)), shares, atol=1e-9)


@given(places, places, st.floats(100, 900), st.floats(-3, 3))
def test_a_portrait_puts_the_eyes_and_mouth_in_their_places(x, y, side, tilt):
    usual = np.array([(0.375, 0.474), (0.625, 0.474), (0.5, 0.6), (0.4, 0.734), (0.6, 0.734)])
    landmarks = Head(np.array([x, y]), side, tilt).place(usual)
    np.testing.assert_allclose(Head.portrait(landmarks, 256).locate(landmarks), usual, atol=0.05)


def test_a_head_of_nearly_the_right_size_is_not_resampled():
    landmarks = np.array([(90, 110), (151, 113), (120, 140), (95, 175), (145, 176)], float)
    assert np.array_equal(Head.portrait(landmarks, 256).cut(portrait(), 256)[20:, 20:], portrait()[10:246, 12:248])
