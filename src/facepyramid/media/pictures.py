"""Any picture that a caller may hold, as 8-bit grey or RGB pixels, the way it is displayed."""

import io
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from facepyramid.errors import InputError
from facepyramid.media.files import written_whole
from facepyramid.media.grey import GreyPicture, Pixels

if TYPE_CHECKING:
    from torch import Tensor

PictureSource: TypeAlias = "str | os.PathLike[str] | bytes | Image.Image | np.ndarray | Tensor"

WRITTEN_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
_SUFFIXES = (
    *WRITTEN_SUFFIXES,
    ".avif",
    ".gif",
    ".heic",
    ".heif",
    ".mpo",
    ".pgm",
    ".ppm",
    ".tif",
    ".tiff",
)

_ACCEPTED_ARRAYS = (
    "accepted are (H, W), (H, W, C) and (C, H, W) with 1, 3 or 4 channels, "
    "as uint8, uint16 or floats from 0 to 1"
)
_CHANNELS = (1, 3, 4)
_ORIENTATION_TAG = 0x0112
_STRIP_PIXELS = 200_000


def read_grey(source: PictureSource, bgr: bool = False) -> GreyPicture:
    """`bgr` is about arrays and tensors; files say their own channel order."""
    return GreyPicture(read_pixels(source, colour=False), bgr and _is_array(source))


def read_pixels(source: PictureSource, colour: bool = True) -> Pixels:
    """(H, W) or (H, W, 3) uint8 pixels. They may share memory with the caller's array.
    Without `colour` they are grey where that is the faster to give."""
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, str | os.PathLike):
        return _decode(source, os.fspath(source), colour)
    if isinstance(source, bytes):
        return _decode(io.BytesIO(source), f"<{len(source)} bytes>", colour)
    if isinstance(source, Image.Image):
        return _decode(source, getattr(source, "filename", "") or "<PIL image>", colour)
    if _is_array(source):
        tensor = source.detach().cpu()
        return _from_array((tensor.float() if tensor.is_floating_point() else tensor).numpy())
    raise InputError(
        f"cannot read a picture from {type(source).__name__}: "
        "give a path, bytes, a PIL image, a NumPy array or a tensor"
    )


def write_picture(path: Path, pixels: Pixels) -> None:
    """In the format that `path` names, which is one of WRITTEN_SUFFIXES."""
    with written_whole(path) as partial:
        Image.fromarray(pixels).save(partial, quality=92)


def is_picture_name(path: Path) -> bool:
    """Hidden files are not: macOS leaves a `._photo.jpg` beside each picture."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def _is_array(source: object) -> bool:
    # Whoever holds a tensor has imported torch already.
    torch = sys.modules.get("torch")
    return isinstance(source, np.ndarray) or (torch is not None and torch.is_tensor(source))


def _decode(
    file: str | os.PathLike[str] | IO[bytes] | Image.Image, name: str, colour: bool
) -> Pixels:
    try:
        # The caller's own image is not ours to close.
        with nullcontext(file) if isinstance(file, Image.Image) else Image.open(file) as image:
            if image.format == "EPS":  # Pillow would hand it to Ghostscript, as a program.
                raise UnidentifiedImageError
            return _from_image(image, colour)
    except UnidentifiedImageError as error:
        empty = isinstance(file, str | os.PathLike) and not Path(file).stat().st_size
        cause = "the file is empty" if empty else "not a picture in a known format"
        raise InputError(f"{name}: {cause}") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError.about(name, error) from error


def _from_image(image: Image.Image, colour: bool) -> Pixels:
    image.load()  # Loading a TIFF applies its orientation tag and removes it.
    if image.getexif().get(_ORIENTATION_TAG, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        return _from_array(np.asarray(image).clip(0, 65535).astype(np.uint16))
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("L", "RGB", "F"):
        image = image.convert("RGB")
    if image.mode == "RGB" and not colour and image.width and image.height:
        return _grey_by_strips(image)
    return _from_array(np.asarray(image))


def _grey_by_strips(image: Image.Image) -> Pixels:
    """Strips stay in the cache, and a large photo is spared two copies in colour."""
    grey = np.empty((image.height, image.width), np.uint8)
    rows = max(_STRIP_PIXELS // image.width, 1)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        cv2.cvtColor(np.asarray(strip), cv2.COLOR_RGB2GRAY, grey[top : top + rows])
    return grey


def _from_array(array: np.ndarray) -> Pixels:
    shape = array.shape
    if array.ndim == 3 and shape[2] not in _CHANNELS and shape[0] in _CHANNELS:
        array = array.transpose(1, 2, 0)
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in _CHANNELS or not array.size:
        raise InputError(f"an array of shape {shape} is not a picture: {_ACCEPTED_ARRAYS}")
    if channels == 4:
        # Over mid-grey, so that both dark and light artwork stays visible.
        opacity = _as_bytes(array[..., 3:]).astype(np.uint16)
        colour = _as_bytes(array[..., :3]) * opacity + 128 * (255 - opacity)
        return (colour // 255).astype(np.uint8)
    return _as_bytes(array if channels == 3 else array.reshape(array.shape[:2]))


def _as_bytes(array: np.ndarray) -> Pixels:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind == "u" and array.itemsize == 2:
        # The picture's own peak serves 10-, 12- and 16-bit values alike.
        peak = max(float(array.max()), 255.0)
    elif array.dtype.kind == "f":
        lowest, highest, peak = float(array.min()), float(array.max()), 1.0
        if not (lowest >= -0.1 and highest <= 1.1):  # Resampling overshoots a little; NaN fails.
            raise InputError(f"the values run from {lowest:g} to {highest:g}: {_ACCEPTED_ARRAYS}")
    else:
        raise InputError(f"an array of {array.dtype} is not a picture: {_ACCEPTED_ARRAYS}")
    scaled = np.multiply(array, 255 / peak, dtype=np.float32)
    return scaled.round(out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
