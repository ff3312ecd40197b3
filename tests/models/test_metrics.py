import numpy as np
import pytest
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from tests.support import portrait, shrunk
from tf_faces.models import metrics


@pytest.mark.parametrize("side", [16, 64, 200])
def test_scores_agree_with_scikit_image(side):
    truth, result = portrait(), shrunk(shrunk(portrait(), side), 256)
    ours = [metrics.luma(image[None].astype(np.float32) / 255) for image in (truth, result)]
    theirs = [rgb2ycbcr(image)[..., 0] for image in (truth, result)]
    np.testing.assert_allclose(255 * ours[0][0, ..., 0], theirs[0], atol=1e-3)
    assert metrics.psnr(*ours).numpy()[0] == pytest.approx(peak_signal_noise_ratio(*theirs, data_range=255), abs=1e-3)
    expected = structural_similarity(*theirs, data_range=255, gaussian_weights=True, use_sample_covariance=False)
    assert metrics.ssim(*ours).numpy()[0] == pytest.approx(expected, abs=2e-4)


def test_sharpness_is_the_share_of_gradient_energy_that_is_kept_within_the_mask():
    dots = np.zeros((1, 16, 16, 1), np.float32)
    dots[0, 3, 5] = dots[0, 12, 5] = 0.8
    top = np.zeros_like(dots)
    top[0, :8] = 1
    assert np.sum(metrics.gradient_energy(dots)) == pytest.approx(8 * 0.64)
    assert metrics.sharpness([(dots, dots * top / 2)]) == pytest.approx(1 / 8)
    assert metrics.sharpness([(dots, dots * top / 2)], [top]) == pytest.approx(1 / 4)


def test_means_count_every_image_alike_whatever_its_batch():
    assert metrics.means([{"psnr": [1.0, 2.0, 3.0]}, {"psnr": [10.0]}]) == {"psnr": 4.0}
