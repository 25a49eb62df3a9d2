"""The page for reviewing a correction: one HTML file that needs nothing else. Its parts are in page_files/."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, StrictUndefined

from noisybench.core.digest import digest
from noisybench.core.samples import Samples
from noisybench.curation.changes import ListedChange, changes_table, most_confident_first, within_cells
from noisybench.curation.decisions import SEPARATORS, VERDICTS
from noisybench.formats.source import Source
from noisybench.formats.spreadsheet import FORMULA
from noisybench.tasks import review_of
from noisybench.tasks.review import Kind, Review

FILES = Path(__file__).with_name("page_files")
SCRIPTS = ("table", "decisions", "elements", "sentences", "painter", "pictures", "cards", "list", "main")
PICTURE_BYTES = 30_000_000
"""The most that a page's pictures take."""
JSON = json.JSONEncoder(separators=(",", ":"))


def scenes_of(
    listed: Iterable[ListedChange], indices: Sequence[int] | np.ndarray, before: Samples, after: Samples, total: int
) -> dict[int, str]:
    """What the page shows of the changed samples, by their number in a set of `total` samples.

    `before` holds that set's samples at `indices`. The scenes of a set's parts can be joined.
    """
    changed = {each.change.sample for each in listed}
    chosen = [index for index, sample in enumerate(indices) if sample in changed]
    scenes = review_of(before.task).scenes(before, after, chosen, room=PICTURE_BYTES * len(before) // total)
    return {int(indices[index]): _json(scene) for index, scene in zip(chosen, scenes, strict=True)}


def write_page(
    source: Source,
    classes: tuple[str, ...],
    listed: Sequence[ListedChange],
    scenes: Mapping[int, str],
    out: Path,
    method: str,
    path: Path,
) -> None:
    """`out` is the corrected set, after which the saved decisions are named."""
    task, listed = source.task, most_confident_first(listed)
    header, rows = within_cells(changes_table(listed, task))
    row_lines, scene_line = "\n".join(map(_json, rows)), {sample: line for line, sample in enumerate(scenes)}
    facts = {
        "id": digest(source.name, str(out.absolute()), row_lines),
        "saveAs": f"{out.name}.decisions.csv",
        "header": header,
        "formula": FORMULA.pattern,
        "separators": SEPARATORS,
        "verdicts": VERDICTS,
        "order": sorted(range(len(listed)), key=lambda row: _rank(listed[row])),
        "scene": [scene_line[each.change.sample] for each in listed],
        **_for_filters(listed, review_of(task), classes),
    }
    script = '"use strict";\n' + "\n".join(_file(f"{name}.js") for name in SCRIPTS)
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(_file("page.html"))
    content = template.render(
        source=source.name,
        method=method,
        changes=len(listed),
        samples=len(source),
        changed_samples=len(scenes),
        style=_file("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data={"facts": _json(facts), "rows": row_lines, "scenes": "\n".join(scenes.values())},
    )
    path.write_text(content, encoding="utf-8", errors="backslashreplace")


def _rank(listed: ListedChange) -> tuple[bool, ...]:
    """What needs a person's eye comes first. Then come specks, copies of gold and respellings."""
    return listed.change.kind is Kind.RESPELT, listed.by == "gold", listed.change.kind is Kind.SPECK


def _for_filters(listed: Sequence[ListedChange], review: Review, classes: tuple[str, ...]) -> dict[str, list]:
    """A value for each row, so that the page need not parse the rows to filter them."""
    categories = review.categories(classes)
    number_of = {name: number for number, name in enumerate(categories)}
    of_class = dict[str | None, str | None](zip(classes, review.category_of(classes), strict=True))
    edits = (each.change.edit for each in listed)
    touched = ({of_class.get(name) for name in edit.before + edit.after} for edit in edits)
    return {
        "categoryNames": categories,
        "categories": [sorted(number_of[name] for name in names if name is not None) for names in touched],
        "confidence": [round(each.change.confidence, 4) for each in listed],
        "kind": [each.change.kind for each in listed],
        "by": [each.by for each in listed],
    }


def _json(value: object) -> str:
    """On one line, and with nothing that could end the element that holds it."""
    return JSON.encode(value).replace("<", "\\u003c")


def _file(name: str) -> str:
    return (FILES / name).read_text(encoding="utf-8")
