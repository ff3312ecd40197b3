from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.support import portrait, psnr
from tf_faces.errors import InputError
from tf_faces.photos import io

PIXELS = portrait()[:, :200]
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.JPG", "RGB"), ("é b.png", "P"), ("a.jpg", "CMYK"), ("a.webp", "RGB"), ("a.HEIC", "RGB"), ("a.tif", "RGBA")],
)
def test_everyday_files_read_as_the_same_picture(name, mode, tmp_path):
    Image.fromarray(PIXELS).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name, quality=95)
    assert psnr(io.read(tmp_path / name).pixels, PIXELS) > 33


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".heic", ".tif"])
def test_exif_rotation_is_applied_once(suffix, tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / f"in{suffix}", exif=exif.tobytes())
    io.write(io.read(tmp_path / f"in{suffix}"), tmp_path / f"out{suffix}")
    assert psnr(io.read(tmp_path / f"out{suffix}").pixels, PIXELS) > 28


@pytest.mark.parametrize("channels", [0, slice(None)])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bits_are_scaled_and_not_clipped(channels, suffix, tmp_path):
    cv2.imwrite(tmp_path / f"deep{suffix}", PIXELS[..., ::-1][..., channels].astype(np.uint16) * 257)
    assert np.array_equal(
        io.read(tmp_path / f"deep{suffix}").pixels[..., ::-1][..., channels], PIXELS[..., ::-1][..., channels]
    )


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tiff"])
def test_lossless_files_keep_pixels_alpha_and_profile(suffix, tmp_path):
    rgba = np.dstack([PIXELS, PIXELS[..., 0]])
    Image.fromarray(rgba).save(tmp_path / "in.png", icc_profile=PROFILE)
    io.write(io.read(tmp_path / "in.png"), tmp_path / f"out{suffix}")
    with Image.open(tmp_path / f"out{suffix}") as written:
        assert np.array_equal(written, rgba)
        assert written.info["icc_profile"] == PROFILE


def test_grey_stays_grey(tmp_path):
    Image.fromarray(PIXELS[..., 0]).save(tmp_path / "in.png")
    io.write(io.read(tmp_path / "in.png"), tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as written:
        assert np.array_equal(written, PIXELS[..., 0])


@pytest.mark.parametrize("keep", [0, 10, 2000])
def test_a_broken_file_is_named(keep, tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:keep])
    with pytest.raises(InputError, match=r"cut\.jpg: "):
        io.read(tmp_path / "cut.jpg")


@pytest.mark.parametrize("side", [10_001, 20_000])
def test_more_than_100_megapixels_is_refused(side, tmp_path):
    Image.new("1", (side, side)).save(tmp_path / "vast.png")
    with pytest.raises(InputError, match="100 megapixels"):
        io.read(tmp_path / "vast.png")


@pytest.mark.parametrize("array", [PIXELS / 255, PIXELS[..., 0], PIXELS[:0], PIXELS[None]])
def test_other_arrays_are_refused(array):
    with pytest.raises(InputError, match="RGB uint8"):
        io.read(array)


def test_transparency_is_not_dropped_silently(tmp_path):
    with pytest.raises(InputError, match="transparency"):
        io.write(replace(io.read(PIXELS), alpha=PIXELS[..., 0]), tmp_path / "out.jpg")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fill_the_disk(self, path, *args, **kwargs):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "out.png").write_bytes(b"old")
    monkeypatch.setattr(Image.Image, "save", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        io.write(io.read(PIXELS), tmp_path / "out.png")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
