from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from tests.support import portrait, shrunk
from tf_faces.models.resample import blurring_matrix, filtered, resize


@pytest.mark.parametrize(("before", "after"), [(128, 16), (16, 128), (128, 37), (37, 128)])
def test_bicubic_agrees_with_pil(before, after):
    pixels = shrunk(portrait(), before).astype(np.float32)
    planes = [Image.fromarray(pixels[..., c]).resize((after, after), Image.Resampling.BICUBIC) for c in range(3)]
    np.testing.assert_allclose(resize(tf.constant(pixels), after), np.dstack(planes), atol=0.01)


def test_gaussian_blur_agrees_with_tensorflow_addons():
    with np.load(Path(__file__).parents[1] / "reference" / "addons.npz") as reference:
        blurred = filtered(reference["image"], blurring_matrix(len(reference["image"]), sigma=1.6, taps=7))
        np.testing.assert_allclose(blurred, reference["gaussian_7_1.6"], atol=1e-6)
