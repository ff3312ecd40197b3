import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.support import portrait
from tf_faces.errors import InputError
from tf_faces.photos import holes, io

HOLE = cv2.circle(np.zeros((256, 256), np.uint8), (120, 100), 30, 1, -1) > 0
WHITE = np.uint8(255) * HOLE
FULL, NONE = np.full_like(WHITE, 255), np.zeros_like(WHITE)
SAVED = {
    "bits.png": HOLE,
    "labels.png": HOLE.view(np.uint8),
    "grey.png": WHITE // 2,
    "deep.png": WHITE.astype(np.uint16) * 257,
    "antialiased.png": np.where(HOLE, 1, 0.5 * (WHITE == 0)) * cv2.blur(WHITE, (3, 3)).clip(HOLE * 200),
    "speckled.jpg": WHITE,
    "rgb.jpg": np.dstack([WHITE] * 3),
    "red.png": np.dstack([WHITE, NONE, NONE]),
    "opaque.png": np.dstack([WHITE] * 3 + [FULL]),
    "erased black.png": np.dstack([NONE] * 3 + [~WHITE]),
    "erased white.png": np.dstack([FULL] * 3 + [~WHITE]),
    "erased photo.png": np.dstack([portrait(), ~WHITE]),
    "class.png": 5 * HOLE.view(np.uint8),
    "black on a layer.png": np.dstack([NONE] * 3 + [WHITE]),
    "layer.png": np.dstack([WHITE] * 4),
}


@pytest.mark.parametrize("name", SAVED)
def test_masks_as_people_save_them(name, tmp_path):
    pixels = SAVED[name].astype(np.uint8) if SAVED[name].dtype == float else SAVED[name]
    Image.fromarray(pixels).save(tmp_path / name, quality=60)
    assert np.array_equal(holes.read(tmp_path / name), HOLE)
    assert np.array_equal(holes.read(pixels), HOLE)


def test_a_soft_brush_counts_as_far_as_it_reaches():
    soft = cv2.GaussianBlur(WHITE, (0, 0), 8)
    hole = holes.read(soft)
    assert hole[soft > 20].all()
    assert not hole[soft < 8].any()


def test_a_layer_may_be_mostly_painted():
    disc = cv2.circle(NONE.copy(), (128, 128), 120, 255, -1)
    assert np.array_equal(holes.read(np.dstack([disc] * 4)), disc > 0)


def test_a_cut_outs_transparency_is_no_hole():
    bust = cv2.ellipse(NONE.copy(), (128, 256), (128, 240), 0, 0, 360, 255, -1)
    with pytest.raises(InputError, match="cut-out"):
        holes.erased(io.Photo(portrait(), alpha=bust))


def test_arrays_of_any_type():
    for mask in (HOLE.astype(np.float32), HOLE[..., None] * 255, np.asfortranarray(HOLE), 255.0 * HOLE):
        assert np.array_equal(holes.read(mask), HOLE)


def test_white_and_transparent_both_count_in_a_mask():
    assert np.array_equal(holes.read(np.dstack([WHITE.T] * 3 + [~WHITE])), HOLE | HOLE.T)


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (NONE, "nothing to fill"),
        (portrait() // 30 * HOLE[..., None], "nothing to fill"),
        (~WHITE, "inverted"),
        (np.dstack([portrait(), WHITE]), "inverted"),
        (np.dstack([NONE] * 4), "inverted"),
        (portrait(), "looks like a picture"),
        (np.zeros((2, 8, 8, 1)), "shape"),
        (np.full((8, 8), np.nan), "finite"),
    ],
)
def test_what_is_no_mask_is_named(mask, message):
    with pytest.raises(InputError, match=message):
        holes.read(mask)


def test_a_hole_grows_by_a_few_pixels_and_must_fit():
    dot = np.zeros((40, 60), bool)
    dot[20, 30] = True
    assert np.flatnonzero(holes.fitted(dot, io.Photo(np.zeros((40, 60, 3))))[20]).tolist() == [28, 29, 30, 31, 32]
    with pytest.raises(InputError, match="40×60 but the mask is 60×40; turn"):
        holes.fitted(dot, io.Photo(np.zeros((60, 40, 3))))


@pytest.mark.parametrize("colour", [(255, 0, 0), (255, 255, 255), (0, 0, 0)])
@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_paint_on_a_copy_of_the_photo_is_the_hole(colour, suffix, tmp_path):
    painted, expected = portrait(), np.zeros((256, 256), bool)
    expected[90:112, 95:170] = expected[215:240, 20:120] = True
    painted[expected] = colour
    Image.fromarray(painted).save(tmp_path / f"painted.{suffix}")
    hole = holes.of(io.read(portrait()), tmp_path / f"painted.{suffix}")
    shows = np.abs(portrait().astype(int) - colour).max(axis=-1) > 20  # The collar is black already.
    assert hole[expected & shows].mean() > 0.97
    assert hole[~expected].mean() < 0.02


def test_a_dark_photos_mask_is_no_painted_copy_and_an_unpainted_copy_is_refused():
    mask = np.zeros((256, 256, 3), np.uint8)
    mask[20:40, 30:90] = 255
    assert np.array_equal(holes.of(io.read(portrait() // 20), mask), mask[..., 0] > 0)
    assert np.array_equal(holes.of(io.read(portrait()), mask[..., 0] > 0), mask[..., 0] > 0)
    with pytest.raises(InputError, match="no paint"):
        holes.of(io.read(portrait()), portrait())


@given(st.tuples(*[st.integers(-20, 60)] * 4))
def test_a_box_is_the_pixels_within_it_or_is_refused(box):
    rows, columns = np.mgrid[:30, :40]
    expected = (box[0] <= columns) & (columns < box[2]) & (box[1] <= rows) & (rows < box[3])
    photo = io.read(np.zeros((30, 40, 3), np.uint8))
    if expected.any() and not expected.all():
        assert np.array_equal(holes.in_box(box, photo), expected)
    else:
        with pytest.raises(InputError, match="40×30"):
            holes.in_box(box, photo)


def test_a_thin_stroke_of_skin_colour_counts_and_a_flattened_background_does_not():
    alpha, painted = np.full((256, 256), 255, np.uint8), portrait()
    alpha[:, :50], painted[:, :50], painted[130, 105:155] = 0, 255, (200, 150, 130)
    hole = holes.of(io.Photo(portrait(), alpha=alpha), painted)
    assert hole[130, 105:155].all()
    assert hole.sum() < 60
    with pytest.raises(InputError, match="is 128×128 but the array is 256×256"):
        holes.of(io.read(portrait()), painted[::2, ::2])
