"""Getting a pretrained backbone's network ready to train on images."""

from functools import partial
from math import ceil, sqrt

import torch

import noisybench as nb
from noisybench_plugins.backbones.neural.backbone import Setup, one_cycle
from noisybench_plugins.backbones.neural.inheriting import inherit
from noisybench_plugins.backbones.neural.optimisers import Muon
from noisybench_plugins.backbones.pretrained.image import PretrainedImages, PretrainedSegmenter
from noisybench_plugins.backbones.pretrained.image_batches import Example, collate, image_batches, pixel_batches
from noisybench_plugins.backbones.pretrained.image_heads import Correction, Network, PixelHead
from noisybench_plugins.backbones.pretrained.image_model import ImageModel, examples_of, new_encoder, new_head

PASSES, MOST_LENGTHENING = 3, 4
"""If `steps` would make fewer passes over a large set, they grow with the root of its size, up to this multiple."""
CONTINUING_STEPS, CORRECTOR_STEPS, LATER_RATE = 1 / 4, 1 / 3, 1 / 2
"""Shares of `steps` and of `rate` for a fit that builds on another model."""
CALIBRATION_IMAGES, CALIBRATION_PIXEL_IMAGES = 256, 24
SCRIBBLED_SHARE = 0.5
"""Masks with no more of their pixels labelled than this are taken for scribbles."""


def _rates(base: PretrainedImages, samples: int, continuing: bool, correcting: bool) -> list[float]:
    shortfall = PASSES * samples / (base.steps * base.batch)
    steps = base.steps * min(MOST_LENGTHENING, sqrt(max(1, shortfall)))
    if continuing or correcting:
        return one_cycle(base.rate * LATER_RATE, ceil(steps * (CORRECTOR_STEPS if correcting else CONTINUING_STEPS)))
    return one_cycle(base.rate, ceil(steps))


def _own_model(model: nb.Model | None, base: PretrainedImages) -> ImageModel:
    if not isinstance(model, ImageModel) or model.subset is not None or model.base.finetune != base.finetune:
        raise nb.Unsupported(f"{base.name} cannot continue from a {type(model).__name__} that it did not train")
    model.check_encoder(base)
    return model


@torch.no_grad()
def _calibrate(module: Network, examples: list[Example]) -> None:
    per_pixel = examples[0].pixels is not None
    wanted = CALIBRATION_PIXEL_IMAGES if per_pixel else CALIBRATION_IMAGES
    batches = [collate([example]) for example in examples[:: ceil(len(examples) / wanted)]]
    module.eval()
    module.features.calibrate([module.vectors(batch[0]) for batch in batches])
    if per_pixel:
        module.pixels.calibrate([batch[1][:, :, ::4, ::4] for batch in batches])
    module.train()


def _take_over(module: Network, f: Network) -> None:
    """For joint training, the corrector gets a copy of f, and reads its inputs as f does."""
    assert isinstance(module.head, Correction)
    copies = [module.head.f, module.encoder, module.features, module.pixels]
    for copy, original in zip(copies, [f.head, f.encoder, f.features, f.pixels], strict=True):
        if copy is not None and original is not None:
            copy.load_state_dict(original.state_dict())


def set_up(
    base: PretrainedImages, subset: nb.RelevantSubset | None, samples: nb.Samples, training: nb.Training
) -> Setup:
    encoder = new_encoder(base)
    examples = examples_of(base, subset, samples, encoder)
    features = encoder.width if encoder else examples[0].encoded.shape[2]
    module = Network(new_head(base, subset, features, len(samples.classes)), features, encoder)
    targets = training.channel.codes if training.channel else samples.labels
    if (targets != nb.IGNORE).mean() <= SCRIBBLED_SHARE:
        for head in module.modules():
            if isinstance(head, PixelHead):
                head.share_between_places()
    if training.start is not None:
        start = _own_model(training.start, base)
        inherit(module, samples.classes, start.module, start.classes, head="head.last.")
    elif subset and subset.joint:
        _take_over(module, _own_model(samples.context, base).module)
    else:
        _calibrate(module, examples)

    optimiser = Muon(module.head.parameters(), fused=True)
    if encoder:
        optimiser.add_param_group({"params": list(encoder.parameters()), "rate_scale": base.encoder_rate / base.rate})
    if isinstance(base, PretrainedSegmenter):
        batches = pixel_batches(samples, targets, examples, base.batch, base.crop, training.seed)
    else:
        batches = image_batches(samples, targets, examples, base.batch, training.seed)
    return Setup(
        module,
        optimiser,
        _rates(base, len(samples), continuing=training.start is not None, correcting=subset is not None),
        batches,
        finish=partial(ImageModel, base, subset, classes=samples.classes, revision=base.files().revision()),
    )
