"""The optimisers that a recipe can name."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch

from noisybench_plugins.backbones.neural.device import fast_bf16

WEIGHT_DECAY, MOMENTUM = 0.05, 0.9
NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS = (3.4445, -4.775, 2.0315), 3
ADAM_STEP_SIZE = 0.2
"""The root mean square of a typical Adam step. Muon's steps are scaled to it, so that both share one rate."""


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum (Jordan et al., 2024) for the inner convolutions, and AdamW for the rest.

    In a short run it learns more than AdamW does in twice the steps. torch's own Muon takes no convolutions,
    and always works in bf16, which is very slow where that is emulated.
    """

    def __init__(self, parameters: Iterable[torch.Tensor], fused: bool) -> None:
        parameters = list(parameters)
        self.momenta = {
            p: torch.zeros_like(p) for p in parameters if p.ndim == 4 and min(p.shape[:2]) > 8 and p.shape[2] > 1
        }
        super().__init__([p for p in parameters if p not in self.momenta], weight_decay=WEIGHT_DECAY, fused=fused)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        super().step()
        rate, (a, b, c) = self.param_groups[0]["lr"], NEWTON_SCHULZ
        for weights, momentum in self.momenta.items():
            if weights.grad is None:
                continue
            direction = weights.grad.lerp_(momentum.lerp_(weights.grad, 1 - MOMENTUM), MOMENTUM).permute(0, 2, 3, 1)
            x = (direction.flatten(1) / (direction.norm() + 1e-7)).to(torch.bfloat16 if fast_bf16() else torch.float32)
            for _ in range(NEWTON_SCHULZ_STEPS):
                gram = x @ x.T
                x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
            size = rate * ADAM_STEP_SIZE * max(x.shape) ** 0.5
            weights.mul_(1 - rate * WEIGHT_DECAY).sub_(x.view(direction.shape).permute(0, 3, 1, 2), alpha=size)


OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "muon": Muon,
    "adamw": partial(torch.optim.AdamW, weight_decay=WEIGHT_DECAY),
    "adam": torch.optim.Adam,
    "sgd": partial(torch.optim.SGD, momentum=MOMENTUM),
}
