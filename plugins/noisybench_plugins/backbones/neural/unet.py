"""U-Nets: a plain encoder, and a decoder that fits any encoder."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn.functional import interpolate, pixel_shuffle


def _normalised(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.ReLU(inplace=True))


def block(channels: int, width: int, convolutions: int, stride: int = 1) -> nn.Sequential:
    first = nn.Conv2d(channels, width, 3, stride, padding=1, bias=False)
    rest = [nn.Conv2d(width, width, 3, padding=1, bias=False) for _ in range(convolutions - 1)]
    return nn.Sequential(*map(_normalised, [first, *rest]))


class Encoder(nn.Module):
    """Each level halves the resolution, by a stride or, after a full-size first level, by pooling."""

    def __init__(self, channels: int, widths: Sequence[int], depths: Sequence[int], pooling: bool) -> None:
        super().__init__()
        self.levels = nn.ModuleList()
        for before, width, depth in zip([channels, *widths], widths, depths, strict=False):
            pool = [nn.MaxPool2d(2, ceil_mode=True)] if pooling and self.levels else []
            self.levels.append(nn.Sequential(*pool, block(before, width, depth, stride=1 if pooling else 2)))

    def forward(self, x: torch.Tensor) -> list[torch.Tensor]:
        return [x := level(x) for level in self.levels]


class ChannelsFirst(nn.Module):
    """A timm encoder whose feature maps are (batch, channels, height, width), as some transformers' are not."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        last = str(getattr(self.encoder, "output_fmt", "")).endswith("NHWC")
        return [each.permute(0, 3, 1, 2) if last else each for each in self.encoder(images)]


class UNet(nn.Module):
    """`encoder` gives feature maps with `skips` channels, finest first, the first at `stride`.

    The decoder has `widths` and `depths` for all levels but the coarsest. It enlarges by a transposed
    convolution, or else by narrowing and repeating. The head predicts stride × stride pixels at each position.
    """

    def __init__(
        self,
        encoder: nn.Module,
        skips: Sequence[int],
        stride: int,
        widths: Sequence[int],
        depths: Sequence[int],
        classes: int,
        transposed: bool = False,
    ) -> None:
        super().__init__()
        self.encoder, self.stride = encoder, stride
        self.ups, self.blocks = nn.ModuleList(), nn.ModuleList()
        below = skips[-1]
        for skip, width, depth in reversed(list(zip(skips[:-1], widths, depths, strict=True))):
            up = _normalised(nn.ConvTranspose2d(below, width, 2, 2)) if transposed else nn.Conv2d(below, width, 1)
            self.ups.append(up)
            self.blocks.append(block(skip + width, width, depth))
            below = width
        self.head = nn.Conv2d(below, classes * stride**2, 1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        *skips, x = self.encoder(images)
        for up, join, skip in zip(self.ups, self.blocks, reversed(skips), strict=True):
            x = join(torch.cat([interpolate(up(x), skip.shape[2:]), skip], dim=1))
        logits = pixel_shuffle(self.head(x), self.stride)
        if logits.shape[2] < images.shape[2] or logits.shape[3] < images.shape[3]:
            return interpolate(logits, images.shape[2:], mode="bilinear")
        return logits[:, :, : images.shape[2], : images.shape[3]]


def small_unet(channels: int, classes: int, widths: Sequence[int]) -> UNet:
    """Works at half resolution and below, with most of its depth where that is cheap."""
    depths = [1, *[2] * (len(widths) - 1)]
    encoder = Encoder(channels, widths, depths, pooling=False)
    return UNet(encoder, widths, 2, widths[:-1], [1] * (len(widths) - 1), classes)


def paper_unet(channels: int, classes: int, widths: Sequence[int]) -> UNet:
    """The ECN paper's Appendix B.2."""
    depths = [2, 2, *[3] * (len(widths) - 2)]
    encoder = Encoder(channels, widths, depths, pooling=True)
    return UNet(encoder, widths, 1, widths[:-1], [2] * (len(widths) - 1), classes, transposed=True)
