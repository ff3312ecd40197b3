"""Photo files and arrays, in and out."""

import os
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageCms, IptcImagePlugin, JpegImagePlugin
from PIL.ExifTags import Base

from tf_faces.errors import InputError
from tf_faces.photos import deep
from tf_faces.photos.metadata import MARK, Metadata, tiff_tags
from tf_faces.storage.files import PathLike, replacing

# The two packages are one library, but only the first has an encoder, which is under the GPL. So it is an extra.
WRITES_HEIC = find_spec("pillow_heif") is not None
import_module("pillow_heif" if WRITES_HEIC else "pi_heif").register_heif_opener()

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
_FRAME_MILLISECONDS = 160
_END_OF_JPEG = b"\xff\xd9"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Photo:
    """Upright RGB pixels, and what it takes to write them back as they came.

    A photo of 16 bits has a `remainder`: what rounding to 8 took from each pixel, of 257 to a grey level.
    """

    pixels: np.ndarray
    name: str = "the array"
    alpha: np.ndarray | None = None
    profile: bytes | None = None
    grey: bool = False
    metadata: Metadata = field(default_factory=Metadata)
    remainder: np.ndarray | None = None
    later_frames: Sequence[np.ndarray] = ()  # Of an animation that is to be written.
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def remembered(self, key: Hashable, make: Callable[[], Any]) -> Any:
        """What was worked out from this photo before, so that another edit of it need not find its faces again."""
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def redrawn(self, pixels: np.ndarray, alpha: np.ndarray | None, factor: float = 1) -> "Photo":
        """With other pixels, `factor` times as many a side. Only those that are as they were keep their remainder."""
        remainder = self.remainder
        if remainder is not None:
            is_kept = pixels.shape == remainder.shape and (pixels == self.pixels).all(axis=-1, keepdims=True)
            remainder = remainder * is_kept if np.any(is_kept) else np.zeros_like(pixels, np.int8)
        return replace(self, pixels=pixels, alpha=alpha, metadata=self.metadata.scaled(factor), remainder=remainder)


class Edit(NamedTuple):
    """A finished photo, how many faces it has, how many of those were left as they were, and what to tell the user."""

    photo: Photo
    faces: int
    untouched: int = 0
    note: str = ""

    @property
    def summary(self) -> str:
        """Such as "1 of 2 faces (1 needed no restoring)"."""
        changed = f"{self.faces - self.untouched} of " * bool(self.untouched)
        return f"{changed}{self.faces} face{'s' * (self.faces != 1)}" + f" ({self.note})" * bool(self.note)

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
        return _from_file(path)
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
    except Exception as error:  # Given a damaged header, a decoder may fail in any way.
        raise InputError(f"{path}: cannot be read ({str(error).strip()}); try another copy") from error


def _from_array(pixels: np.ndarray) -> Photo:
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError(f"expected an RGB uint8 array of shape (height, width, 3), got {pixels.dtype} {pixels.shape}")
    check_size("the array", pixels.shape[1], pixels.shape[0])
    return Photo(np.ascontiguousarray(pixels))


def _from_file(path: Path) -> Photo:
    tags = tiff_tags(path)
    if np.max(tags.get(Base.BitsPerSample, 8)) > 8 or np.max(tags.get(Base.SampleFormat, 1)) > 1:
        check_size(str(path), tags[Base.ImageWidth], tags[Base.ImageLength])
        _check_one_page(path)
        info = {"icc_profile": tags.get(Base.InterColorProfile), "xmp": tags.get(Base.XMLPacket)}
        return _from_samples(deep.read_tiff(path), str(path), tags, info)
    with Image.open(path, formats=list(FORMATS.values())) as image:
        check_size(str(path), *image.size)
        if image.format == "TIFF":
            _check_one_page(path)
        if image.format == "PNG" and ";16" in str(image.tile[0].args):
            return _from_samples(deep.read_png(path), str(path), image.getexif(), image.info)
        return _from_image(_loaded(image, path), path)


def _check_one_page(path: Path) -> None:
    import tifffile

    with tifffile.TiffFile(path) as file:
        pages = sum(not page.aspage().is_reduced for page in file.pages)  # Scanners add a preview.
    if pages > 1:
        raise InputError(f"{path}: has {pages} pages, and a result holds one; save each as a file of its own")


def _loaded(image: Image.Image, path: Path) -> Image.Image:
    try:
        image.load()
    except OSError:
        if image.format != "JPEG":
            raise
        # If it lacks only its end marker, then nothing that is put before one changes a pixel.
        ended, padded = (Image.open(BytesIO(path.read_bytes() + tail + _END_OF_JPEG)) for tail in (b"", b"\x55" * 999))
        if ended.tobytes() != padded.tobytes():
            raise
        return ended
    return image


def _upright(image: Image.Image, exif: Image.Exif) -> Image.Image:
    """Pillow's own function also rewrites the tags, and fails on one of the wrong type."""
    turn = _UPRIGHT.get(exif.get(Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


def _from_samples(samples: np.ndarray, name: str, exif: Image.Exif, info: Mapping[Any, Any]) -> Photo:
    """From 16 bits of grey or RGB, and any alpha."""
    planes = [np.asarray(_upright(Image.fromarray(plane), exif)) for plane in np.moveaxis(samples, -1, 0)]
    rounded = [((plane.astype(np.uint32) + 128) // 257).astype(np.uint8) for plane in planes]
    grey = len(planes) < 3
    colours = (0, 0, 0) if grey else (0, 1, 2)
    pixels = np.dstack([rounded[channel] for channel in colours])
    remainder = np.dstack([(planes[each] - 257 * rounded[each].astype(np.int32)).clip(max=127) for each in colours])
    alpha = None if len(planes) % 2 else rounded[-1]
    return Photo(pixels, name, alpha, info.get("icc_profile"), grey, Metadata.of(exif, info), remainder.astype(np.int8))


def _from_image(image: Any, path: Path) -> Photo:
    info, name = dict(image.info), str(path)
    info["jpeg comment"] = image.format == "JPEG" and info.get("comment")
    with suppress(Exception):  # Damaged tags are no reason to refuse the picture.
        info.update(IptcImagePlugin.getiptcinfo(image) or {})
    profile, metadata = info.get("icc_profile"), Metadata.of(image.getexif(), info)
    if image.format == "WEBP":
        metadata = replace(metadata, is_lossy_webp=b"VP8L" not in path.read_bytes())
    if isinstance(image, JpegImagePlugin.JpegImageFile) and image.mode != "CMYK":
        sampling = JpegImagePlugin.get_sampling(image)
        metadata = replace(metadata, jpeg={"qtables": list(image.quantization.values()), "subsampling": sampling})
    image = _upright(image, image.getexif())
    if profile and image.mode == "CMYK" and profile[16:20] == b"CMYK":  # It cannot describe RGB pixels, so apply it.
        image = ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), "CMYK", "RGB").apply(image)
        profile = image.info.get("icc_profile")
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        pixels = np.asarray(image.convert("RGBA"))
        return Photo(pixels[..., :3].copy(), name, pixels[..., 3].copy(), profile, grey, metadata)
    return Photo(np.asarray(image.convert("RGB")), name, None, profile, grey, metadata)


def file_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: not a photo's name; end it with one of {', '.join(FORMATS)}")
    if path != writable(path):
        raise InputError(
            f"{path}: writing HEIC needs `pip install pillow-heif`, which is under the GPL; or write a .jpg"
        )
    return FORMATS[path.suffix.lower()]


def check_animated(path: Path) -> None:
    if file_format(path) not in ("GIF", "WEBP"):
        raise InputError(f"{path}: cannot hold an animation; end it with .gif or .webp")


def writable(path: Path) -> Path:
    """The name that a result takes from its photo: the same, or with `.jpg` added if that format cannot be written."""
    is_written = WRITES_HEIC or FORMATS.get(path.suffix.lower()) != "HEIF"
    return path if is_written else path.with_name(f"{path.name}.jpg")


def write(photo: Photo, path: PathLike, mark: str = MARK) -> None:
    """Write in the format that the suffix names, marked as a model's work. A failure leaves whatever was at `path`."""
    path = Path(path)
    kind = file_format(path)
    alpha = photo.alpha if photo.alpha is not None and photo.alpha.min() < 255 else None
    if alpha is not None and kind in _WITHOUT_ALPHA:
        raise InputError(f"{path}: {kind} cannot hold the transparency of {photo.name}; write a .png")
    if photo.later_frames:
        check_animated(path)
    try:
        with replacing(path) as scratch:
            if photo.remainder is not None and kind in deep.FORMATS:
                deep.write(_samples(photo, alpha), scratch, kind, photo.profile, photo.metadata, mark)
            else:
                _image(photo, alpha).save(scratch, kind, **_options(photo, kind, mark))
            if kind == "BMP":
                with scratch.open("ab") as file:
                    file.write(f"\0{mark}".encode())
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be written ({reason}); choose another place or format") from error


def _image(photo: Photo, alpha: np.ndarray | None) -> Image.Image:
    image = Image.fromarray(photo.pixels)
    image = image.convert("L") if photo.grey else image
    if alpha is not None:
        image.putalpha(Image.fromarray(alpha))
    return image


def _samples(photo: Photo, alpha: np.ndarray | None) -> np.ndarray:
    colours = np.s_[..., : 1 if photo.grey else 3]
    samples = (257 * photo.pixels[colours].astype(np.int32) + np.asarray(photo.remainder)[colours]).clip(0, 65535)
    return np.dstack([samples, *([] if alpha is None else [257 * alpha.astype(np.int32)])]).astype(np.uint16)


def _options(photo: Photo, kind: str, mark: str) -> dict[str, Any]:
    options = dict((kind == "JPEG" and photo.metadata.jpeg) or _SAVE_OPTIONS.get(kind, {}))
    if kind == "WEBP" and (photo.metadata.is_lossy_webp or photo.later_frames):
        options = {"quality": 90}
    if photo.later_frames:
        frames = [_image(replace(photo, pixels=pixels), None) for pixels in photo.later_frames]
        options |= {"save_all": True, "append_images": frames, "duration": _FRAME_MILLISECONDS, "loop": 0}
    # A compressed TIFF can have no EXIF block, so its dates lie beside its other tags, as in TIFF/EP.
    own: dict[str, Any] = {"GIF": {"comment": mark}, "TIFF": {"tiffinfo": photo.metadata.tags(mark)}}
    options |= own.get(kind) or {"exif": photo.metadata.exif(mark).tobytes()}
    optional = {"icc_profile": photo.profile, "dpi": photo.metadata.dpi}
    return options | {name: value for name, value in optional.items() if value}
