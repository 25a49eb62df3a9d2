from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from noisybench_plugins.backbones.neural.backbone import Recipe, Shape, TorchBackbone, one_cycle

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True)
class Unet(TorchBackbone):
    """A U-Net small enough for a laptop. Fine-tuning takes a third of the steps at a third of the rate.

    Its corrector is a second such U-Net. Given a number of `neighbours`, it is the paper's window network.
    """

    name = "unet"
    tasks = ("segmentation",)
    steps: int = 800
    widths: tuple[int, ...] = (16, 32, 48, 64, 64)
    batch: int = 4
    rate: float = 4e-3
    size: int = 256
    crop: int = 160

    def network(self, shape: Shape, pretrained: bool) -> nn.Module:
        from noisybench_plugins.backbones.neural.unet import small_unet

        return small_unet(shape.channels, shape.classes, self.widths)

    def recipe(self, samples: int, finetuning: bool) -> Recipe:
        share = 3 if finetuning else 1
        rates = one_cycle(self.rate / share, -(-self.steps // share))
        return Recipe(rates, self.batch, crop=self.crop, augment=True)

    def corrector_body(self, shape: Shape, neighbours: int | None, pretrained: bool) -> nn.Module:
        from noisybench_plugins.backbones.neural.unet import small_unet
        from noisybench_plugins.backbones.neural.window import WindowNetwork

        if neighbours:
            return WindowNetwork(shape.channels, shape.classes, window=2 * neighbours)
        return small_unet(shape.channels, shape.classes, self.widths)
