"""The layout of a suite's page: all that the report needs to know of the suite. It is stored beside the records."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

FORMAT = 2
"""Stored layouts must open in every later release. A change to their shape needs a new number and a migration."""
COLUMNS_TITLE = "Selected methods"
TABLE1_TITLE = "Table 1"

Finding = Literal["collapse", "slope", "catch-up", "gain"]


@dataclass(frozen=True)
class RowLayout:
    name: str
    description: str = ""
    published: dict[str, float] = field(default_factory=dict)
    exempt: list[str] = field(default_factory=list)
    ranked: bool = False


@dataclass(frozen=True)
class BackboneLayout:
    """`rows` are the suite's rows that this backbone runs."""

    name: str
    rows: list[str]


class Point(NamedTuple):
    """A point of a sweep's curve. A flat baseline's only x is None."""

    x: int | float | None
    row: str
    backbone: str
    method: str


@dataclass(frozen=True)
class CurveLayout:
    label: str
    classes: int | None
    points: list[Point]


@dataclass(frozen=True)
class SweepLayout:
    name: str
    title: str
    description: str
    x: str
    metrics: list[str]
    log: bool
    together: bool
    finding: Finding | None
    curves: list[CurveLayout]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A field that is not explained here is the suite's key of that name."""

    suite: str
    profile: str
    file: str | None = None
    """The suite's file, relative to the folder of the pages. A registered suite has none."""
    command: str
    title: str
    description: str
    notes: str
    detection_notes: str = ""
    dataset: str
    task: str
    seeds: int
    metrics: list[str]
    """The one that ranks the methods comes first."""
    backbones: list[BackboneLayout]
    """The main one comes first."""
    columns: list[str]
    columns_title: str = COLUMNS_TITLE
    table1: list[str]
    table1_title: str = TABLE1_TITLE
    real_noise: bool = False
    baselines: list[str] = field(default_factory=list)
    order: int = 0
    example: bool
    """Whether the page shows an example sheet."""
    rows: list[RowLayout]
    sweeps: list[SweepLayout]
    data: str | None = None
    """The fingerprint of the data at the last run."""
    settings: dict[str, str] = field(default_factory=dict)
    """For each row and backbone, a digest of all that decided its scores at the last run, the method aside."""
    stale: list[str] = field(default_factory=list)
    """The stamps of the records that the last run found stale."""


def from_format_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had one backbone, and named a suite's file only in its command."""
    new = dict(old)
    new["backbones"] = [{"name": new.pop("backbone"), "rows": [row["name"] for row in old["rows"]]}]
    new["file"] = next((word for word in shlex.split(old["command"]) if word.lower().endswith(".toml")), None)
    # It had no order either. In Table 1, the rows that have a paper's values beside them come first.
    new["order"] = 1 if any(row["published"] for row in old["rows"]) else 2
    return new
