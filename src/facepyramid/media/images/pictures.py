"""Any picture that a caller may hold, as 8-bit grey or RGB pixels, the way it is displayed."""

import functools
import io
import os
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from PIL import Image

from facepyramid.errors import ADDRESS, InputError, shown
from facepyramid.media.files import Writing, written_whole
from facepyramid.media.images.arrays import from_array
from facepyramid.media.images.decoding import (
    colour_profile,
    decode,
    decode_transparent,
    from_image,
    shown_size,
)
from facepyramid.media.images.sampling import Picture, Pixels

if TYPE_CHECKING:
    from torch import Tensor

Result = TypeVar("Result")
PictureSource: TypeAlias = "str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Tensor"

WRITTEN_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
TRANSPARENT_SUFFIXES = (".png", ".webp")
_COMMON_SUFFIXES = (*WRITTEN_SUFFIXES, ".heic", ".heics", ".heif", ".heifs", ".hif", ".jif", ".mpo")
# For a photograph as PNG, run lengths are as quick as zlib's lowest level and a third smaller.
_ENCODING: dict[str, Any] = {"quality": 92, "compress_level": 1, "compress_type": zlib.Z_RLE}
# Pillow knows these by their headers, but they are programs, films or tables of numbers.
_NOT_PICTURES = ("BUFR", "EPS", "FLI", "GRIB", "HDF5", "IPTC", "MPEG", "WMF")


def read_picture(source: PictureSource, colour: bool = True, bgr: bool = False) -> Picture:
    """`bgr` is about arrays and tensors; files say their own channel order."""
    return Picture(read_pixels(source, colour), bgr and _is_array(source))


def read_pixels(source: PictureSource, colour: bool = True) -> Pixels:
    """(H, W) or (H, W, 3) uint8 pixels. They may share memory with the caller's array.
    Without `colour` they are grey where that is the faster to give."""
    if isinstance(source, np.ndarray):
        return from_array(source, may_be_padded=True)
    is_name = isinstance(source, str | os.PathLike)
    if is_name and ADDRESS.match(str(source)) and not os.path.lexists(str(source)):
        raise InputError(f"{shown(source)}: pictures are read from files, and never fetched")
    if isinstance(source, str | os.PathLike | bytes | Image.Image):
        try:
            return _decoded(source, colour)
        except MemoryError as error:
            raise InputError(f"{_name(source)}: there is not enough memory to decode it") from error
        except Exception as error:  # Each decoder has its own errors for a damaged file.
            raise InputError.about(_name(source), error) from error
    if _is_array(source):
        tensor = source.detach().cpu()
        return read_pixels((tensor.float() if tensor.is_floating_point() else tensor).numpy())
    raise InputError(
        f"cannot read a picture from {type(source).__name__}: "
        "give a path, bytes, a PIL image, a NumPy array or a tensor"
    )


def read_size(path: Path) -> tuple[int, int]:
    """The width and height of the pixels that `read_pixels` gives."""
    try:
        with path.open("rb") as file:
            return shown_size(file)
    except Exception as error:
        raise InputError.about(path, error) from error


def read_profile(path: Path) -> bytes | None:
    """The ICC profile of a picture that has been read once."""
    return _read_again(path, colour_profile)


def read_transparent(path: Path) -> Pixels | None:
    """(H, W, 4) RGBA of a picture that has been read once, if it has transparency."""
    return _read_again(path, decode_transparent)


def _read_again(path: Path, read: Callable[[IO[bytes]], Result]) -> Result | None:
    if not path.is_file():  # A pipe has nothing left to give.
        return None
    with path.open("rb") as file:
        return read(file)


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in WRITTEN_SUFFIXES:
        raise InputError(f"{path}: pictures are written as {', '.join(WRITTEN_SUFFIXES)}")


def write_picture(
    path: Path, pixels: Pixels, writing: Writing = written_whole, profile: bytes | None = None
) -> None:
    """In the format that `path` names, which is one of WRITTEN_SUFFIXES. The ICC `profile` is kept
    if it is for such pixels, and not, say, for CMYK."""
    fits = profile and profile[16:20] == (b"GRAY" if pixels.ndim == 2 else b"RGB ")
    tags = {"icc_profile": profile} if fits else {}
    with writing(path) as partial:
        try:
            Image.fromarray(pixels).save(partial, None, **_ENCODING, **tags)
        except ValueError as error:  # as for a picture that is too large for the format
            raise InputError.about(path, error) from error


def is_picture_name(path: Path) -> bool:
    """Hidden files are not: macOS leaves a `._photo.jpg` beside each picture."""
    suffix = path.suffix.lower()
    is_known = suffix in _COMMON_SUFFIXES or suffix in _rare_suffixes()
    return is_known and not path.name.startswith(".")


@functools.cache
def _rare_suffixes() -> set[str]:
    formats = Image.registered_extensions().items()  # This imports all of Pillow's readers.
    return {end for end, name in formats if name in Image.OPEN and name not in _NOT_PICTURES}


def _is_array(source: object) -> bool:
    # Whoever holds a tensor has imported torch already.
    torch = sys.modules.get("torch")
    return isinstance(source, np.ndarray) or (torch is not None and torch.is_tensor(source))


def _decoded(source: str | os.PathLike[str] | bytes | Image.Image, colour: bool) -> Pixels:
    if isinstance(source, Image.Image):
        return from_image(source, colour)
    with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
        return decode(file if file.seekable() else io.BytesIO(file.read()), colour)


def _name(source: str | os.PathLike[str] | bytes | Image.Image) -> str:
    if isinstance(source, Image.Image):
        return getattr(source, "filename", "") or "<PIL image>"
    return f"<{len(source)} bytes>" if isinstance(source, bytes) else os.fspath(source)
