"""Small classifiers."""

import torch
from torch import nn


class ByteDropout(nn.Module):
    """Dropout from one random byte per value. torch's own draws a double for each, which dominates a CPU step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = round(rate * 256)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return x
        words = torch.empty(-(-x.numel() // 8), dtype=torch.int64, device=x.device).random_(-(2**63), None)
        noise = words.view(torch.uint8)[: x.numel()].view(x.shape)
        kept = noise.clamp(self.dropped - 1, self.dropped).sub_(self.dropped - 1).to(x.dtype)
        return x * kept.mul_(256 / (256 - self.dropped))


class Flatten(nn.Module):
    """In the order of channels-last memory, which needs no copy."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.permute(0, 2, 3, 1).flatten(1)


class Classifier(nn.Module):
    def __init__(self, body: nn.Module, features: int, classes: int) -> None:
        super().__init__()
        self.body, self.head = body, nn.Linear(features, classes)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.head(self.body(images))[:, :, None, None]


def cnn(channels: int, classes: int, side: int, widths: tuple[int, ...], hidden: int, dropout: bool) -> Classifier:
    layers: list[nn.Module] = []
    for width in widths:
        layers += [nn.Conv2d(channels, width, 3), nn.ReLU(inplace=True)]
        channels, side = width, side - 2
    if widths:
        # Pooling before the last ReLU gives the same values for a quarter of the work.
        layers.insert(-1, nn.MaxPool2d(2))
        side //= 2
    light, heavy = (ByteDropout(rate) if dropout else nn.Identity() for rate in (0.25, 0.5))
    dense = [nn.Linear(channels * side**2, hidden), nn.ReLU(inplace=True)]
    return Classifier(nn.Sequential(*layers, Flatten(), light, *dense, heavy), hidden, classes)
