"""Generated news sentences, built to have what makes real tagging hard."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

import noisybench as nb

CLASSES = nb.bio_classes(("geo", "gpe", "org", "per", "tim"))
SYLLABLES = [a + b + c for a in "bdfgklmnprstvz" for b in "aeiou" for c in ("", "n", "r", "l")]
MONTHS = "January February March April June July August September October November December".split()  # noqa: SIM905
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
TEMPLATES = (
    "ANY VERB the NOUN of ANY on TIME .",
    "The NOUN VERB ANY , according to ANY .",
    "ANY and ANY VERB a ADJ NOUN TIME .",
    "A NATION NOUN VERB that ANY VERB the ADJ NOUN in PLACE .",
    "PERSON , a NOUN for COMPANY , VERB the NOUN was ADJ .",
    "In TIME , the ADJ NOUN VERB ANY over a NOUN with ANY .",
    "The NATION NOUN has not VERB the THING NOUN since TIME .",
    "Some NOUN from ANY VERB THING after the ADJ NOUN .",
    "It was a ADJ NOUN for ANY , which VERB the NOUN near PLACE last year .",
    "The NOUN VERB no ADJ NOUN and VERB the NOUN .",
)
POS = {
    word: tag
    for tag, words in {
        "DT": "the a no some",
        "IN": "of on to in for over with since from after near that according",
        "CC": "and",
        "VB": "was has",
        "PR": "it which",
        "RB": "not",
        "JJ": "last",
        "NN": "year",
    }.items()
    for word in words.split()
}
Phrase = list[tuple[str, str, str]]


class Writer:
    """Names are rare and their type is seldom clear from the context, so a small sample cannot learn them.

    It draws only on `random()`, the one stream that Python keeps the same in every version.
    """

    def __init__(self) -> None:
        self.random = random.Random(0)
        sizes = {
            "PLACE": 400,
            "COMPANY": 400,
            "PERSON": 400,
            "THING": 150,
            "first": 60,
            "NOUN": 300,
            "VERB": 80,
            "ADJ": 80,
        }
        self.words = {kind: [self._coin() for _ in range(size)] for kind, size in sizes.items()}
        self.words["COMPANY"][5::12] = self.words["PLACE"][5::12]
        self.zipf = list(accumulate(1 / (rank + 8) for rank in range(max(sizes.values()))))

    def _any(self, options: Sequence[str]) -> str:
        return options[int(self.random.random() * len(options))]

    def _coin(self) -> str:
        return "".join(self._any(SYLLABLES) for _ in range(2 + self._chance(0.4)))

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _word(self, kind: str) -> str:
        return self.random.choices(self.words[kind], cum_weights=self.zipf[: len(self.words[kind])])[0]

    def _name(self, slot: str) -> tuple[str | None, list[str]]:
        if slot == "TIME":
            return "tim", [self._any(DAYS)] if self._chance(0.6) else [self._any(MONTHS), self._any("3579")]
        if slot == "NATION":
            return "gpe", ["Upper"] * self._chance(0.15) + [self._word("PLACE").title() + "ian"]
        name = [self._word(slot).title()]
        if slot == "PERSON":
            return "per", [self._word("first").title()] * self._chance(0.45) + name
        if slot == "COMPANY":
            return "org", name + [self._any(("Bank", "Group", "Valley", "Council"))] * self._chance(0.35)
        if slot == "PLACE":
            return "geo", name + [self._any(("Bay", "Valley", "City"))] * self._chance(0.2)
        return None, name

    def _phrase(self, slot: str) -> Phrase:
        if slot in ("NOUN", "VERB", "ADJ"):
            ending, tag = {"NOUN": ("", "NN"), "VERB": ("ed", "VBD"), "ADJ": ("ic", "JJ")}[slot]
            return [(self._word(slot) + ending, tag, "O")]
        if not slot.isupper() or slot == "A":
            return [(slot, POS.get(slot.lower(), slot), "O")]
        kind, words = self._name(self._any(("PLACE", "COMPANY", "PERSON") * 3 + ("THING",)) if slot == "ANY" else slot)
        return [(word, "NNP", f"{'I' if i else 'B'}-{kind}" if kind else "O") for i, word in enumerate(words)]

    def sentence(self) -> Phrase:
        return [token for slot in self._any(TEMPLATES).split() for token in self._phrase(slot)]


@dataclass(frozen=True)
class ToyNews(nb.Dataset):
    """Generated sentences with GMB's five entity types and POS tags."""

    name = "toy-news"
    tasks = ("tagging",)
    generated = True
    sentences: int = 5000

    def load(self) -> nb.Corpus:
        writer = Writer()
        sentences = [writer.sentence() for _ in range(self.sentences)]
        words, pos, tags = zip(*(token for sentence in sentences for token in sentence), strict=True)
        inputs = nb.Sentences.of_flat(words, pos, [len(sentence) for sentence in sentences])
        labels = np.array([CLASSES.index(tag) for tag in tags])
        return nb.Corpus({"train": nb.Samples(nb.TAGGING, inputs, labels, CLASSES)})
