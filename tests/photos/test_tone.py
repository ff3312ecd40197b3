import numpy as np
import pytest

from tests.support import portrait, psnr
from tf_faces.photos.tone import keep_tone, unfaded

CHANGE = np.random.default_rng(0).normal(0, 10, (256, 256, 3)).astype(np.float32)


@pytest.mark.parametrize("powers", [(1, 1, 1), (0.75, 1, 1.4), (1.3, 1, 0.7)])
def test_a_toned_print_stays_on_its_tone_curve(powers):
    curve = 255 * (np.arange(256)[:, None] / 255) ** powers
    toned = np.rint(curve[portrait()[..., 1]]).astype(np.uint8)
    result = toned + keep_tone(toned, CHANGE)
    off = np.abs(result[::8, ::8, None] - curve).max(axis=-1).min(axis=-1)
    assert np.percentile(off, 90) < 3
    assert np.std(result - toned) > 5


def test_a_margin_writing_or_grain_does_not_hide_a_prints_tone():
    sepia = portrait()[..., 1:2] * (0.9, 0.8, 0.62) + (30, 12, 0)
    spoilt = np.random.default_rng(0).normal(sepia, 6).clip(0, 255).astype(np.uint8)
    spoilt[:, :40], spoilt[200:206] = 255, (30, 40, 160)
    assert np.std(np.diff(keep_tone(spoilt, CHANGE))) < 0.15 * np.std(np.diff(CHANGE))


def test_a_colour_photo_takes_the_whole_change():
    assert np.array_equal(keep_tone(portrait(), CHANGE), CHANGE)


def test_a_red_flat_print_gets_its_colours_back_and_a_blank_one_is_left():
    faded = np.uint8((95, 45, 40) + (150, 160, 145) * (portrait() / 255) ** (0.85, 1.05, 1.1))
    assert psnr(unfaded(faded), portrait()) > psnr(faded, portrait()) + 5
    casts = [np.ptp(np.mean(each - portrait().astype(int), axis=(0, 1))) for each in (faded, unfaded(faded))]
    assert casts[1] < casts[0] / 3
    blank = np.random.default_rng(0).integers(200, 206, (40, 40, 3), np.uint8)
    assert np.array_equal(unfaded(blank), blank)
