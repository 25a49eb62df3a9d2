"""The small networks that read an image encoder's vectors."""

from __future__ import annotations

import torch
from torch import nn
from torch.nn.functional import avg_pool2d, interpolate, pixel_shuffle

from noisybench_plugins.backbones.neural.corrector import FLOOR, CorrectorNetwork
from noisybench_plugins.backbones.neural.device import autocast, device, fast_bf16
from noisybench_plugins.backbones.pretrained.image_encoder import ImageEncoder
from noisybench_plugins.backbones.pretrained.image_sizes import CELL

FINE_STRIDE = CELL // 2
SMALLEST_DEVIATION = 0.02
"""A channel that hardly varies in training is not blown up."""
SHARED_GRADIENT = 0.25


def doubled(planes: torch.Tensor) -> torch.Tensor:
    """Twice the height and width, bilinearly. torch's own way has a gradient that a GPU does not repeat exactly."""
    batch, channels, height, width = planes.shape
    down, across = (
        interpolate(torch.eye(side, device=planes.device)[None], scale_factor=2, mode="linear")[0].T
        for side in (height, width)
    )
    taller = down.expand(batch, -1, -1).bmm(planes.permute(0, 2, 3, 1).flatten(2)).view(-1, width, channels)
    wider = across.expand(len(taller), -1, -1).bmm(taller)
    return wider.view(batch, 2 * height, 2 * width, channels).permute(0, 3, 1, 2)


class PixelHead(nn.Module):
    """Labels each pixel. Most of the work is on the grid of patches, and a thin branch on the pixels finds edges."""

    def __init__(self, features: int, channels: int, classes: int, width: int) -> None:
        super().__init__()
        fine = -(-width // 2)
        self.project = nn.Sequential(nn.Conv2d(features, width, 1), nn.BatchNorm2d(width), nn.ReLU())
        self.coarse = nn.Sequential(nn.Conv2d(width, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU())
        self.narrow = nn.Conv2d(width, fine, 1)
        self.edges = nn.Conv2d(channels, fine, FINE_STRIDE + 2, FINE_STRIDE, padding=1)
        self.fine = nn.Sequential(nn.Conv2d(fine, fine, 3, padding=1), nn.ReLU())
        self.last = nn.Conv2d(fine, classes * FINE_STRIDE**2, 1)

    def forward(self, features: torch.Tensor, pixels: torch.Tensor) -> torch.Tensor:
        x = self.project(features)
        x = self.narrow(x + self.coarse(x))
        x = (doubled(x) + self.edges(pixels)).relu()
        x = x + self.fine(x)
        return pixel_shuffle(self.last(x).contiguous(), FINE_STRIDE)

    def share_between_places(self) -> None:
        """The last layer has weights for each place in a small square of pixels, and scribbles may miss some places.

        Here all places start alike, and each learns from the others too.
        """

        def by_place(tensor: torch.Tensor) -> torch.Tensor:
            return tensor.unflatten(0, (-1, FINE_STRIDE**2))

        def shared(gradient: torch.Tensor) -> torch.Tensor:
            return (by_place(gradient) + SHARED_GRADIENT * by_place(gradient).mean(1, keepdim=True)).flatten(0, 1)

        for weights in self.last.parameters():
            by_place(weights.detach())[:, 1:] = by_place(weights.detach())[:, :1]
            weights.register_hook(shared)


class LinearHead(nn.Module):
    """Labels the whole image."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.last = nn.Linear(features, classes)
        for parameter in self.last.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: torch.Tensor, pixels: None) -> torch.Tensor:
        return self.last(features.flatten(1))[:, :, None, None]


class Correction(nn.Module):
    """ECN's g: the logits of `own`, which reads f's predictions, plus those of a head on the relevant subset.

    With `f`, it computes those predictions itself and trains f too.
    """

    def __init__(
        self, own: CorrectorNetwork, body: nn.Module | None, images: bool, neighbours: bool, f: nn.Module | None
    ) -> None:
        super().__init__()
        self.own, self.body, self.f = own, body, f
        self.sees_images, self.sees_neighbours = images, neighbours

    def forward(
        self, features: torch.Tensor, pixels: torch.Tensor | None, context: torch.Tensor | None = None
    ) -> torch.Tensor:
        if context is None:
            assert self.f is not None
            context = self.f(features, pixels).float().softmax(dim=1)
        logits = self.own(None, context)
        if self.body is None:
            return logits
        if self.sees_neighbours:
            predicted = ((context + FLOOR).log() / 2 + 1).to(features.dtype, memory_format=torch.channels_last)
            coarse = avg_pool2d(predicted, CELL)
            if not self.sees_images:
                return logits + self.body(coarse, predicted)
            assert pixels is not None
            features, pixels = torch.cat([features, coarse], dim=1), torch.cat([pixels, predicted], dim=1)
        return logits + self.body(features, pixels)


class Standardise(nn.Module):
    """Gives each channel a mean of 0 and a deviation of 1. With `channels` 1, it treats all channels as one."""

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels, 1, 1))
        self.register_buffer("deviation", torch.ones(channels, 1, 1))

    def calibrate(self, batches: list[torch.Tensor]) -> None:
        values = torch.cat([batch.movedim(1, -1).reshape(-1, len(self.mean)) for batch in batches]).float()
        mean = values.mean(dim=0)
        deviation = (values - mean).square().mean(dim=0).sqrt()
        overall = values.square().mean().sqrt().item() or 1
        self.mean.view(-1).copy_(mean)
        self.deviation.view(-1).copy_(deviation.clamp(min=SMALLEST_DEVIATION * overall))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        precision = torch.bfloat16 if fast_bf16() else torch.float32
        return (x.to(precision) - self.mean.to(precision)).mul_(self.deviation.reciprocal().to(precision))


class Network(nn.Module):
    """A head behind its inputs' standardisation. With an `encoder`, that is trained too."""

    def __init__(self, head: nn.Module, features: int, encoder: ImageEncoder | None) -> None:
        super().__init__()
        self.head, self.encoder = head, encoder
        self.features, self.pixels = Standardise(features), Standardise(1)
        self.to(device=device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    def vectors(self, encoded: torch.Tensor) -> torch.Tensor:
        """`encoded` holds a frozen encoder's bits, or else the images for this network's own encoder."""
        if self.encoder is None:
            return encoded.view(torch.bfloat16)
        with autocast():
            return self.encoder(encoded)

    def forward(self, encoded: torch.Tensor, pixels: torch.Tensor | None, *context: torch.Tensor) -> torch.Tensor:
        features = self.features(self.vectors(encoded))
        if pixels is not None:
            pixels = self.pixels(pixels).expand(-1, 3, -1, -1)
        with autocast():
            logits = self.head(features, pixels, *context)
        return logits.float().contiguous()
