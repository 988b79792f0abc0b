"""Any picture that a caller may hold, as 8-bit grey or RGB pixels, the way it is displayed."""

import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from PIL import Image

from facepyramid.errors import InputError
from facepyramid.media.files import written_whole
from facepyramid.media.images.arrays import from_array
from facepyramid.media.images.decoding import decode, from_image
from facepyramid.media.images.sampling import Picture, Pixels

if TYPE_CHECKING:
    from torch import Tensor

PictureSource: TypeAlias = "str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Tensor"

WRITTEN_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
_SUFFIXES = (
    *WRITTEN_SUFFIXES,
    *(".avif", ".gif", ".heic", ".heif", ".hif", ".jfif", ".mpo", ".pgm", ".ppm", ".tif", ".tiff"),
)


def read_grey(source: PictureSource, bgr: bool = False) -> Picture:
    """`bgr` is about arrays and tensors; files say their own channel order."""
    return Picture(read_pixels(source, colour=False), bgr and _is_array(source))


def read_pixels(source: PictureSource, colour: bool = True) -> Pixels:
    """(H, W) or (H, W, 3) uint8 pixels. They may share memory with the caller's array.
    Without `colour` they are grey where that is the faster to give."""
    if isinstance(source, np.ndarray):
        return from_array(source)
    if isinstance(source, str | os.PathLike | bytes | Image.Image):
        try:
            return _decoded(source, colour)
        except MemoryError as error:
            raise InputError(f"{_name(source)}: there is not enough memory to decode it") from error
        except Exception as error:  # Each decoder has its own errors for a damaged file.
            raise InputError.about(_name(source), error) from error
    if _is_array(source):
        tensor = source.detach().cpu()
        return from_array((tensor.float() if tensor.is_floating_point() else tensor).numpy())
    raise InputError(
        f"cannot read a picture from {type(source).__name__}: "
        "give a path, bytes, a PIL image, a NumPy array or a tensor"
    )


def write_picture(path: Path, pixels: Pixels) -> None:
    """In the format that `path` names, which is one of WRITTEN_SUFFIXES."""
    with written_whole(path) as partial:
        Image.fromarray(pixels).save(partial, quality=92, compress_level=1)


def is_picture_name(path: Path) -> bool:
    """Hidden files are not: macOS leaves a `._photo.jpg` beside each picture."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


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
