"""Suite files: their schema, and reading one under a profile."""

from __future__ import annotations

import re
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from noisybench.engine.protocol import Split
from noisybench.errors import UsageError, unknown
from noisybench.registry import Registry, parse_spec

STANDARD = "standard"
PROFILES = ("quick", STANDARD, "paper")
CLEAN = "clean"
SPLIT_KEYS = [field.name for field in fields(Split)]


def _check_keys(table: Any, known: list[str]) -> Any:
    for key in table if isinstance(table, dict) else ():
        if key not in known:
            raise ValueError(str(unknown("key", key, known)))
    return table


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        return _check_keys(table, list(cls.model_fields))


class Row(_Table):
    """A name with `{}` is a family of rows, for sweeps: the value also replaces `{}` in the corruption.

    A row with `methods` of its own stands apart from the suite's summary.
    """

    description: str = ""
    corruption: str | None = None
    layer: str | None = None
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
    finding: Literal["collapse", "slope", "catch-up"] | None = None


class Suite(_Table):
    name: str
    profile: str
    title: str
    description: str = ""
    notes: str = ""
    dataset: str
    files: dict[str, Any] = {}
    backbone: str | None = None
    metric: str | None = None
    seeds: int = Field(3, ge=1)
    split: dict[str, Any] = {}
    methods: list[str] | Literal["all"] = "all"
    columns: list[str] = []
    table1: list[str] = []
    example: list[str] = []
    rows: dict[str, Row] = Field(min_length=1)
    sweeps: dict[str, Sweep] = {}
    profiles: dict[str, dict[str, Any]] = {}

    @field_validator("example")
    @classmethod
    def _row_and_methods(cls, example: list[str]) -> list[str]:
        if len(example) == 1:
            raise ValueError("needs a row, then the methods to show")
        return example

    @property
    def named_rows(self) -> list[str]:
        return [name for name in self.rows if "{}" not in name]

    def row(self, spec: str) -> tuple[Row, Split]:
        """The row for `name`, a family's member such as `m10-r0.8`, or `name[gold=240]`."""
        name, settings = parse_spec(spec)
        row = self.rows.get(name) or self._member(name)
        try:
            table = _check_keys({**self.split, **row.split, **settings}, SPLIT_KEYS)
            split = _Sizes(split=table).split
        except (ValueError, ValidationError) as error:
            raise UsageError(f"suite {self.name}, row {spec}: {_explain(error)}") from None
        if any(type(value) is int and value < (key != "gold") for key, value in table.items()):
            raise UsageError(f"suite {self.name}, row {spec}: a split's sizes must be positive")
        for role, partition in (("gold", split.gold_from), ("test", split.test_from)):
            if partition == "train" and getattr(split, role) is None and not (role == "test" and split.folds):
                raise UsageError(f"suite {self.name}, row {spec}: give split.{role}, the size of the {role} set")
        return row, split

    def _member(self, name: str) -> Row:
        for family, row in self.rows.items():
            if "{}" in family and (match := re.fullmatch(re.escape(family).replace(r"\{\}", r"([\d.]+)"), name)):
                return row.model_copy(update={"corruption": (row.corruption or "").replace("{}", match[1]) or None})
        raise unknown(f"row of {self.name}", name, self.rows)


class _Sizes(BaseModel):
    split: Split


def _explain(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    where, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return f"{where}: {cause}" if where else cause


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged


def _read(path: Path, registry: Registry, seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', error)}") from None
    profiles = table.get("profiles", {})
    if not isinstance(profiles, dict) or not all(isinstance(each, dict) for each in profiles.values()):
        raise UsageError(f"{path}: profiles must be tables, such as [profiles.quick]")
    if not isinstance(table.get("extends", ""), str):
        raise UsageError(f"{path}: extends must be the name of one suite")
    if isinstance(table.get("files"), dict):
        table = _with_files(table, path.parent.resolve())
    if parent := table.pop("extends", None):
        if path in seen:
            raise UsageError(f"{path} extends itself")
        inherited = _read(
            locate_suite(str(path.parent / parent) if parent.endswith(".toml") else parent, registry),
            registry,
            (*seen, path),
        )
        # What a suite says of its own data does not carry over.
        own = ("title", "description", "notes", "table1", "profiles")
        table = _merged({key: value for key, value in inherited.items() if key not in own}, table)
    return table


def _with_files(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Each set comes from the file of its name, if there is one, and else from `train`."""
    files = {key: value if isinstance(value, list) else str(value) for key, value in table["files"].items()}
    split = {f"{role}_from": role if role in files else "train" for role in ("gold", "test")}
    defaults = {"dataset": "files", "split": {**split, "distinct": True}}
    return _merged(defaults, {**table, "files": {**files, "folder": str(folder)}})


def locate_suite(name: str, registry: Registry) -> Path:
    if name.endswith(".toml"):
        return Path(name)
    if name not in registry.suites:
        raise unknown("suite", name, registry.suites)
    return registry.suites[name]


def build_suite(table: dict[str, Any], name: str, profile: str, source: object) -> Suite:
    """`quick` has one seed unless the suite says otherwise."""
    profiles = table.get("profiles", {})
    if profile not in (*PROFILES, *profiles):
        raise unknown("profile", profile, (*PROFILES, *profiles))
    changes = {**({"seeds": 1} if profile == "quick" else {}), **profiles.get(profile, {})}
    try:
        return Suite(**{"title": name, **_merged(table, changes), "name": name, "profile": profile})
    except ValidationError as error:
        raise UsageError(f"{source}: {_explain(error)}") from None


def load_suite(name: str, registry: Registry, profile: str = STANDARD) -> Suite:
    """A registered suite, or the one in a .toml file."""
    path = locate_suite(name, registry)
    return build_suite(_read(path, registry), path.stem, profile, path)
