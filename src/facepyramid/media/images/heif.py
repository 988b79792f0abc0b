"""HEIC pictures (ISO/IEC 23008-12), decoded by the FFmpeg that reads our video.

PyAV does not tell which item is the picture, nor how its tiles fit together, so the boxes that say
so are read here.
"""

import io
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from facepyramid.errors import InputError
from facepyramid.media.images.arrays import MAX_PIXELS, check_size, from_array
from facepyramid.media.images.sampling import Pixels

_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_GENERIC_BRANDS = (b"mif1", b"msf1")
_ALPHA = (b"urn:mpeg:hevc:2015:auxid:1", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")


def is_heif(start: bytes) -> bool:
    """From a file's first 64 bytes. AVIF has the same boxes, and is Pillow's."""
    brand = start[8:12] if start[4:8] == b"ftyp" else b""
    return brand in _BRANDS or (brand in _GENERIC_BRANDS and b"avif" not in start)


class _Fields(io.BytesIO):
    def number(self, size: int) -> int:
        if len(digits := self.read(size)) < size:
            raise InputError("damaged or cut short")
        return int.from_bytes(digits)

    def version(self) -> int:
        """Reads past the flags."""
        return self.number(4) >> 24

    def boxes(self) -> Iterator[tuple[bytes, "_Fields"]]:
        while header := self.read(8):
            size = int.from_bytes(header[:4])
            length = self.number(8) - 16 if size == 1 else size - 8
            yield header[4:], _Fields(self.read(max(length, -1)))


class Heif:
    def __init__(self, content: bytes) -> None:
        self._content = content
        meta = next((box for kind, box in _Fields(content).boxes() if kind == b"meta"), _Fields())
        meta.version()
        boxes = defaultdict(_Fields, meta.boxes())
        self._primary = boxes[b"pitm"].number(4 if boxes[b"pitm"].version() else 2)
        self._inline = boxes[b"idat"].getvalue()
        self._extents = dict(_locations(boxes[b"iloc"]))
        self._references = dict(_references(boxes[b"iref"]))
        self._properties = defaultdict(list, _properties(boxes[b"iprp"]))

    def pixels(self) -> Pixels:
        """RGB, as it is displayed."""
        pixels = self._image(self._primary, "rgb24")
        for (kind, item), targets in self._references.items():
            is_its_own = kind == b"auxl" and self._primary in targets
            if is_its_own and self._property(item, b"auxC")[4:].startswith(_ALPHA):
                pixels = from_array(np.dstack([pixels, self._image(item, "gray")]))
        for kind, value in self._properties[self._primary]:  # in their order
            if kind == b"clap":
                pixels = _aperture(pixels, value)
            elif kind == b"irot":
                pixels = np.rot90(pixels, value[0] & 3)
            elif kind == b"imir":
                pixels = np.flip(pixels, value[0] & 1)
        return np.ascontiguousarray(pixels)

    def profile(self) -> bytes | None:
        items = self._primary, *self._references.get((b"dimg", self._primary), ())[:1]
        colours = (value for n in items for kind, value in self._properties[n] if kind == b"colr")
        return next((value[4:] for value in colours if value[:4] in (b"prof", b"rICC")), None)

    def _image(self, item: int, format: str) -> Pixels:
        size = _Fields(self._property(item, b"ispe")[4:])
        width, height = size.number(4), size.number(4)
        check_size(width, height)
        pixels = np.zeros((height, width, 3)[: 2 if format == "gray" else 3], np.uint8)
        left = top = 0
        for tile in self._references.get((b"dimg", item), [item]):  # a grid's, row by row
            if top >= height:
                break
            decoded = self._decoded(tile, item, format)
            rows, columns = decoded.shape[:2]
            pixels[top : top + rows, left : left + columns] = decoded[
                : height - top, : width - left
            ]
            left, top = (left + columns, top) if left + columns < width else (0, top + rows)
        return pixels

    def _decoded(self, item: int, whole: int, format: str) -> np.ndarray:
        import av  # here, since the import takes longer than a detection

        decoder = av.CodecContext.create("hevc", "r")
        decoder.extradata = self._property(item, b"hvcC")
        decoder.options = {"max_pixels": str(MAX_PIXELS), "err_detect": "explode"}
        if not decoder.extradata:
            raise InputError("a HEIF picture that is not coded as HEVC")
        frames = decoder.decode(av.Packet(self._data(item))) + decoder.decode()
        if not frames:
            raise InputError("damaged")
        for kind, value in (*self._properties[whole], *self._properties[item]):
            if kind == b"colr" and value[:4] == b"nclx":  # It overrules the stream's own.
                frames[0].colorspace, frames[0].color_range = value[9], 1 + (value[10] >> 7)
        return frames[0].to_ndarray(format=format)

    def _data(self, item: int) -> bytes:
        is_inline, extents = self._extents[item]
        source = self._inline if is_inline else self._content
        if any(start + length > len(source) for start, length in extents):
            raise InputError("cut short")
        return b"".join(
            source[start : start + (length or len(source))] for start, length in extents
        )

    def _property(self, item: int, wanted: bytes) -> bytes:
        return next((value for kind, value in self._properties[item] if kind == wanted), b"")


def _locations(box: _Fields) -> Iterator[tuple[int, tuple[bool, list[tuple[int, int]]]]]:
    version = box.version()
    (offset, length), (base, index) = divmod(box.number(1), 16), divmod(box.number(1), 16)
    wide = 4 if version == 2 else 2
    for _ in range(box.number(wide)):
        item, is_inline = box.number(wide), bool(version and box.number(2) & 15)
        box.number(2)
        start, extents = box.number(base), []
        for _ in range(box.number(2) if offset or length else min(box.number(2), 1)):
            box.number(index if version else 0)
            extents.append((start + box.number(offset), box.number(length)))
        yield item, (is_inline, extents)


def _references(box: _Fields) -> Iterator[tuple[tuple[bytes, int], list[int]]]:
    wide = 4 if box.getvalue() and box.version() else 2
    for kind, each in box.boxes():
        yield (kind, each.number(wide)), [each.number(wide) for _ in range(each.number(2))]


def _properties(box: _Fields) -> Iterator[tuple[int, list[tuple[bytes, bytes]]]]:
    known: list[tuple[bytes, bytes]] = []
    for kind, each in box.boxes():
        if kind == b"ipco":
            known = [(name, value.getvalue()) for name, value in each.boxes()]
        elif kind == b"ipma":
            version, flags = each.number(1), each.number(3)
            size, mask = (2, 0x7FFF) if flags & 1 else (1, 0x7F)  # The top bit means essential.
            for _ in range(each.number(4)):
                item = each.number(4 if version else 2)
                numbers = [each.number(size) & mask for _ in range(each.number(1))]
                yield item, [known[n - 1] for n in numbers if n]


def _aperture(pixels: Pixels, value: bytes) -> Pixels:
    """Four fractions: a width, a height, and how far right of and below the centre they lie."""
    fractions = np.frombuffer(value, ">i4", 8).reshape(4, 2)
    width, height, right, down = fractions[:, 0] / fractions[:, 1]
    left = max(int((pixels.shape[1] - width) / 2 + right), 0)
    top = max(int((pixels.shape[0] - height) / 2 + down), 0)
    return pixels[top : top + round(height), left : left + round(width)]
