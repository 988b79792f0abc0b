"""A decoded frame's pixels, the way a player shows them."""

import struct
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from facepyramid.media.images.arrays import check_size, from_array
from facepyramid.media.images.canvas import FULL_RANGE, LIMITED_RANGE, Canvas, VideoColour
from facepyramid.media.images.decoding import reoriented
from facepyramid.media.images.sampling import Pixels

if TYPE_CHECKING:
    import av

# Formats whose first plane is 8-bit luma, which can be tracked with no conversion at all.
_LUMA_FIRST = {"gray", "nv12", "nv21"} | {
    f"yuv{kind}{layout}p" for kind in ("", "j") for layout in (420, 422, 444)
}
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, which band in 8 bits


@dataclass(frozen=True, slots=True)
class VideoFrame:
    index: int
    time: float  # seconds since the first frame
    decoded: "av.VideoFrame"
    pixel_aspect: float
    turn: tuple[bool, int, int]  # to stand it upright, as `reoriented` takes it

    def grey(self) -> Pixels:
        if self.decoded.format.name not in _LUMA_FIRST or self.pixel_aspect != 1:
            return self._converted("gray")
        return reoriented(plane_array(self.decoded.planes[0], np.uint8), *self.turn)

    def rgb(self) -> Pixels:
        return self._converted("rgb24")

    def canvas(self) -> Canvas:
        """A copy in the video's own colours."""
        frame, width = self.decoded, self._width()
        if frame.format.is_rgb or self._has_alpha() or (width | frame.height) & 1:
            return Canvas.of(self.rgb())
        is_hdr = frame.color_trc in _HDR_TRANSFERS
        range = FULL_RANGE if frame.color_range == FULL_RANGE else LIMITED_RANGE
        colour = VideoColour(frame.colorspace, range, frame.color_primaries, frame.color_trc)
        format, dtype = ("yuv420p10le", np.uint16) if is_hdr else ("yuv420p", np.uint8)
        planar = frame.reformat(width, format=format, dst_color_range=range)
        # Copied, because the decoder predicts later frames from these.
        planes = [reoriented(plane_array(each, dtype), *self.turn).copy() for each in planar.planes]
        return Canvas(planes, colour, _light(frame) if is_hdr else "")

    def _converted(self, format: str) -> Pixels:
        format = "rgba" if self._has_alpha() else format
        pixels = self.decoded.to_ndarray(width=self._width(), format=format)
        return reoriented(from_array(pixels), *self.turn)

    def _width(self) -> int:
        width = max(round(self.decoded.width * self.pixel_aspect), 1)
        check_size(width, self.decoded.height)
        return width

    def _has_alpha(self) -> bool:
        format = self.decoded.format
        return format.has_palette or any(each.is_alpha for each in format.components)


def plane_array(plane: "av.video.plane.VideoPlane", dtype: type[np.unsignedinteger]) -> np.ndarray:
    """A view of the plane, without its padding."""
    rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)
    return rows.view(dtype)[: plane.height, : plane.width]


def turn_of(frame: "av.VideoFrame") -> tuple[bool, int, int]:
    """The display matrix takes (x, y) to (ax + cy, bx + dy). It may mirror as well as rotate."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (
        np.frombuffer(cast(bytes, matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
    )
    down, across = (b, c) if (transposed := abs(b) > abs(a)) else (d, a)
    return transposed, -1 if down < 0 else 1, -1 if across < 0 else 1


def _light(frame: "av.VideoFrame") -> str:
    settings = []
    if display := frame.side_data.get("MASTERING_DISPLAY_METADATA"):
        # Ten fractions: x and y of red, green, blue and white, then the least and most light.
        fractions = np.frombuffer(cast(bytes, display), np.int32, 20).reshape(10, 2)
        values = fractions[:, 0] / fractions[:, 1].clip(1) * ([50_000] * 8 + [10_000] * 2)
        layout = "mastering-display=G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})"
        settings.append(layout.format(*map(round, values)))
    if levels := frame.side_data.get("CONTENT_LIGHT_LEVEL"):
        settings.append("cll={},{}".format(*struct.unpack_from("II", cast(bytes, levels))))
    return ":".join(settings)
