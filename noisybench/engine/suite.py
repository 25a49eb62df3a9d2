"""What a suite may say, and loading one under a profile."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from noisybench.core.errors import UsageError, unknown
from noisybench.engine.layout import COLUMNS_TITLE, TABLE1_TITLE, Finding
from noisybench.engine.registry import Registry, parse_spec
from noisybench.engine.suite_file import Table, is_suite_file, locate_suite, merged, read_table
from noisybench.protocol.rounds import Rounds
from noisybench.protocol.split import Split

STANDARD = "standard"
PROFILES = ("quick", STANDARD, "paper")
CLEAN = "clean"
NUMBER = r"([\d.]+(?:e-\d+)?)"
ROUNDS_KEYS = [field.name for field in fields(Rounds)]


def _check_keys(table: Table, known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            raise ValueError(str(unknown("key", key, known)))


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            _check_keys(table, cls.model_fields)
        return table


class Row(_Table):
    """A name with `{}` is a family of rows, for sweeps: the value also replaces `{}` in the corruption.

    A row with `methods` of its own stands apart from the suite's summary.
    """

    description: str = ""
    corruption: str | None = None
    layer: str | None = None
    sources: list[str] = []
    split: dict[str, Any] = {}
    methods: list[str] | None = None
    published: dict[str, float] = {}
    exempt: list[str] = []


class Curve(_Table):
    """One line of a sweep. `{}` stands for each value in turn. With none, the line is a flat baseline.

    `backbone` changes parameters of the suite's backbone, as in "dropout=false".
    """

    label: str | None = None
    row: str | None = None
    method: str
    backbone: str | None = None
    values: list[int | float] | None = None


class Sweep(_Table):
    title: str
    description: str = ""
    x: str
    values: list[int | float] = []
    row: str | None = None
    curves: list[Curve]
    metrics: list[str] = []
    log: bool = False
    together: bool = False
    finding: Finding | None = None

    @model_validator(mode="after")
    def _has_rows(self) -> Sweep:
        if not self.row and not all(curve.row for curve in self.curves):
            raise ValueError("needs a row, for the sweep or for each curve")
        return self


class Limit(_Table):
    """What one of the suite's backbones runs: only these `rows`, and every method but those it goes `without`."""

    rows: list[str] | None = None
    without: list[str] = []


class Suite(_Table):
    """A registered suite has no `file`. The first `backbone` is the main one."""

    name: str
    profile: str
    file: Path | None = None
    title: str
    description: str = ""
    notes: str = ""
    detection_notes: str = ""
    dataset: str
    files: dict[str, Any] = {}
    backbone: list[str] = []
    limits: dict[str, Limit] = {}
    metric: str | None = None
    seeds: int = Field(3, ge=1)
    split: dict[str, Any] = {}
    methods: list[str] | Literal["all"] = "all"
    columns: list[str] = []
    columns_title: str = COLUMNS_TITLE
    table1: list[str] = []
    table1_title: str = TABLE1_TITLE
    real_noise: bool = False
    baselines: list[str] = []
    order: int = 0
    example: list[str] = []
    rows: dict[str, Row] = Field(min_length=1)
    sweeps: dict[str, Sweep] = {}
    profiles: dict[str, dict[str, Any]] = {}

    @field_validator("backbone", mode="before")
    @classmethod
    def _one_or_several(cls, backbone: Any) -> Any:
        return [backbone] if isinstance(backbone, str) else backbone or []

    @field_validator("example")
    @classmethod
    def _row_and_methods(cls, example: list[str]) -> list[str]:
        if len(example) == 1:
            raise ValueError("needs a row, then the methods to show")
        return example

    @property
    def named_rows(self) -> list[str]:
        return [name for name in self.rows if "{}" not in name]

    def row(self, spec: str) -> Row:
        """The row for `name`, a family's member such as `m10-r0.8`, or a variant such as `name[gold=240]`."""
        name, _ = parse_spec(spec)
        return self.rows.get(name) or self._family_member(name)

    def _family_member(self, name: str) -> Row:
        for family, row in self.rows.items():
            pattern = NUMBER.join(map(re.escape, family.split("{}")))
            if match := re.fullmatch(pattern, name):
                return row.model_copy(update={"corruption": row.corruption and row.corruption.replace("{}", match[1])})
        raise unknown(f"row of {self.name}", name, self.rows)

    def split_of(self, spec: str) -> Split:
        return self._sets_of(spec).split

    def rounds_of(self, spec: str) -> Rounds | None:
        return self._sets_of(spec).rounds

    def _sets_of(self, spec: str) -> _Sets:
        """The suite's split, changed by the row's, and then by the variant's brackets."""
        _, changes = parse_spec(spec)
        table = self.split | self.row(spec).split | changes
        try:
            return _checked_sets(table)
        except ValueError as error:
            raise UsageError(f"suite {self.name}, row {spec}: {_explain(error)}") from None


class _Sets(BaseModel):
    """Has pydantic check a split's types, and call a bad one `split.KEY`."""

    split: Split
    rounds: Rounds | None


def _checked_sets(table: Table) -> _Sets:
    _check_keys(table, [*(field.name for field in fields(Split)), *ROUNDS_KEYS])
    rounds = {key: table[key] for key in ROUNDS_KEYS if key in table}
    # With rounds, all of gold is picked.
    sets = _Sets.model_validate({"split": table | {"gold": 0} if rounds else table, "rounds": rounds or None})
    split = sets.split
    for key, value in asdict(split).items():
        least = 0 if key == "gold" else 1
        if type(value) is int and value < least:
            raise ValueError("a split's sizes must be positive")
    # With no size, a set would take all of "train" and leave no noisy set.
    if split.gold_from == "train" and split.gold is None:
        raise ValueError("give split.gold, the size of the gold set")
    if split.test_from == "train" and split.test is None and not split.folds:
        raise ValueError("give split.test, the size of the test set")
    return sets


def _explain(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    where, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return f"{where}: {cause}" if where else cause


def build_suite(table: Table, name: str, profile: str, source: object) -> Suite:
    """`source` is where errors are said to be. `quick` has one seed unless its profile says otherwise."""
    profiles = table.get("profiles", {})
    if profile not in (*PROFILES, *profiles):
        raise unknown("profile", profile, (*PROFILES, *profiles))
    if profile == "quick":
        table = table | {"seeds": 1}
    table = merged(table, profiles.get(profile, {}))
    try:
        # In a table, these two can only be slips for `profiles` and `files`.
        _check_keys(table, Suite.model_fields.keys() - {"profile", "file"})
        return Suite.model_validate({"title": name, **table, "name": name, "profile": profile})
    except ValueError as error:
        raise UsageError(f"{source}: {_explain(error)}") from None


def load_suite(name: str, registry: Registry, profile: str = STANDARD) -> Suite:
    """A registered suite, or the one in a .toml file."""
    path = locate_suite(name, registry)
    suite = build_suite(read_table(path, registry), path.stem, profile, path)
    return suite.model_copy(update={"file": path.resolve()}) if is_suite_file(name) else suite
