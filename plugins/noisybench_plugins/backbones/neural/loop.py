"""The one training loop."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch.nn.functional import cross_entropy

import noisybench as nb
from noisybench_plugins.backbones.neural.backbone import Shape, TorchBackbone
from noisybench_plugins.backbones.neural.data import batches
from noisybench_plugins.backbones.neural.device import device, repeatable
from noisybench_plugins.backbones.neural.model import Standardised, TorchModel
from noisybench_plugins.backbones.neural.optimisers import OPTIMISERS


def _element_losses(training: nb.Training) -> Callable[[torch.Tensor, torch.Tensor], torch.Tensor]:
    if training.channel is None:
        return training.loss or partial(cross_entropy, reduction="none")
    if training.loss or training.channel.table.ndim != 2:
        raise nb.Unsupported("a network takes a channel of [code, true label], and no custom loss with it")
    table = torch.tensor(training.channel.table.T, dtype=torch.float32, device=device()).contiguous()

    def through_channel(logits: torch.Tensor, codes: torch.Tensor) -> torch.Tensor:
        likelihoods = table.index_select(1, codes.view(-1)).view(-1, *codes.shape).transpose(0, 1)
        return -((logits.softmax(dim=1) * likelihoods).sum(dim=1) + 1e-20).log()

    return through_channel


def _inherit(module: Standardised, classes: tuple[str, ...], start: TorchModel) -> None:
    """Copy the weights. The head's are matched by class name, and a new class keeps its random ones."""
    weights, own = dict(start.module.state_dict()), module.state_dict()
    shared = [name for name in classes if name in start.classes]
    for key in (key for key in weights if key.startswith("network.head.")):
        head = own[key].reshape(len(classes), -1).clone()
        inherited = weights[key].reshape(len(start.classes), -1)
        head[[classes.index(name) for name in shared]] = inherited[[start.classes.index(name) for name in shared]]
        weights[key] = head.reshape(own[key].shape)
    module.load_state_dict(weights)


def train(backbone: TorchBackbone, samples: nb.Samples, training: nb.Training) -> TorchModel:
    start = training.start
    if start is not None and not isinstance(start, TorchModel):
        raise nb.Unsupported(f"{backbone.name} cannot continue from a {type(start).__name__}")
    images = samples.inputs.arrays
    side = backbone.side(max(max(image.shape[:2]) for image in images))
    shape = Shape(images[0].shape[2], len(samples.classes), start.shape.side if start else side)
    recipe = backbone.recipe(len(samples), finetuning=start is not None)
    targets = training.channel.codes if training.channel else samples.labels
    element_losses = _element_losses(training)

    with repeatable(), torch.random.fork_rng(devices=[device()] if device().type == "cuda" else []):
        examples = backbone.examples(samples, shape)
        torch.manual_seed(training.seed)
        module = Standardised(backbone.network(shape, pretrained=start is None), shape.channels)
        if start:
            _inherit(module, samples.classes, start)
        else:
            module.calibrate(examples)
            backbone.initialise(module, samples)
        optimiser = OPTIMISERS[recipe.optimiser](module.parameters(), fused=True)
        stream = batches(samples, examples, targets, recipe, training.seed)
        for rate, (arguments, wanted) in zip(recipe.rates, stream, strict=False):
            optimiser.param_groups[0]["lr"] = rate
            known = (wanted != nb.IGNORE).float()
            losses = element_losses(module(*arguments), wanted.clamp(min=0))
            module.zero_grad()
            ((losses * known).sum() / known.sum().clamp(min=1)).backward()
            optimiser.step()
    if not all(np.isfinite(parameter.sum().item()) for parameter in module.parameters()):
        raise FloatingPointError(f"{backbone.name} diverged: its weights are not finite")
    return TorchModel(backbone, module.eval(), shape, samples.classes)
