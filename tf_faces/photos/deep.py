"""TIFF and PNG files of more than 8 bits a channel, which Pillow misreads or rounds."""

import struct
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin
from PIL.ExifTags import Base

from tf_faces.errors import InputError
from tf_faces.photos.metadata import Metadata

FORMATS = ("PNG", "TIFF")
_WHITE_IS_ZERO, _GREY, _RGB = 0, 1, 2
_PNG_HEADER = 33  # In bytes.
_TEXT = 2  # A TIFF tag's type.


def read_png(path: Path) -> np.ndarray:
    import imagecodecs

    return np.atleast_3d(imagecodecs.png_decode(path.read_bytes()))


def read_tiff(path: Path) -> np.ndarray:
    """The first page as uint16, with a last axis of grey or RGB, and then any alpha."""
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        if page.sampleformat == tifffile.SAMPLEFORMAT.IEEEFP:
            raise InputError(f"{path}: floating-point pixels have no fixed range; save it with 8 or 16 bits")
        if page.photometric not in (_WHITE_IS_ZERO, _GREY, _RGB):
            raise InputError(f"{path}: at 16 bits, only grey and RGB are read; save it as RGB, or with 8 bits")
        samples = page.asarray()
        samples = np.atleast_3d(np.moveaxis(samples, 0, -1) if page.axes == "SYX" else samples)
        channels = 3 if page.photometric == _RGB else 1
        has_alpha = any(page.extrasamples[:1])  # A scanner's infrared channel is of no stated kind.
        samples = _in_16_bits(samples[..., : channels + has_alpha], page.bitspersample)
        if page.photometric == _WHITE_IS_ZERO:
            samples[..., 0] = ~samples[..., 0]
    return samples


def write(samples: np.ndarray, path: Path, kind: str, profile: bytes | None, metadata: Metadata, mark: str) -> None:
    """`samples` are as `read_tiff` gives them."""
    channels = samples.shape[2]
    if kind == "PNG":
        _write_png(samples, path, profile, metadata.exif(mark), metadata.dpi)
        return
    import tifffile

    texts = dict(metadata.texts)
    tifffile.imwrite(
        path,
        samples[..., 0] if channels == 1 else samples,
        photometric="rgb" if channels > 2 else "minisblack",
        extrasamples=["unassalpha"] * (1 - channels % 2),
        compression="zlib",
        compressionargs={"level": 1},
        resolution=metadata.dpi,
        software=mark,
        iccprofile=profile,
        metadata=None,
        description=texts.pop(Base.ImageDescription, None),
        extratags=[(tag, _TEXT, 0, text, True) for tag, text in texts.items()],
    )


def _write_png(
    samples: np.ndarray, path: Path, profile: bytes | None, exif: Image.Exif, dpi: tuple[float, float] | None
) -> None:
    import cv2

    order = {1: [0], 2: [0, 0, 0, 1], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[samples.shape[2]]
    chunks = {cv2.IMAGE_METADATA_EXIF: exif.tobytes().removeprefix(b"Exif\0\0")}
    chunks |= {cv2.IMAGE_METADATA_ICCP: profile} if profile and samples.shape[2] != 2 else {}
    contents = [np.frombuffer(chunk, np.uint8) for chunk in chunks.values()]
    coded = cv2.imencodeWithMetadata(".png", samples[..., order], list(chunks), contents)[1].tobytes()
    with path.open("wb") as file:
        file.write(coded[:_PNG_HEADER])
        if dpi:  # In pixels a metre.
            PngImagePlugin.putchunk(file, b"pHYs", struct.pack(">IIB", *(round(each / 0.0254) for each in dpi), 1))
        file.write(coded[_PNG_HEADER:])


def _in_16_bits(samples: np.ndarray, bits: int) -> np.ndarray:
    if samples.dtype == np.uint16 and bits == 16:
        return samples
    low, high = 0, 2 ** (bits - (samples.dtype.kind == "i")) - 1
    if samples.min() < 0:
        low = -high - 1
    elif bits == 32:  # Programs widen 8 or 16 bits to 32 without scaling them.
        high = next(each for each in (255, 65535, high) if samples.max() <= each)
    return np.rint((samples.astype(np.float32) - low) * np.float32(65535 / (high - low))).astype(np.uint16)
