"""Picture files and PIL images, as the pixels that a viewer shows."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageFile

from facepyramid.errors import InputError
from facepyramid.media.images.arrays import (
    MAX_PIXELS,
    by_strips,
    check_size,
    from_array,
    past_limit,
)
from facepyramid.media.images.heif import Heif, is_heif
from facepyramid.media.images.sampling import Pixels

_PILLOWS_OWN_LIMIT = 89_478_485
_UNKNOWN = "not a picture in a known format"
_ORIENTATION_TAG = 0x0112
# For each EXIF orientation: whether to transpose, and then the steps along rows and columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}

_limit_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child must not inherit the lock while it is held.
    os.register_at_fork(
        before=_limit_lock.acquire,
        after_in_parent=_limit_lock.release,
        after_in_child=_limit_lock.release,
    )


def decode(file: IO[bytes], colour: bool) -> Pixels:
    if heif := _as_heif(file):
        return heif.pixels()
    with _opened(file) as image:
        check_size(*image.size)
        if image.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in image.tile):
            return _deep_colour(file, image)
        if not colour and image.format in ("JPEG", "MPO"):
            image.draft("L", None)  # The luma alone takes half the time.
        if image.format == "TIFF" and image.width * image.height > _PILLOWS_OWN_LIMIT:
            with _our_limit():  # Its reader checks again.
                image.load()
        return from_image(image, colour)


def decode_transparent(file: IO[bytes]) -> Pixels | None:
    """RGBA with nothing hidden under its clear pixels, or None for an opaque picture."""
    if _as_heif(file):
        return None
    with _opened(file) as image:
        if not image.has_transparency_data or image.mode.startswith("I"):
            return None
        rgba = np.asarray(image.convert("RGBA"))
        return _upright(rgba * (rgba[..., 3:] > 0), image)


def shown_size(file: IO[bytes]) -> tuple[int, int]:
    """Width and height, from the header where that is sure to tell them."""
    if not _as_heif(file):
        with _opened(file) as image:
            if image.format in ("JPEG", "MPO", "PNG", "WEBP"):
                is_transposed = (turn := _turn(image)) and turn[0]
                return image.size[::-1] if is_transposed else image.size
    file.seek(0)
    height, width = decode(file, colour=False).shape[:2]
    return width, height


def colour_profile(file: IO[bytes]) -> bytes | None:
    if heif := _as_heif(file):
        return heif.profile()
    with _opened(file) as image:
        return image.info.get("icc_profile")


def from_image(image: Image.Image, colour: bool) -> Pixels:
    """Without `colour`, the pixels are grey where that is the faster to give."""
    if image.format == "EPS":  # Pillow would hand it to Ghostscript, as a program.
        raise InputError(_UNKNOWN)
    check_size(*image.size)
    image.load()  # Loading a TIFF applies its orientation tag and removes it.
    return _upright(_stored(image, colour), image)


def reoriented(pixels: np.ndarray, transposed: bool, down: int, across: int) -> Pixels:
    """Transposed or not, and then flipped along each axis whose step is -1."""
    if transposed:
        pixels = cv2.transpose(pixels)
    if down < 0 or across < 0:
        pixels = cv2.flip(pixels, 0 if across > 0 else down)
    return pixels


def _upright(pixels: Pixels, image: Image.Image) -> Pixels:
    return reoriented(pixels, *turn) if (turn := _turn(image)) else pixels


def _turn(image: Image.Image) -> tuple[bool, int, int] | None:
    try:
        return _UPRIGHT.get(image.getexif().get(_ORIENTATION_TAG, 1))
    except Exception:  # Malformed EXIF fails in many ways, and viewers show the picture as it is.
        return None


def _stored(image: Image.Image, colour: bool) -> Pixels:
    if image.mode.startswith("I"):
        deep = np.asarray(image).clip(0)
        return from_array((deep // (int(deep.max()) // 65536 + 1)).astype(np.uint16))
    if image.mode == "F" or not (image.width and image.height):
        return from_array(np.asarray(image))
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    is_grey = mode == "L" or not colour

    def convert(rows: slice) -> np.ndarray:
        strip = image.crop((0, rows.start, image.width, rows.stop))
        pixels = from_array(np.asarray(strip if strip.mode == mode else strip.convert(mode)))
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if is_grey and mode != "L" else pixels

    return by_strips((image.height, image.width, 3)[: 2 if is_grey else 3], convert)


def _deep_colour(file: IO[bytes], image: Image.Image) -> Pixels:
    """Pillow would keep only the high bytes, which leaves 10-bit values four levels."""
    file.seek(0)
    bgr = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if bgr is None:
        raise InputError("damaged")
    pixels = np.ascontiguousarray(np.atleast_3d(from_array(bgr))[..., ::-1])
    return from_array(pixels if image.format == "TIFF" else _upright(pixels, image))


def _as_heif(file: IO[bytes]) -> Heif | None:
    if not (start := file.read(64)):
        raise InputError("the file is empty")
    return Heif(start + file.read()) if is_heif(start) else None


def _opened(file: IO[bytes]) -> ImageFile.ImageFile:
    try:
        with _our_limit():
            return Image.open(file)
    except Image.UnidentifiedImageError:
        raise InputError(_UNKNOWN) from None


@contextmanager
def _our_limit() -> Iterator[None]:
    """Pillow's limit on pixels is below what cameras make, and is one for the whole process. So
    it is raised only for a moment, and not at all in a program that has set its own."""
    with _limit_lock:
        theirs = Image.MAX_IMAGE_PIXELS
        limit = Image.MAX_IMAGE_PIXELS = MAX_PIXELS if theirs == _PILLOWS_OWN_LIMIT else theirs
        try:
            yield
        except Image.DecompressionBombError:
            raise past_limit("its", min(2 * (limit or 0), MAX_PIXELS)) from None
        finally:
            Image.MAX_IMAGE_PIXELS = theirs
