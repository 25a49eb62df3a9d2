import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

import noisybench as nb
from helpers import ROOT, blobs, classified, main_score, masked
from image_encoders import DEVIATION, MEAN, TINY, save_image_encoder
from noisybench_plugins.backbones import PretrainedClassifier, PretrainedSegmenter
from noisybench_plugins.backbones.pretrained.image import DEFAULT_MODEL
from noisybench_plugins.backbones.pretrained.image_batches import shown_elements
from noisybench_plugins.backbones.pretrained.image_heads import doubled
from noisybench_plugins.backbones.pretrained.image_sizes import grid_for

SUBSETS = {
    "x": nb.RelevantSubset(neighbours=0),
    "y": nb.RelevantSubset(features=0),
    "neither": nb.RelevantSubset(features=0, neighbours=0),
    "window": nb.RelevantSubset(neighbours=2),
    "full": nb.RelevantSubset(),
    "joint": nb.RelevantSubset(joint=True),
}


@pytest.fixture
def segmenter(tiny_image_encoder):
    return PretrainedSegmenter(str(tiny_image_encoder), steps=60, size=48, width=16, rate=0.03)


@pytest.fixture
def classifier(tiny_image_encoder):
    return PretrainedClassifier(str(tiny_image_encoder), steps=40, batch=8, size=16, rate=0.1)


@pytest.fixture(params=["masks", "classes"])
def either(request, segmenter, classifier):
    """A backbone that trains for an instant, with samples for it."""
    backbone, samples = (segmenter, blobs(2)) if request.param == "masks" else (classifier, classified([0, 1, 2]))
    return replace(backbone, steps=4), samples


@dataclass(eq=False)
class Fixed(nb.Model):
    labels: np.ndarray

    def probabilities(self, samples):
        return np.eye(3, dtype=np.float32)[self.labels]


def in_colour(samples):
    return replace(samples, inputs=nb.Images([image.repeat(3, axis=2) for image in samples.inputs.arrays]))


def test_it_learns_masks_of_mixed_tiny_and_large_sizes(segmenter):
    samples = nb.concat([blobs(4, 17, 23), blobs(4, 30, 11), blobs(2, 150, 200), masked([[1]])])
    model = nb.Trainer(replace(segmenter, size=64, crop=48, steps=150)).fit(samples)
    assert main_score(samples, model.predict(samples)) > 0.85


def test_it_learns_classes_and_a_new_one_later(classifier):
    trainer, samples = nb.Trainer(classifier), classified([0, 1, 2] * 4)
    first = trainer.fit(classified([0, 1] * 4, classes=("a", "b")))
    later = nb.Trainer(replace(classifier, steps=400)).fit(samples, start=first)
    assert main_score(samples, later.predict(samples)) == 1


def test_a_long_set_is_predicted_in_order(classifier):
    few = classified([0, 1, 2] * 2)
    model, order = nb.Trainer(classifier).fit(few), np.random.default_rng(0).integers(6, size=1100)
    np.testing.assert_array_equal(model.predict(few.take(order)), few.labels[order])


def test_it_learns_from_a_few_clicks_in_large_images_among_unlabelled_ones(segmenter):
    truth = blobs(40, 200, 300)
    clicks = np.full_like(truth.labels, nb.IGNORE)
    chosen = np.random.default_rng(0).choice(truth.offsets[4], 1200)
    clicks[chosen] = truth.labels[chosen]
    model, clicked = nb.Trainer(replace(segmenter, steps=120)).fit(truth.with_labels(clicks)), truth.take(np.arange(4))
    assert main_score(clicked, model.predict(clicked)) > 0.75


def test_it_learns_from_lines_in_the_same_rows_of_every_image(segmenter):
    truth = blobs(8, 48, 48)
    rows = np.arange(len(truth.labels)) // 48
    lines = truth.with_labels(np.where(rows % 4 == 1, truth.labels, nb.IGNORE))
    assert main_score(truth, nb.Trainer(segmenter).fit(lines).predict(truth)) > 0.75


def test_a_click_survives_in_a_reduced_mask():
    mask = np.full((40, 60), nb.IGNORE)
    mask[31, 2] = 1
    shown = shown_elements(1000, mask, (4, 6))
    assert shown[3, 0] == 1000 + 31 * 60 + 2
    assert shown[0, 1] == 1000 + 5 * 60 + 15


@pytest.mark.parametrize(
    ("shape", "grid"), [((120, 160), [15, 20]), ((12, 16), [15, 20]), ((1024, 2048), [16, 32]), ((900, 1), [32, 1])]
)
def test_an_image_keeps_its_size_within_limits(shape, grid):
    assert grid_for(shape, size=256) == grid


def test_doubling_is_bilinear():
    planes = torch.randn(2, 3, 5, 1, generator=torch.Generator().manual_seed(0))
    for each in (planes, planes.transpose(1, 3)):
        torch.testing.assert_close(
            doubled(each), torch.nn.functional.interpolate(each, scale_factor=2, mode="bilinear")
        )


@pytest.mark.parametrize("per_pixel", [True, False])
def test_cached_vectors_are_timms_own(tiny_image_encoder, per_pixel):
    import timm

    image = np.random.default_rng(0).integers(0, 256, (16, 16, 3), dtype=np.uint8)
    model = timm.create_model(f"local-dir:{tiny_image_encoder}", pretrained=True).eval()
    planes = torch.tensor((image / 255 - MEAN) / DEVIATION).float().permute(2, 0, 1)[None]
    if per_pixel:
        maps = model.forward_intermediates(planes, [1, 2], norm=True, intermediates_only=True)
        backbone, extent, expected = PretrainedSegmenter, [4, 4], torch.cat(maps, dim=1)[0].permute(1, 2, 0)
    else:
        backbone, extent, expected = PretrainedClassifier, [16, 16], model(planes)[None]
    [bits] = backbone(str(tiny_image_encoder)).encoded_images().arrays([image], [extent])
    torch.testing.assert_close(torch.tensor(bits).view(torch.bfloat16).float(), expected, atol=0.06, rtol=0)


@pytest.mark.parametrize("family", TINY)
def test_every_family_of_encoders_works_and_takes_grey_as_colour(tmp_path, family, either):
    backbone, samples = either
    backbone = replace(backbone, model=str(save_image_encoder(tmp_path, family)), size=40)
    model = nb.Trainer(backbone).fit(samples)
    shares = model.probabilities(samples)
    assert shares.std() > 0
    np.testing.assert_allclose(model.probabilities(in_colour(samples)), shares, atol=0.02)


def test_a_fit_is_the_same_whether_or_not_its_images_were_cached(tmp_path, segmenter):
    backbone, samples = replace(segmenter, model=str(save_image_encoder(tmp_path)), steps=4), blobs(3)
    assert backbone.preparation(samples).seconds > 0
    cold = nb.Trainer(backbone).fit(samples)
    assert backbone.preparation(samples) == nb.Preparation()
    assert nb.Trainer(backbone).fit(samples).fingerprint == cold.fingerprint


def test_cached_images_need_no_timm(segmenter):
    nb.Trainer(replace(segmenter, steps=1)).fit(blobs(1))
    script = f"""
import sys
sys.modules["timm"] = None
import noisybench as nb
from helpers import blobs
from noisybench_plugins.backbones import PretrainedSegmenter
nb.Trainer(PretrainedSegmenter({segmenter.model!r}, steps=1, size=48)).fit(blobs(1)).predict(blobs(1))
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tests", check=True)


@pytest.mark.parametrize("finetune", [False, True])
def test_models_and_their_correctors_are_restored_whole(either, finetune):
    backbone, samples = either
    trainer = nb.Trainer(replace(backbone, finetune=finetune))
    f = trainer.fit(samples)
    seen = samples.with_context(f)
    for model in (f, trainer.fit(samples, start=f), *(trainer.corrector(each).fit(seen) for each in SUBSETS.values())):
        shares = model.probabilities(seen)
        np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)
        np.testing.assert_array_equal(model.origin.backbone().restore(model.state()).probabilities(seen), shares)


@pytest.mark.parametrize(("name", "reached"), [("x", False), ("y", True), ("window", True), ("full", True)])
def test_a_neighbours_label_cannot_reach_ecn_x(segmenter, name, reached):
    samples = blobs(1, 32, 48)
    g = (
        nb.Trainer(replace(segmenter, steps=9))
        .corrector(SUBSETS[name])
        .fit(samples.with_context(Fixed(samples.labels)))
    )
    changed, pixel = (samples.labels + 1) % 3, 500
    changed[pixel] = samples.labels[pixel]
    before, after = (g.probabilities(samples.with_context(Fixed(each))) for each in (samples.labels, changed))
    assert (before[pixel] != after[pixel]).any() == reached


def test_ecn_y_cannot_see_the_image(segmenter):
    samples = blobs(1).with_context(Fixed(blobs(1).labels))
    g = nb.Trainer(replace(segmenter, steps=9)).corrector(SUBSETS["y"]).fit(samples)
    other = replace(samples, inputs=blobs(1, seed=1).inputs)
    np.testing.assert_array_equal(g.probabilities(samples), g.probabilities(other))


@pytest.mark.parametrize("name", ["x", "y", "full", "joint"])
def test_a_corrector_undoes_swapped_classes(segmenter, name):
    truth, trainer = blobs(4), nb.Trainer(replace(segmenter, steps=150))
    f = nb.Trainer(replace(segmenter, steps=30)).fit(truth.with_labels(np.array([0, 2, 1])[truth.labels]))
    seen = truth.with_context(f)
    assert main_score(truth, f.predict(truth)) < 0.4
    assert main_score(truth, trainer.corrector(SUBSETS[name]).fit(seen).predict(seen)) > 0.8


def test_it_learns_through_a_channel_and_from_soft_labels(segmenter):
    truth, trainer = blobs(4), nb.Trainer(replace(segmenter, steps=150))
    swapped = np.array([0, 2, 1])[truth.labels]
    through_channel = trainer.fit(truth.with_labels(swapped), channel=nb.Channel(swapped, np.eye(3)[[0, 2, 1]]))
    from_soft = trainer.fit(truth.with_soft_labels(0.1 + 0.7 * np.eye(3)[truth.labels]))
    assert main_score(truth, through_channel.predict(truth)) > 0.85
    assert from_soft.probabilities(truth).max(axis=1).mean() == pytest.approx(0.8, abs=0.05)


def test_finetuning_moves_the_encoder_at_its_own_rate(tiny_image_encoder, either):
    from safetensors.numpy import load_file

    backbone, samples = either
    state = nb.Trainer(replace(backbone, finetune=True, encoder_rate=1e-4)).fit(samples).state()
    [after] = (array for name, array in state.items() if name.endswith("patch_embed.proj.weight"))
    before = load_file(tiny_image_encoder / "model.safetensors")["patch_embed.proj.weight"]
    assert 1e-5 < np.abs(after - before).max() < 4e-4


def test_a_model_refuses_an_encoder_that_has_changed(tmp_path, segmenter):
    model = nb.Trainer(replace(segmenter, model=str(save_image_encoder(tmp_path)), steps=1)).fit(blobs(1))
    save_image_encoder(tmp_path, seed=1)
    with pytest.raises(nb.UsageError, match="not the encoder that this model was trained on"):
        model.predict(blobs(1))


def test_timms_names_stand_for_its_repositories():
    for name in ("vit_small_patch14_dinov2", "vit_small_patch14_dinov2.lvd142m"):
        assert PretrainedSegmenter(name).files() == PretrainedSegmenter(DEFAULT_MODEL).files()


def test_a_model_that_cannot_be_had_is_named_in_one_line(tmp_path):
    (save_image_encoder(tmp_path) / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    for model in ("no_such_model", "timm/no_such_model.in1k", "resnet18.no_such_tag", str(tmp_path)):
        with pytest.raises(nb.DataMissing) as refusal:
            PretrainedSegmenter(model).locate(download=False)
        assert model in str(refusal.value)
        assert "\n" not in str(refusal.value)


def test_a_model_of_another_library_is_refused(tmp_path):
    (save_image_encoder(tmp_path) / "config.json").write_text('{"model_type": "dinov2"}')
    with pytest.raises(nb.UsageError, match="is not a timm model"):
        nb.Trainer(PretrainedSegmenter(str(tmp_path))).fit(blobs(1))


@pytest.mark.real_model
def test_the_default_model_tells_textures_of_equal_brightness_apart():
    rows, columns = np.indices((120, 160))
    textures = np.array([rows // 3 % 2, columns // 3 % 2, (rows // 6 + columns // 6) % 2])
    plain = blobs(12, 120, 160)
    images = [(60 + 120 * mask.choose(textures)).astype(np.uint8)[..., None] for mask in nb.masks_of(plain)]
    samples = replace(plain, inputs=nb.Images(images))
    model, held_out = (
        nb.Trainer(PretrainedSegmenter(steps=60)).fit(samples.take(np.arange(9))),
        samples.take(np.arange(9, 12)),
    )
    assert main_score(held_out, model.predict(held_out)) > 0.85
