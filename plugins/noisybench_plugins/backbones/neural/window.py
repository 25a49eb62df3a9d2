"""The window network of the ECN paper's Appendix B.2, run over a whole image at once."""

import torch
from torch import nn
from torch.nn.functional import conv2d, max_pool2d, pad, relu

KERNEL, FILTERS, STAGES, HIDDEN = 4, 8, 3, 40


class WindowNetwork(nn.Module):
    """Labels a pixel from the `window` × `window` pixels around it.

    Up to three stages of convolution and pooling, as many as fit, then two dense layers. Unlike the paper's,
    the convolutions are unpadded. That makes a pass with dilated filters equal to one pass per window.
    """

    def __init__(self, channels: int, classes: int, window: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList()
        side = window
        while len(self.stages) < STAGES and side > KERNEL:
            self.stages.append(nn.Conv2d(FILTERS if self.stages else channels, FILTERS, KERNEL))
            side = (side - KERNEL + 1) // 2
        self.dense = nn.Conv2d(FILTERS if self.stages else channels, HIDDEN, side)
        self.head = nn.Conv2d(HIDDEN, classes, 1)
        # Pooling drops an odd last row, so a little less than the window may be read.
        self.reach = side
        for _ in self.stages:
            self.reach = 2 * self.reach + KERNEL - 1

    def padded(self, images: torch.Tensor) -> torch.Tensor:
        """The window of pixel (y, x) starts at (y, x) in this."""
        return pad(images, [(self.reach - 1) // 2, self.reach // 2] * 2)

    def on_windows(self, windows: torch.Tensor) -> torch.Tensor:
        """The network as the paper runs it: (windows, channels, reach, reach) to (windows, classes)."""
        for stage in self.stages:
            windows = max_pool2d(relu(stage(windows)), 2)
        return self.head(relu(self.dense(windows))).flatten(1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x, gap = self.padded(images), 1
        for stage in self.stages:
            assert isinstance(stage, nn.Conv2d)
            x = max_pool2d(conv2d(x, stage.weight, stage.bias, dilation=gap), 2, stride=1, dilation=gap).relu()
            gap *= 2
        return self.head(relu(conv2d(x, self.dense.weight, self.dense.bias, dilation=gap)))
