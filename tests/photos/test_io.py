import struct
from dataclasses import replace

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base

from tests.support import portrait, psnr
from tf_faces.errors import InputError
from tf_faces.photos import deep, io
from tf_faces.photos.metadata import Metadata, mark_of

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


def described():
    exif = Image.Exif()
    exif.update({Base.Copyright: "© Zoë".encode(), Base.ImageDescription: "Grandma", Base.Software: "Scanner"})
    exif[IFD.Exif], exif[IFD.GPSInfo] = {Base.DateTimeOriginal: "1961:05:04 12:00:00"}, {1: "N"}
    return exif


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif"])
def test_date_rights_caption_and_printed_size_are_kept_and_the_place_is_not(suffix, tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "in.jpg", exif=described(), dpi=(300, 300))
    assert not mark_of(tmp_path / "in.jpg")
    io.write(io.read(tmp_path / "in.jpg").redrawn(PIXELS, None, 2), out := tmp_path / f"out{suffix}")
    with Image.open(out) as image:
        exif = image.getexif()
        assert (exif[Base.Copyright].encode("latin-1").decode(), exif[Base.ImageDescription]) == ("© Zoë", "Grandma")
        assert (exif.get_ifd(IFD.Exif) or exif)[Base.DateTimeOriginal].startswith("1961")
        assert IFD.GPSInfo not in exif
    assert io.read(out).metadata.dpi == pytest.approx((600, 600))
    assert "edited by a model" in mark_of(out)


def test_a_caption_in_xmp_is_kept_but_nothing_else_of_it(tmp_path):
    xmp = b'<x xmlns:dc="dc" xmlns:r="r"><dc:description><r:Alt><r:li>Us</r:li></r:Alt></dc:description><t>pic</t></x>'
    Image.fromarray(PIXELS).save(tmp_path / "in.jpg", xmp=xmp)
    io.write(io.read(tmp_path / "in.jpg"), tmp_path / "out.jpg")
    assert Image.open(tmp_path / "out.jpg").getexif()[Base.ImageDescription] == "Us"
    assert b"<t>pic" not in (tmp_path / "out.jpg").read_bytes()


@pytest.mark.parametrize("quality", [40, 75, 95])
def test_a_jpeg_comes_back_at_its_own_size(quality, tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "in.jpg", quality=quality)
    io.write(io.read(tmp_path / "in.jpg"), tmp_path / "out.jpg")
    assert (tmp_path / "out.jpg").stat().st_size == pytest.approx((tmp_path / "in.jpg").stat().st_size, rel=0.05)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bits_come_back_where_nothing_was_changed(channels, suffix, tmp_path):
    samples = np.random.default_rng(0).integers(0, 65536, (9, 7, channels), np.uint16)
    samples[samples % 257 == 128] += 1  # The one remainder that a byte cannot hold.
    colours = 1 if channels < 3 else 3
    (tmp_path / "in.png").write_bytes(imagecodecs.png_encode(samples))
    photo = replace(io.read(tmp_path / "in.png"), metadata=Metadata({Base.Copyright: b"me"}, (600, 600)))
    pixels = photo.pixels.copy()
    pixels[0] = 7
    io.write(photo.redrawn(pixels, photo.alpha), out := tmp_path / f"out{suffix}")
    written = {".png": deep.read_png, ".tif": deep.read_tiff}[suffix](out)
    assert np.array_equal(written[1:, :, :colours], samples[1:, :, :colours])
    assert (written[0, :, :colours] == 7 * 257).all()
    assert (io.read(out).metadata, bool(mark_of(out))) == (photo.metadata, True)


GREY = PIXELS[..., 0].astype(np.int64)


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        ((65535 - 257 * GREY).astype(np.uint16), {"photometric": "miniswhite", "compression": "lzw"}),
        ((257 * GREY - 32768).astype(np.int16), {}),
        ((0x01010101 * GREY).astype(np.uint32), {}),
        ((257 * GREY).astype(np.int32), {}),
        ((257 * np.dstack([GREY, GREY])).astype(np.uint16), {"photometric": "minisblack", "extrasamples": [2]}),
        ((257 * np.rot90(GREY)).astype(np.uint16), {"extratags": [(Base.Orientation, 3, 1, 6, True)]}),
    ],
)
def test_deep_tiffs_of_every_kind_read_as_the_same_picture(samples, options, tmp_path):
    tifffile.imwrite(tmp_path / "scan.tif", samples, **options)
    assert np.array_equal(io.read(tmp_path / "scan.tif").pixels[..., 1], GREY)


def test_a_second_page_is_refused_but_a_preview_is_not(tmp_path):
    for name, kind in (("pages.tif", 0), ("preview.tif", 1)):
        with tifffile.TiffWriter(tmp_path / name) as file:
            file.write(PIXELS)
            file.write(PIXELS[::4, ::4], subfiletype=kind)
    assert np.array_equal(io.read(tmp_path / "preview.tif").pixels, PIXELS)
    with pytest.raises(InputError, match="has 2 pages"):
        io.read(tmp_path / "pages.tif")


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_without_its_end_marker_is_whole(progressive, tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "whole.jpg", progressive=progressive)
    (tmp_path / "open.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:-2])
    assert np.array_equal(io.read(tmp_path / "open.jpg").pixels, io.read(tmp_path / "whole.jpg").pixels)


def test_a_tag_of_the_wrong_type_does_not_stop_the_rotation(tmp_path):
    entries = struct.pack("<HHII", Base.Orientation, 3, 1, 6) + struct.pack("<HHI4s", Base.ResolutionUnit, 2, 3, b"in")
    Image.fromarray(np.rot90(PIXELS)).save(
        tmp_path / "in.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\x02\0" + entries + bytes(4)
    )
    io.write(io.read(tmp_path / "in.jpg"), tmp_path / "out.jpg")
    assert psnr(io.read(tmp_path / "out.jpg").pixels, PIXELS) > 28


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_a_damaged_header_gives_a_photo_or_one_line(suffix, tmp_path):
    Image.fromarray(PIXELS[:16, :16]).save(file := tmp_path / f"in{suffix}", exif=described().tobytes())
    whole, random, refused = np.frombuffer(file.read_bytes(), np.uint8), np.random.default_rng(0), 0
    for _ in range(300):
        damaged = whole.copy()
        damaged[random.integers(280, size=2)] = random.choice([0, 1, 2, 3, 5, 7, 16, 255], 2)
        file.write_bytes(damaged.tobytes())
        try:
            io.write(io.read(file), tmp_path / f"out{suffix}")
        except InputError:
            refused += 1
    assert 0 < refused < 300


def test_big_and_signed_tiffs_are_read_rightly(tmp_path):
    tifffile.imwrite(tmp_path / "big.tif", PIXELS[..., 0].astype(np.uint16) * 257, bigtiff=True)
    tifffile.imwrite(tmp_path / "signed.tif", (PIXELS[..., 0].astype(int) - 128).astype(np.int8))
    for name in ("big.tif", "signed.tif"):
        assert np.array_equal(io.read(tmp_path / name).pixels[..., 0], PIXELS[..., 0])


def test_iptc_xmp_and_a_comment_are_kept_too(tmp_path):
    fields = {120: b"Grandma", 116: b"Zoe", 55: b"19610704"}
    iptc = b"".join(struct.pack(">3BH", 0x1C, 2, number, len(text)) + text for number, text in fields.items())
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(iptc)) + iptc
    ways = {
        "iptc": {"extra": b"\xff\xed" + struct.pack(">H", len(block) + 2) + block},
        "xmp": {"xmp": b'<x xmlns:p="p"><d p:DateCreated="1961-07-04"/></x>', "comment": "Grandma"},
    }
    for name, options in ways.items():
        Image.fromarray(PIXELS).save(tmp_path / f"{name}.jpg", **options)
        texts = io.read(tmp_path / f"{name}.jpg").metadata.texts
        assert (texts[Base.ImageDescription], texts[Base.DateTimeOriginal]) == (b"Grandma", b"1961:07:04 00:00:00")


def test_a_lossy_webp_stays_small_and_a_deep_png_keeps_its_dpi(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "in.webp", quality=80)
    io.write(io.read(tmp_path / "in.webp"), tmp_path / "out.webp")
    assert (tmp_path / "out.webp").stat().st_size < 2 * (tmp_path / "in.webp").stat().st_size
    tifffile.imwrite(tmp_path / "in.tif", PIXELS.astype(np.uint16) * 257, resolution=(600, 600))
    io.write(io.read(tmp_path / "in.tif"), tmp_path / "out.png")
    assert Image.open(tmp_path / "out.png").info["dpi"] == pytest.approx((600, 600), abs=0.1)
