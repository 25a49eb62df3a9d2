import numpy as np
import pytest
import torch
from torch import nn

import noisybench as nb
from noisybench_plugins.backbones import Cnn
from noisybench_plugins.backbones.neural.device import repeatable
from noisybench_plugins.backbones.neural.window import WindowNetwork


@pytest.mark.benchmark(group="the 64×64 window network on one 120×160 image, in float32")
@pytest.mark.parametrize("way", ["window by window", "dense"])
def test_window_network(once, way):
    network = WindowNetwork(6, 3, 64).to(memory_format=torch.channels_last)
    image = torch.randn(1, 6, 120, 160).contiguous(memory_format=torch.channels_last)

    def window_by_window(image):
        windows = network.padded(image)[0].unfold(1, network.reach, 1).unfold(2, network.reach, 1)
        rows = (row.contiguous(memory_format=torch.channels_last) for row in windows.permute(1, 2, 0, 3, 4))
        return torch.cat([network.on_windows(row) for row in rows])

    with repeatable(), torch.inference_mode():
        assert once(network if way == "dense" else window_by_window, image, rounds=2).numel() == 3 * 120 * 160


def plain_epoch(samples):
    convolutions = [nn.Conv2d(1, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Dropout(0.25)]
    network = nn.Sequential(
        *convolutions, nn.Flatten(), nn.Linear(9216, 128), nn.ReLU(), nn.Dropout(0.5), nn.Linear(128, 10)
    )
    images, labels = (
        torch.tensor(np.array(samples.inputs.arrays)).view(-1, 1, 28, 28) / 255,
        torch.tensor(samples.labels).long(),
    )
    optimiser = torch.optim.SGD(network.parameters(), lr=0.01, momentum=0.9)
    for batch in torch.randperm(len(samples)).split(64):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(images[batch]), labels[batch]).backward()
        optimiser.step()
    return network


@pytest.mark.benchmark(group="one epoch on 60,000 images of MNIST's size")
@pytest.mark.parametrize("way", ["plain float32", "cnn"])
def test_mnist_epoch(once, way):
    rng = np.random.default_rng(0)
    images = nb.Images(list(rng.integers(256, size=(60_000, 28, 28, 1), dtype=np.uint8)))
    samples = nb.Samples(nb.CLASSIFICATION, images, rng.integers(10, size=60_000), tuple("0123456789"))
    epoch = plain_epoch if way != "cnn" else lambda each: Cnn(epochs=1, min_steps=1).fit(each, nb.Training()).module
    with repeatable():
        epoch(samples.take(range(128)))
        assert sum(each.numel() for each in once(epoch, samples).parameters()) == 1_199_882
