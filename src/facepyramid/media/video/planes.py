"""A source's frame as a `Picture` in colour, without converting the whole of it."""

import functools

import numpy as np

from facepyramid.media.images.canvas import FULL_RANGE, VideoColour
from facepyramid.media.images.decoding import reoriented
from facepyramid.media.images.sampling import Picture, YuvPicture
from facepyramid.media.video.frames import VideoFrame, plane_array
from facepyramid.media.video.sources import SourceFrame


def picture_of(frame: SourceFrame) -> Picture:
    if isinstance(frame, VideoFrame) and frame.pixel_aspect == 1:
        decoded = frame.decoded
        is_even = not (decoded.width | decoded.height) & 1
        if is_even and (name := decoded.format.name) in ("yuv420p", "yuvj420p"):
            planes = [reoriented(plane_array(p, np.uint8), *frame.turn) for p in decoded.planes]
            range = FULL_RANGE if name == "yuvj420p" else decoded.color_range
            return YuvPicture(planes[0], planes[1:], _to_rgb(decoded.colorspace, range))
    return Picture(frame.rgb())


@functools.cache
def _to_rgb(colour_space: int, range: int) -> np.ndarray:
    from_rgb = np.vstack([VideoColour(colour_space, range).from_rgb(), (0, 0, 0, 1)])
    return np.linalg.inv(from_rgb)[:3].astype(np.float32)
