"""Times a few steps of the usual recipe for cleanlab, and prints as JSON what all of it would take.

cleanlab needs probabilities from models that did not train on the sentence. The usual way to get them is to fine-tune
an encoder on each of three folds with plain transformers, in float32 on all cores. It trains for three epochs
in batches of 16, with AdamW and clipping as `Trainer` has them. Loading the models and cleanlab's own work
are not counted.

Usage: python usual_recipe.py NOISY.conll MODEL_FOLDER TIMED_STEPS
"""

import json
import sys
import time
from math import ceil

import numpy as np
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

import noisybench as nb

FOLDS, EPOCHS, BATCH, RATE = 3, 3, 16, 2e-5
WARM_UP_STEPS = 2
NO_LABEL = -100


def batches(samples, tokenizer, count):
    """Random sentences, padded to the longest. A word's first piece has its label."""
    labels = samples.per_sample(samples.labels)
    for chosen in np.random.default_rng(0).permutation(len(samples))[: count * BATCH].reshape(count, BATCH):
        words = [samples.inputs[index] for index in chosen]
        batch = tokenizer(words, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt")
        targets = torch.full_like(batch["input_ids"], NO_LABEL)
        for row, index in enumerate(chosen):
            owners = batch.word_ids(row)
            for word in set(owners) - {None}:
                targets[row, owners.index(word)] = int(labels[index][word])
        yield {**batch, "labels": targets}


def seconds_each(step, inputs):
    for batch in inputs[:WARM_UP_STEPS]:
        step(batch)
    began = time.perf_counter()
    for batch in inputs[WARM_UP_STEPS:]:
        step(batch)
    return (time.perf_counter() - began) / (len(inputs) - WARM_UP_STEPS)


def main(noisy, folder, timed_steps):
    (samples,) = nb.read(noisy)
    tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    model = AutoModelForTokenClassification.from_pretrained(
        folder, num_labels=len(samples.classes), dtype=torch.float32
    )
    optimiser = torch.optim.AdamW(model.parameters(), lr=RATE, weight_decay=0.01, fused=True)
    inputs = list(batches(samples, tokenizer, WARM_UP_STEPS + int(timed_steps)))

    def train(batch):
        model(**batch).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    @torch.inference_mode()
    def predict(batch):
        model(**batch).logits.softmax(dim=-1)

    model.train()
    per_step = seconds_each(train, inputs)
    model.eval()
    per_prediction = seconds_each(predict, inputs)
    steps = FOLDS * EPOCHS * ceil(len(samples) * (FOLDS - 1) / FOLDS / BATCH)
    figures = {
        "recipe_seconds": steps * per_step + ceil(len(samples) / BATCH) * per_prediction,
        "steps": steps,
        "timed_steps": int(timed_steps),
        "seconds_per_step": per_step,
        "threads": torch.get_num_threads(),
        "instructions": torch.backends.cpu.get_cpu_capability(),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
