"""Photo files and arrays, in and out."""

import os
import warnings
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

from tf_faces.errors import InputError
from tf_faces.files import PathLike, replacing

pillow_heif.register_heif_opener()

MAX_PIXELS = 100_000_000
FORMATS = {
    ".bmp": "BMP",
    ".gif": "GIF",
    ".avif": "AVIF",
    ".heic": "HEIF",
    ".heif": "HEIF",
    ".hif": "HEIF",
    ".jfif": "JPEG",
    ".jpe": "JPEG",
    ".jpeg": "JPEG",
    ".jpg": "JPEG",
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
}
_SAVE_OPTIONS: dict[str, dict[str, object]] = {
    "AVIF": {"quality": 90},
    "HEIF": {"quality": 90},
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 3},
    "TIFF": {"compression": "tiff_lzw"},
    "WEBP": {"lossless": True, "exact": True, "method": 0},
}
_WITHOUT_ALPHA = {"BMP", "JPEG"}


@dataclass(frozen=True)
class Photo:
    """Upright RGB pixels, and what it takes to write them back as they came."""

    pixels: np.ndarray
    name: str = "the array"
    alpha: np.ndarray | None = None
    profile: bytes | None = None
    grey: bool = False


class Edit(NamedTuple):
    """A finished photo, how many faces it has, how many of those were left as they were, and what to tell the user."""

    photo: Photo
    faces: int
    untouched: int = 0
    note: str = ""

    def warned(self) -> np.ndarray:
        """The pixels alone, with any note as a warning to the caller's caller."""
        if self.note:
            warnings.warn(f"{self.photo.name}: {self.note}", stacklevel=3)
        return self.photo.pixels


PhotoLike = PathLike | np.ndarray | Photo


def check_size(name: str, width: int, height: int, remedy: str = "shrink it first") -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{name}: {width}×{height} is past the limit of 100 megapixels; {remedy}")


def out_of_memory(name: str) -> InputError:
    return InputError(f"{name}: out of memory; shrink it first, or lower --scale or raise --min-face if you gave one")


def list_photos(folder: Path, nested: bool = True) -> list[Path]:
    """The photos in a folder and, if `nested`, below it, without hidden files such as macOS's `._name.jpg`."""
    photos, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # A link may lead back up.
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if nested and not name.startswith("."))
        photos += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(photo for photo in photos if photo.suffix.lower() in FORMATS)


def read(source: PhotoLike) -> Photo:
    """Read a file, or check an RGB uint8 array."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a path or an RGB uint8 array, got a {type(source).__name__}")
    path = Path(source)
    try:
        with Image.open(path, formats=list(FORMATS.values())) as image:
            check_size(str(path), *image.size)
            return _from_image(image, str(path))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: past the limit of 100 megapixels; shrink it first") from error
    except MemoryError as error:
        raise out_of_memory(str(path)) from error
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{path}: not a photo that can be read; save it as JPEG or PNG") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, ImageCms.PyCMSError) as error:
        raise InputError(f"{path}: cannot be read ({str(error).strip()}); try another copy") from error


def _from_array(pixels: np.ndarray) -> Photo:
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError(f"expected an RGB uint8 array of shape (height, width, 3), got {pixels.dtype} {pixels.shape}")
    check_size("the array", pixels.shape[1], pixels.shape[0])
    return Photo(np.ascontiguousarray(pixels))


def _from_image(image: Image.Image, name: str) -> Photo:
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    if image.mode == "F":
        raise InputError(f"{name}: floating-point pixels have no fixed range; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # Pillow's own conversion would clip 16-bit grey to white.
        image = Image.fromarray(np.clip(np.rint(np.asarray(image) / 257), 0, 255).astype(np.uint8))
    if profile and image.mode == "CMYK" and profile[16:20] == b"CMYK":  # It cannot describe RGB pixels, so apply it.
        image = ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), "CMYK", "RGB").apply(image)
        profile = image.info.get("icc_profile")
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        pixels = np.asarray(image.convert("RGBA"))
        return Photo(pixels[..., :3].copy(), name, pixels[..., 3].copy(), profile, grey)
    return Photo(np.asarray(image.convert("RGB")), name, None, profile, grey)


def file_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: not a photo's name; end it with one of {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]


def write(photo: Photo, path: PathLike) -> None:
    """Write in the format that the suffix names. A failure leaves whatever was at `path`."""
    path = Path(path)
    kind = file_format(path)
    image = Image.fromarray(photo.pixels)
    if photo.grey:
        image = image.convert("L")
    if photo.alpha is not None and photo.alpha.min() < 255:
        if kind in _WITHOUT_ALPHA:
            raise InputError(f"{path}: {kind} cannot hold the transparency of {photo.name}; write a .png")
        image.putalpha(Image.fromarray(photo.alpha))
    options = _SAVE_OPTIONS.get(kind, {}) | ({"icc_profile": photo.profile} if photo.profile else {})
    try:
        with replacing(path) as scratch:
            image.save(scratch, kind, **options)
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be written ({reason}); choose another place or format") from error
