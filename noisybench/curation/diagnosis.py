"""Which kind of error a noisy set has most of."""

from dataclasses import dataclass

from noisybench.core.plugins import Method
from noisybench.core.samples import Samples
from noisybench.core.trainer import Trainer
from noisybench.curation.new_labels import new_labels
from noisybench.curation.overlap import Overlap
from noisybench.curation.rules import Rules
from noisybench.report.markdown import text
from noisybench.tasks import review_of


def error_kinds(noisy: Samples, truth: Samples) -> dict[str, float]:
    """Each kind's share of the wrong entities, pixels or images, largest first."""
    counts = review_of(noisy.task).error_counts(noisy, truth)
    shares = {kind.replace("_", " "): count / sum(counts) for kind, count in counts._asdict().items() if count}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


@dataclass(frozen=True)
class Diagnosis:
    """The share of each kind of error, commonest first, and how they were found."""

    shares: dict[str, float]
    basis: str

    def __str__(self) -> str:
        if not self.shares:
            return f"None, {self.basis}."
        listed = ", ".join(f"{kind} {share:.0%}" for kind, share in self.shares.items())
        return f"The commonest kind is **{next(iter(self.shares))}** ({listed}), {self.basis}."


def counted(overlap: Overlap) -> Diagnosis:
    pairs = overlap.typical_pairs
    shares = error_kinds(overlap.paired.take(pairs), overlap.gold.take(pairs))
    return Diagnosis(shares, f"counted on {len(pairs):,} samples that are in both sets")


def estimated(overlap: Overlap, judge: Method, name: str, trainer: Trainer) -> Diagnosis:
    corrected = new_labels(judge, overlap.problem(trainer), overlap, Rules.of(overlap.gold, fill=False))
    return Diagnosis(error_kinds(overlap.noisy, corrected.samples), f"estimated from what {text(name)} would change")
