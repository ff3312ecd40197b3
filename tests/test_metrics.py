import numpy as np
import pytest
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from tests.support import portrait, shrunk
from tf_faces import metrics


@pytest.mark.parametrize("side", [16, 64, 200])
def test_scores_agree_with_scikit_image(side):
    truth, result = portrait(), shrunk(shrunk(portrait(), side), 256)
    ours = [metrics.luma(image[None].astype(np.float32) / 255) for image in (truth, result)]
    theirs = [rgb2ycbcr(image)[..., 0] for image in (truth, result)]
    np.testing.assert_allclose(255 * ours[0][0, ..., 0], theirs[0], atol=1e-3)
    assert metrics.psnr(*ours).numpy()[0] == pytest.approx(peak_signal_noise_ratio(*theirs, data_range=255), abs=1e-3)
    expected = structural_similarity(*theirs, data_range=255, gaussian_weights=True, use_sample_covariance=False)
    assert metrics.ssim(*ours).numpy()[0] == pytest.approx(expected, abs=2e-4)
