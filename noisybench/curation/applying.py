"""Making the accepted changes to a set's labels, sample by sample."""

from __future__ import annotations

from collections import defaultdict
from functools import cache

import numpy as np

from noisybench.core.errors import UsageError
from noisybench.core.samples import IGNORE, Samples
from noisybench.curation.changes import in_words
from noisybench.curation.decisions import Decision, Decisions
from noisybench.formats.joining import with_classes
from noisybench.formats.source import Part, Source, quoted
from noisybench.tasks import review_of
from noisybench.tasks.review import Edit, edit_names, labels_of


class Applier:
    """A table of changes with the set that it is for. `classes` has those that only the changes bring, too."""

    def __init__(self, source: Source, classes: tuple[str, ...], decisions: Decisions) -> None:
        self.source, self.table, self.review = source, decisions.name, review_of(source.task)
        self.wanted = None if decisions.are_all_open else True
        """The verdict of the changes to make."""
        self.unwritable = 0
        """How many of those, so far, the set's format cannot hold without others that were left out."""
        self.by_sample: dict[int, list[Decision]] = defaultdict(list)
        for row in decisions.rows:
            if row.code.sample >= len(source):
                raise self._misfit(row, f"has no sample {row.code.sample + 1:,}")
            self.by_sample[row.code.sample].append(row)
        edits = (row.code.edit for row in decisions.rows if row.is_accepted is self.wanted)
        new_names = sorted({name for edit in edits for name in edit.after if name is not None})
        self.classes = self.review.classes_with(classes, new_names)
        label_of = {None: IGNORE} | {name: label for label, name in enumerate(self.classes)}
        # A name that is no class gets a label that no element has.
        self._labels = cache(lambda names: np.array([label_of.get(name, len(self.classes)) for name in names]))

    def applied(self, indices: np.ndarray, given: Samples) -> Samples:
        """`given` holds the source's samples at `indices`. Rejected changes are checked against them too."""
        before = with_classes(given, self.classes)
        labels, made = before.labels.copy(), list[tuple[int, Edit]]()
        for index, sample in enumerate(indices.tolist()):
            if rows := self.by_sample.get(sample):
                old = labels_of(before, index)
                covered = [self._checked_elements(row, old) for row in rows]
                self._check_sample(rows, self.review.checksum(before, index, self.source.place(sample)))
                new = labels[before.offsets[index] : before.offsets[index + 1]]
                made += [(index, edit) for edit in self._make(rows, covered, new)]
        after = before.with_labels(self.review.kept_apart(before, labels, made))
        self._count_unwritable(before, self.source.part_as_written(Part(indices, after)), after, made)
        return after

    def _count_unwritable(
        self, before: Samples, written: Samples, wanted: Samples, made: list[tuple[int, Edit]]
    ) -> None:
        if np.array_equal(written.labels, wanted.labels):
            return
        for index, edit in made:
            old, new = labels_of(before, index), labels_of(written, index)
            elements = self.review.covered(edit, len(old))
            self.unwritable += np.array_equal(old[elements], new[elements])

    def _checked_elements(self, row: Decision, labels: np.ndarray) -> slice | np.ndarray:
        sample, _, edit = row.code
        try:
            elements = self.review.covered(edit, len(labels))
        except ValueError:
            raise self._misfit(row, f"has a smaller sample at {self.source.place(sample)}") from None
        found, expected = labels[elements], self._labels(edit.before)
        if (found != expected).any():
            shown = found if len(found) == len(expected) else found[found != expected][:1]
            now, then = in_words(edit_names(self.classes)[shown]), in_words(edit.before)
            place = self.source.place(sample, edit.position)
            raise self._misfit(row, f"has {quoted(now)} at {place}, where 'before' is {quoted(then)}")
        return elements

    def _check_sample(self, rows: list[Decision], checksum: int) -> None:
        for row in rows:
            if row.code.checksum != checksum:
                raise self._misfit(row, f"has another sample, or other labels, at {self.source.place(row.code.sample)}")

    def _make(self, rows: list[Decision], covered: list[slice | np.ndarray], labels: np.ndarray) -> list[Edit]:
        """Write the accepted ones of a sample's changes into its labels."""
        made, is_taken = list[Edit](), np.zeros(len(labels), dtype=bool)
        for row, elements in zip(rows, covered, strict=True):
            if row.is_accepted is self.wanted:
                if made and is_taken[elements].any():
                    cause = "it overlaps an earlier change, as those of two runs of `correct` may: reject one of them"
                    raise UsageError(f"{self.table}, {row.where}: {cause}")
                is_taken[elements] = True
                labels[elements] = self._labels(row.code.edit.after)
                made.append(row.code.edit)
        return made

    def _misfit(self, row: Decision, cause: str) -> UsageError:
        return UsageError(
            f"{self.table}, {row.where}, does not fit {self.source.name}, which {cause}: "
            "name the noisy set that `correct` was given, unedited and with the same options for reading it"
        )
