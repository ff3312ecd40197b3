import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from tf_faces import inpaint
from tf_faces.errors import InputError
from tf_faces.inpaint import masks
from tf_faces.photos.regions import LANDMARKS, REGIONS


@settings(max_examples=25)
@given(st.floats(-3, 3), st.floats(0.6, 1.1), st.floats(-0.08, 0.08), st.booleans())
def test_the_papers_masks_follow_the_landmarks(tilt, zoom, shift, mirrored):
    turn = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    points = (np.array(LANDMARKS) - 0.5) * [-1 if mirrored else 1, 1] @ turn * zoom + 0.5 + shift
    columns, rows = (128 * points).astype(int).T
    drawn = {name: masks.region(edges, tf.constant(points, tf.float32)).numpy() for name, edges in REGIONS.items()}
    hidden = {name: mask[rows, columns].tolist() for name, mask in drawn.items()}
    assert [sum(hidden[name]) for name in ("M1", "M2", "M3", "M4")] == [0, 2, 3, 5]
    assert (hidden["left"][0], hidden["left"][1], hidden["right"][1]) == (not mirrored, mirrored, not mirrored)
    assert drawn["M4"].mean() == pytest.approx(1.7 * 1.8 * (0.289 * zoom) ** 2, rel=0.07)


@pytest.mark.parametrize(("draw", "least", "most"), [(masks.strokes, 0.05, 0.2), (masks.box, 0.1, 0.25)])
def test_random_masks_vary_and_are_never_empty(draw, least, most):
    areas = [np.mean(draw(tf.constant([0, seed], tf.int64))) for seed in range(40)]
    assert min(areas) > 0.01
    assert least < np.mean(areas) < most
    assert len(set(areas)) > 35


def test_training_masks_are_fresh_and_held_out_ones_fixed(folder):
    def passes(split, **options):
        data = inpaint.dataset(folder, split, batch_size=8, **options)
        return [next(iter(data)) for _ in range(2)]

    first, second = passes("train")
    assert (first["face"].shape[1:], first["mask"].shape[1:]) == ((128, 128, 3), (128, 128, 1))
    assert not np.array_equal(first["mask"], second["mask"])
    assert np.array_equal(*(each["mask"] for each in passes("all")))
    centre = passes("all", masks="centre")[0]["mask"].numpy()
    assert centre.sum() == centre[:, 32:96, 32:96].sum() == 8 * 64 * 64


def test_m2_lies_on_the_eyes_of_a_real_face(folder):
    mask = next(iter(inpaint.dataset(folder, "all", masks="M2")))["mask"].numpy()[..., 0]
    assert mask[:, 50, 48:80].all()
    assert not mask[:, 72:].any()


def test_an_unknown_mask_is_named_before_any_cropping(tmp_path):
    with pytest.raises(InputError, match="give mixed, or some of"):
        inpaint.dataset(tmp_path, masks=["M1", "M5"])
