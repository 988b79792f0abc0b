"""What the networks do to pixel levels before their first convolution."""

from torch import Tensor


def with_channels(pixels: Tensor, channels: int) -> Tensor:
    """(N, H, W) or (N, H, W, channels) -> (N, H, W, channels)."""
    if pixels.ndim == 3:
        planes = pixels[..., None]
        return planes if channels == 1 else planes.expand(-1, -1, -1, channels)
    if pixels.ndim != 4 or pixels.shape[3] != channels:
        wanted = f"(N, H, W) or (N, H, W, {channels})"
        raise ValueError(f"pixels must be {wanted}, not {tuple(pixels.shape)}")
    return pixels


def compressed(levels: Tensor) -> Tensor:
    """The square root, from 0 to 16. Its gradient at black is kept finite for FPGA."""
    return (levels.clamp(min=1e-3) if levels.requires_grad else levels).sqrt()
